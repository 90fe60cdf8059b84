"""model.json: all that `predict` needs, as versioned plain data."""

import json
from typing import Any, Self

from gaforge import __version__
from gaforge.config.common import TaskName
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.files import read_text
from gaforge.io.reading import Reading
from gaforge.runs.model import Model
from gaforge.stored import Stored

FORMAT_VERSION = 4
MAX_BYTES = 500_000_000


class SavedModel(Stored):
    format_version: int
    gaforge_version: str
    task: TaskName
    reading: Reading
    models: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, task: TaskName, reading: Reading, models: dict[str, Model], train: Dataset) -> Self:
        return cls(
            format_version=FORMAT_VERSION,
            gaforge_version=__version__,
            task=task,
            reading=reading.needing(needed_features(models), train),
            models={name: model.model_dump() for name, model in models.items()},
        )


def needed_features(models: dict[str, Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models.values() for name in model.stored_features()))


def read_versioned(path: str) -> dict[str, Any]:
    try:
        plain = json.load(read_text(path, MAX_BYTES))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a file that gaforge saved: it is not valid JSON ({error}).") from None
    version = plain.get("format_version") if isinstance(plain, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is not a file that gaforge saved: it has no format_version.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and gaforge {__version__} reads up to {FORMAT_VERSION}. "
            "Upgrade gaforge."
        )
    return plain
