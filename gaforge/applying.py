"""A saved model, opened and applied to a later table."""

import logging
import math
import os.path
from typing import Any

import numpy as np
from pydantic import ValidationError

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError, listing
from gaforge.io.reading import Reading
from gaforge.io.replay import LaterTable
from gaforge.protocol import task_named
from gaforge.runs.migrations import migrated_model
from gaforge.runs.model import Model
from gaforge.runs.saved import SavedModel, read_versioned

log = logging.getLogger(__name__)

_HOW_TO_GET = {
    "best": "Run resc with its classifier.",
    "jury": "A signature run with stable, or with voting.vote=true, builds one.",
    "combined": "A signature run with --adjust builds one.",
}


def open_model(run: str, name: str = "best", size: int | None = None) -> tuple[Model, Reading]:
    """The model of a run folder or a model.json, and the reading of its tables."""
    path = os.path.join(run, "model.json") if os.path.isdir(run) else run
    plain = read_versioned(path)
    try:
        saved = SavedModel.model_validate(migrated_model(plain))
        if name not in saved.models:
            raise InputError(f"{path} holds no {name} model. {_HOW_TO_GET[name]}")
        model = task_named(saved.task).load_model(saved.models[name])
    except (KeyError, TypeError, IndexError, AttributeError) as problem:  # from an older format, before it is checked
        raise InputError(f"{path} is damaged: a part of it is lacking or of another type ({problem!r:.200}).") from None
    except ValidationError as failure:
        error = failure.errors()[0]
        raise InputError(
            f"{path} is damaged at {'.'.join(map(str, error['loc']))[:200]}: {error['msg'][:200]}."
        ) from None
    reading = saved.reading
    n_classes = len(reading.classes) if reading.classes else None
    if not set(model.stored_features()) <= set(reading.features) or model.n_classes() != n_classes:
        raise InputError(f"{path} is damaged: its model and its reading disagree.")
    model = model.at_size(size) if size else model
    return model, reading.narrowed(model.used_features()).model_copy(update={"needs_totals": not model.is_scale_free()})


def read_for_model(
    run: str, name: str | None, size: int | None, path: str, labels: str | None, config: Config
) -> tuple[Model, Dataset]:
    """`labels` is a label file, "" for the table's own target, or None for no target.

    Without a name, the model is the best, combined with the covariates if the table has them.
    """
    model, reading = open_model(run, name or "best", size)
    samples = LaterTable(path, labels, reading, config.data).dataset(group_by=config.cv.group_by)
    if name or not reading.covariates:
        return model, samples
    covariates = listing(reading.covariates)
    if size:
        log.warning(f"--size serves the card by itself, so these scores are without {covariates}.")
        return model, samples
    if samples.covariates is None:
        log.warning(
            f"Without {covariates}, these are the signature's own scores. Give them in the table or with --annotations."
        )
        return model, samples
    log.info(f"The signature is combined with {covariates}; --model best leaves them out.")
    return open_model(run, "combined")[0], samples


def reduced_table(run: str, path: str, labels: str, config: Config) -> Columns:
    """The ids, the best model's features, and what a further run needs of the outcome and the design."""
    model, reading = open_model(run)
    allowing = {"unknown_categories": "allow", "empty_columns": "impute"}  # their cells are only passed on
    table = LaterTable(path, labels, reading, config.data.model_copy(update=allowing))
    samples = table.dataset(group_by="none")
    columns: Columns = {reading.id or "sample": samples.samples}
    columns |= samples.columns(model.used_features())
    design = [
        *reading.group_columns,
        reading.order_by,
        reading.study,
        reading.weight,
        *reading.covariates,
        reading.time,
        reading.exposure,
    ]
    for title, cells in table.text_columns([name for name in design if name]).items():
        columns.setdefault(title, cells)
    if table.labels is not None:
        columns[reading.target or "target"] = table.labels.cells if reading.classes or reading.time else table.target.y
    return {title: _without_needless_decimals(cells) for title, cells in columns.items()}


def _without_needless_decimals(cells: Any) -> Any:
    if not isinstance(cells, np.ndarray) or cells.dtype != float or (cells % 1 > 0).any():
        return cells
    return [None if math.isnan(cell) else int(cell) for cell in cells.tolist()]
