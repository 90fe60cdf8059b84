"""Where a run's files go: claimed before the search, filled at once after it."""

import contextlib
import itertools
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gaforge.errors import InputError
from gaforge.files import write_files

OUTPUTS = (
    "summary.json",
    "results.csv",
    "model.json",
    "param.yaml",
    "predictions.csv",
    "history.csv",
    "features.csv",
    "folds.csv",
    "cv_fbm.csv",
    "jury.csv",
    "importance.csv",
    "report.csv",
    "reduced.csv",
    "plots.json",
    "report.html",
    "stability.csv",
    "centroids.csv",
    "resampled.csv",
)
"""Every name that a run may write."""


@dataclass
class Destination:
    path: Path
    interrupted: bool = False

    @property
    def workspace(self) -> Path:
        """Holds the lock and the checkpoints while the run is unfinished."""
        return self.path.with_name(f".{self.path.name}.unfinished") if self.table_only else self.path / ".unfinished"

    def tidy(self) -> None:
        """The workspace stays only if there is something to resume, or results that a resumed run may replace."""
        saved = {path.stem for path in self.workspace.glob("*.npz")}
        if not (saved - {"fingerprint"} or (saved and self.interrupted)):
            shutil.rmtree(self.workspace, ignore_errors=True)

    @property
    def table_only(self) -> bool:
        return self.path.suffix.lower() == ".csv"

    def save(self, files: Mapping[str, str], streams: Mapping[str, Iterable[str]]) -> None:
        if self.table_only:
            write_files({self.path: files["results.csv"]})
            return
        stale = [name for name in _manifest(self.path) if name not in (*files, *streams)]
        listed = json.loads(files["summary.json"]) | {"files": sorted([*files, *streams])}
        contents = {self.path / name: text for name, text in {**streams, **files}.items() if name != "summary.json"}
        write_files(contents | {self.path / "summary.json": json.dumps(listed, indent=2, ensure_ascii=False) + "\n"})
        for name in stale:
            (self.path / name).unlink(missing_ok=True)
        remove_report(self.path)


def remove_report(folder: Path) -> None:
    """A report of an earlier run would contradict the folder. Its page names the figures that are its own."""
    page = folder / "report.html"
    with contextlib.suppress(OSError):
        for name in re.findall(r'href="(figures/\w+\.svg)"', page.read_text(encoding="utf-8", errors="replace")):
            (folder / name).unlink(missing_ok=True)
        page.unlink()
        (folder / "figures").rmdir()


def _manifest(folder: Path) -> list[str]:
    """The files of the run that the folder holds now."""
    try:
        listed = json.loads((folder / "summary.json").read_bytes())["files"]
        return [name for name in listed if re.fullmatch(r"\w[\w.-]*", name)]
    except (OSError, ValueError, KeyError, TypeError):
        return []


@contextlib.contextmanager
def claim(
    out: str | None, label: str, inputs: Sequence[str], further_files: Sequence[str], *, force: bool, resume: bool
) -> Iterator[Destination]:
    if resume and not out:
        raise InputError("--resume needs the folder of the unfinished run. Name it with -o.")
    path = Path(out or "runs")
    if path.suffix.lower() in (".tsv", ".txt", ".xlsx", ".json", ".html") and not path.is_dir():
        raise InputError(f"-o takes a folder, or NAME.csv for the results table; {path} is neither.")
    with contextlib.ExitStack() as cleanup:
        try:
            path = path if out else _new_folder(label)
            destination = Destination(path)
            if not destination.table_only and (not out or not path.exists()):
                cleanup.callback(_remove_if_empty, path)
            destination.workspace.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(_locked(destination))
        except OSError as error:
            raise InputError(
                f"Results cannot be written to {path}: {error.strerror}. Choose another place with -o."
            ) from None
        cleanup.callback(destination.tidy)
        unfinished = any(destination.workspace.glob("*.npz"))
        if unfinished and not (resume or force):
            raise InputError(f"{path} holds an unfinished run. Go on with --resume, or start anew with --force.")
        targets = [path] if destination.table_only else [path / name for name in (*OUTPUTS, *further_files)]
        _refuse_overwriting(targets, inputs, force or (resume and unfinished))
        yield destination


def _new_folder(label: str) -> Path:
    stem = time.strftime("%Y-%m-%d_%H-%M-%S_") + re.sub(r"[^\w-]+", "_", label)[:80]
    Path("runs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _remove_if_empty(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir()


@contextlib.contextmanager
def _locked(destination: Destination) -> Iterator[None]:
    with open(destination.workspace / "lock", "w") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another run is writing to {destination.path}. Choose another place with -o."
                ) from None
            except OSError:  # some cluster file systems have no locks
                pass
        yield


def _refuse_overwriting(targets: list[Path], inputs: Sequence[str], force: bool) -> None:
    existing = [target for target in targets if target.exists()]
    for target in existing:
        repeats_itself = target.name == "param.yaml" and "param.yaml" in _manifest(target.parent)
        if not repeats_itself and any(os.path.exists(path) and target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input of this run, and its results would replace it. Choose another -o.")
    if existing and not force:
        raise InputError(f"{existing[0]} exists already. Replace it with --force, or choose another place with -o.")
