"""Whether the samples' totals alone separate the classes."""

import numpy as np

from gaforge.data.dataset import Dataset
from gaforge.stats.metrics import Prediction, measure
from gaforge.validation import intervals

_WORTH_SAYING = 0.6


def depth_signal(train: Dataset) -> dict[str, float | str] | None:
    """The AUC of the read depth or total for the class that it tells best, if its interval lies above chance."""
    if train.totals is None or not train.classes or train.totals.std() < 0.005 * train.totals.mean():
        return None
    found = []
    for code, label in enumerate(train.classes):
        y = (train.y == code).astype(float)
        prediction = Prediction(train.totals, y)
        auc = measure(y, prediction, 2).get("auc", 0.5)
        sizes = np.bincount(train.codes == code, minlength=2) / intervals.design_effect(
            y, train.totals, train.design, True
        )
        if auc >= _WORTH_SAYING and intervals.auc_interval(auc, sizes)[0] > 0.5:
            found.append((auc, label))
    return {"auc": max(found)[0], "higher_in": max(found)[1]} if found else None
