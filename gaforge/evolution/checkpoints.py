"""What a killed run needs in order to go on: finished jobs and the last generation. Plain data, never pickles."""

import dataclasses
import hashlib
import json
import logging
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError

log = logging.getLogger(__name__)

_KINDS = ("fingerprint", "fold_", "search")
"""How the name of a checkpoint starts."""


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    start_anew: bool = False
    finished: str | None = None
    """The digest of the finished run that --resume is about to replace."""

    def files(self, suffix: str = ".npz") -> list[Path]:
        return [path for path in self.folder.glob(f"*{suffix}") if path.stem.startswith(_KINDS)]

    def forget(self) -> None:
        for checkpoint in (*self.files(), *self.files(".part")):
            checkpoint.unlink()

    def bind(self, fingerprint: dict[str, Any]) -> None:
        """Tie the folder to one run's data and parameters, or refuse if it is tied to another's."""
        if self.start_anew:
            self.forget()
        stored = self.load("fingerprint")
        if stored is None and self.finished not in (None, digest_of(fingerprint)):
            raise InputError(
                "The folder holds a finished run of other data or parameters. Replace it with --force, or choose another -o."
            )
        if stored is None:
            self.save("fingerprint", fingerprint)
        elif changed := [name for name in fingerprint | stored[0] if fingerprint.get(name) != stored[0].get(name)]:
            raise InputError(
                f"The run cannot be resumed, because these changed: {', '.join(changed)}. Start anew with --force, and without --resume."
            )

    def save(self, name: str, plain: Any, arrays: dict[str, Any] | None = None) -> None:
        path = self._path(name)
        text = json.dumps(plain, default=lambda value: value.tolist())
        try:
            with open(path.with_suffix(".part"), "wb") as file:
                np.savez(file, json=np.frombuffer(text.encode(), np.uint8), **(arrays or {}))
            path.with_suffix(".part").replace(path)
        except OSError as error:
            log.warning(f"Checkpoints cannot be written ({error.strerror}); the run goes on without them.")

    def load(self, name: str) -> tuple[Any, dict[str, Array]] | None:
        """None if there is none, or it is damaged: that work is then done again."""
        try:
            with np.load(self._path(name)) as stored:
                return json.loads(stored["json"].tobytes()), dict(stored)
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            return None

    def _path(self, name: str) -> Path:
        return self.folder / (re.sub(r"\W", "_", name) + ".npz")


def digest_of(fingerprint: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fingerprint, sort_keys=True).encode()).hexdigest()[:16]


def flattened(state: Any, prefix: str = "state") -> dict[str, Any]:
    """The arrays and numbers in a tree of dataclasses."""
    if not dataclasses.is_dataclass(state):
        return {prefix: state}
    return {
        path: leaf for name, part in vars(state).items() for path, leaf in flattened(part, f"{prefix}.{name}").items()
    }


def restored(like: Any, arrays: dict[str, Array], prefix: str = "state") -> Any:
    if dataclasses.is_dataclass(like) and not isinstance(like, type):
        return type(like)(**{name: restored(part, arrays, f"{prefix}.{name}") for name, part in vars(like).items()})
    return arrays[prefix] if arrays[prefix].ndim else arrays[prefix].item()
