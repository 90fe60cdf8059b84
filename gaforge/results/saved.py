"""model.json: all that `predict` needs, as versioned plain data."""

import json
import os.path
from typing import Any, Self

from pydantic import ValidationError

from gaforge import __version__
from gaforge.config import Config
from gaforge.config.common import TaskName
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.files import read_text
from gaforge.io.reading import Reading
from gaforge.io.replay import LaterTable
from gaforge.protocol import Model, task_named
from gaforge.results.migrations import migrated_model
from gaforge.stats.metrics import Prediction
from gaforge.stored import Stored

FORMAT_VERSION = 2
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
    return list(dict.fromkeys(name for model in models.values() for name in model.used_features()))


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


def open_model(run: str, name: str = "best") -> tuple[Model, Reading]:
    """The model of a run folder or a model.json, and the reading of its tables."""
    path = os.path.join(run, "model.json") if os.path.isdir(run) else run
    plain = read_versioned(path)
    try:
        saved = SavedModel.model_validate(migrated_model(plain))
        if name not in saved.models:
            remedy = (
                "A signature run with voting.vote=true builds one."
                if name == "jury"
                else "Run resc with its classifier."
            )
            raise InputError(f"{path} holds no {name} model. {remedy}")
        model = task_named(saved.task).load_model(saved.models[name])
    except ValidationError as failure:
        error = failure.errors()[0]
        raise InputError(
            f"{path} is damaged at {'.'.join(map(str, error['loc']))[:200]}: {error['msg'][:200]}."
        ) from None
    reading = saved.reading
    n_classes = len(reading.classes) if reading.classes else None
    if not set(model.used_features()) <= set(reading.features) or model.n_classes() != n_classes:
        raise InputError(f"{path} is damaged: its model and its reading disagree.")
    return model, reading.narrowed(model.used_features())


def apply_model(run: str, name: str, path: str, labels: str | None, config: Config) -> tuple[Dataset, Prediction]:
    """Read a table and predict it. `labels` is a label file, "" for the table's own target, or None for no target."""
    model, reading = open_model(run, name)
    samples = LaterTable(path, labels, reading, config.data).dataset(group_by=config.cv.group_by)
    return samples, model.predict(samples)
