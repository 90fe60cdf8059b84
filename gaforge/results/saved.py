"""model.json: all that `predict` needs, as versioned plain data."""

import json
import os.path
from typing import Any, Self

from pydantic import ValidationError

from gaforge import __version__
from gaforge.config.common import TaskName
from gaforge.errors import InputError
from gaforge.files import read_text
from gaforge.protocol import Model, task_named
from gaforge.stats.metrics import Prediction
from gaforge.stored import Stored
from gaforge.tables.dataset import Dataset
from gaforge.tables.loading import TableForm, load_matching
from gaforge.tables.units import Scale

FORMAT_VERSION = 2
MAX_BYTES = 500_000_000


class SavedModel(Stored):
    format_version: int
    gaforge_version: str
    task: TaskName
    table: TableForm
    models: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, task: TaskName, form: TableForm, models: dict[str, Model], train: Dataset) -> Self:
        needed = list(dict.fromkeys(name for model in models.values() for name in model.used_features()))
        return cls(
            format_version=FORMAT_VERSION,
            gaforge_version=__version__,
            task=task,
            table=form.needing(needed, train),
            models={name: model.model_dump() for name, model in models.items()},
        )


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


def open_model(run: str, name: str = "best") -> tuple[Model, TableForm]:
    """The model of a run folder or a model.json, and the form of the table that it needs."""
    path = os.path.join(run, "model.json") if os.path.isdir(run) else run
    plain = read_versioned(path)
    try:
        saved = SavedModel.model_validate(plain)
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
    form = saved.table
    if not set(model.used_features()) <= set(form.features) or model.n_classes() != (
        form.classes and len(form.classes)
    ):
        raise InputError(f"{path} is damaged: its model and its table description disagree.")
    return model, form.narrowed(model.used_features())


def apply_model(
    run: str,
    data: str,
    labels: str | None = None,
    model: str = "best",
    absent_features: str = "refuse",
    units: Scale | None = None,
) -> tuple[Dataset, Prediction]:
    """Read a table and predict it. `labels` is a label file, "" for the table's own target, or None for no target."""
    fitted, form = open_model(run, model)
    samples = load_matching(data, labels, form, absent_as_zero=absent_features == "zero", stated_scale=units)
    return samples, fitted.predict(samples)
