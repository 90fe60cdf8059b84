"""What the report draws of a signature, beyond the run's tables."""

from typing import Any

import numpy as np

from gaforge.data.dataset import Dataset
from gaforge.matrices import dense_columns
from gaforge.signature.genome.population import Models
from gaforge.signature.scoring.scorer import Scorer

_MODELS = 80
_FEATURES = 25
_CLASSES = 5


def plot_data(train: Dataset, scorer: Scorer, members: Models) -> dict[str, Any]:
    pool, usage = scorer.pool, members.usage(len(scorer.pool))
    commonest = np.argsort(-usage, kind="stable")[: min(_FEATURES, int(np.count_nonzero(usage)))]
    ranks = np.unique(np.linspace(0, len(members) - 1, _MODELS).round().astype(int))
    shown = members.take(ranks)
    signs = [np.sign((shown.coefficients * (shown.features == feature)).sum(axis=1)) for feature in commonest]
    plots: dict[str, Any] = {
        "fbm": {"features": [pool.names[place] for place in commonest], "ranks": ranks + 1, "signs": signs}
    }
    if 0 < len(masks := train.target.class_masks()) <= _CLASSES:
        best = members.features[0, : members.k[0]]
        best = best[np.argsort(pool.chosen.significance[best], kind="stable")[:_FEATURES]]
        best = best[np.argsort(-pool.chosen.direction[best], kind="stable")]
        cells = dense_columns(train.X, pool.chosen.columns[best])
        classes = [cells[mask].T for mask in masks.values()]
        plots["abundance"] = {
            "features": [pool.names[place] for place in best],
            "prevalence": [(cells != 0).mean(axis=1) for cells in classes],
            "quartiles": [
                [np.percentile(row[row != 0], [25, 50, 75]) if row.any() else None for row in cells]
                for cells in classes
            ],
        }
    return plots
