"""Whether a signature's features lean the same way in each study."""

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.matrices import dense_columns
from gaforge.signature.findings import Direction
from gaforge.stats.agreement import correlations
from gaforge.stats.ranks import midranks


def directions(train: Dataset, features: list[str], weights: Array) -> list[Direction]:
    """`weights` is scores x features. Of several scores, a feature is judged by the one that it weighs most in."""
    if train.design.studies is None:
        return []
    cells = dense_columns(train.X, positions(features, train.features)).T
    places = np.arange(len(features))
    scores = np.abs(weights).argmax(axis=0)
    found = [
        Direction(name, int(sign), {}) for name, sign in zip(features, np.sign(weights[scores, places]), strict=True)
    ]
    for study in np.unique(train.design.studies).tolist():
        rows = np.flatnonzero(train.design.studies == study)
        target = train.target.take(rows)
        ranks = midranks(cells[:, rows], target.weights)
        residuals = target.residuals(target.null_predictor() + np.zeros(len(rows)))
        leans = np.array([correlations(ranks, own, target.weights) for own in residuals])[scores, places]
        for direction, lean, varies in zip(found, leans.tolist(), np.ptp(ranks, axis=1) > 0, strict=True):
            direction.by_study[study] = round(lean, 12) + 0.0 if varies and target.varies else None
    return found


def direction_table(found: list[Direction]) -> Columns:
    return {
        "feature": [direction.feature for direction in found],
        "sign": [direction.sign for direction in found],
        "studies_agreeing": [direction.agreeing for direction in found],
        **{f"in_{study}": [direction.by_study[study] for direction in found] for study in found[0].by_study},
    }
