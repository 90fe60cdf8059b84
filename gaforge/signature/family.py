"""The Family of Best Models of a population, and the merge of several folds' families."""

from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.signature.pool import Pool
from gaforge.signature.population import Models
from gaforge.signature.preselection import Preselection
from gaforge.signature.ranking import ranked
from gaforge.signature.scorer import Scorer
from gaforge.stats.fbm import family


def family_of(models: Models, scorer: Scorer, alpha: float, method: str) -> Models:
    n = scorer.n_samples if scorer.config.general.fbm_n == "samples" else len(models)
    return models.take(family(models.fit, n, alpha, method))


def portable(models: Models, pool: Pool) -> dict[str, Any]:
    """Models with the names of their features, to be read in another pool."""
    used = models.usage(len(pool)) > 0
    compact = models.renumbered(np.cumsum(used) - 1).with_width(int(models.k.max()))
    names = [pool.names[place] for place in np.flatnonzero(used)]
    return {"features": names, "genes": compact.genes, "language": models.language, "data_type": models.data_type}


def merged(families: list[dict[str, Any]], train: Dataset, fill: Array, like: Scorer) -> tuple[Models, Scorer]:
    """All the models once each, ranked on the whole training set."""
    names = sorted({name for members in families for name in members["features"]})
    chosen = Preselection(np.array(positions(names, train.features)), np.zeros(len(names)), np.zeros(len(names)))
    scorer = like.with_pool(train, Pool.learn(train, chosen, fill, like.config))
    batches = [
        Models.of(members["genes"], members["language"], members["data_type"]).renumbered(
            np.array(positions(members["features"], names))
        )
        for members in families
    ]
    return ranked(scorer.evaluated(Models.join(batches))), scorer
