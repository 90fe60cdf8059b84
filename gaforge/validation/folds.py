"""One job of a validation: fit on some samples and predict the others. Its result is plain data."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.protocol import task_named
from gaforge.stats.metrics import Prediction, measure
from gaforge.tables.dataset import Dataset

log = logging.getLogger(__name__)

Result = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    held_out: Array
    """Positions of the samples to predict."""

    def split(self, data: Dataset) -> tuple[Dataset, Dataset]:
        return data.take(np.setdiff1d(np.arange(len(data)), self.held_out)), data.take(self.held_out)


def run_fold(data: Dataset, config: Config, fold: Fold, context: Context) -> Result:
    train, held_out = fold.split(data)
    n_classes = len(data.classes) if data.classes else None
    result: Result = {"features": [], "share": {}}
    try:
        fitted = task_named(config.general.task).fit(train, config, context.child("fold", fold.repeat, fold.number))
    except NoModel as reason:
        # Leaving the fold out would flatter the procedure.
        log.warning(f"A fold found no model and counts as guessing. {reason}")
        predictions = {"best": _guess(train, len(held_out))}
    else:
        predictions = {name: model.predict(held_out) for name, model in (fitted.models | fitted.rivals()).items()}
        result = {"features": fitted.models["best"].used_features(), "share": fitted.fold_share(held_out)}
    metrics = {name: measure(held_out.y, prediction, n_classes) for name, prediction in predictions.items()}
    return result | {"metrics": metrics, "score": predictions["best"].score, "value": predictions["best"].value}


def _guess(train: Dataset, count: int) -> Prediction:
    usual = np.bincount(train.codes).argmax() if train.classes else train.y.mean()
    return Prediction(np.zeros(count), np.full(count, float(usual)))
