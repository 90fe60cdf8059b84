"""What the report draws of a signature, beyond the run's tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.matrices import dense_columns
from gaforge.signature.scoring.pool import Pool

_MODELS = 80
_FEATURES = 25
_CLASSES = 5


def shown_ranks(count: int) -> Array:
    return np.unique(np.linspace(0, count - 1, _MODELS).round().astype(int))


def family_plot(pool: Pool, usage: Array, ranks: Array, signs: Callable[[int], Array]) -> dict[str, Any]:
    """`signs` gives a feature's sign in the models of those ranks."""
    commonest = np.argsort(-usage, kind="stable")[: min(_FEATURES, int(np.count_nonzero(usage)))]
    return {
        "features": [pool.names[place] for place in commonest],
        "ranks": ranks + 1,
        "signs": list(map(signs, commonest)),
    }


def abundance_plot(train: Dataset, pool: Pool, features: Array) -> dict[str, Any] | None:
    masks = train.target.class_masks()
    if not 0 < len(masks) <= _CLASSES:
        return None
    features = features[np.argsort(pool.chosen.significance[features], kind="stable")[:_FEATURES]]
    features = features[np.argsort(-pool.chosen.direction[features], kind="stable")]
    cells = dense_columns(train.X, pool.chosen.columns[features])
    names = [pool.names[place] for place in features]
    if train.totals is None:  # no abundances: a zero is a value like any other, and each feature has its own scale
        standardised = (cells - cells.mean(axis=0)) / np.where(np.ptp(cells, axis=0) > 0, cells.std(axis=0), 1.0)
        parts = [standardised[mask].T for mask in masks.values()]
        return {"features": names, "quartiles": [list(map(_quartiles, part)) for part in parts]}
    parts = [cells[mask].T for mask in masks.values()]
    return {
        "features": names,
        "prevalence": [np.count_nonzero(part, axis=1) / max(part.shape[1], 1) for part in parts],
        "quartiles": [[_quartiles(row[row != 0]) for row in part] for part in parts],
    }


def _quartiles(values: Array) -> Array | None:
    return np.percentile(values, [25, 50, 75]) if len(values) else None
