"""The Family of Best Models of a population, and the merge of several folds' families."""

from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import General
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.scoring.pool import Pool
from gaforge.signature.scoring.preselection import Preselection
from gaforge.signature.scoring.scorer import Scorer
from gaforge.stats.fbm import family


def family_of(models: Population, scorer: Scorer, alpha: float, method: str) -> Population:
    n = scorer.n_samples if scorer.settings.fbm_counts_samples else len(models)
    return models.take(family(models.fit, n, alpha, method))


def portable(models: Population, pool: Pool) -> dict[str, Any]:
    """Models with the names of their features, to be read in another pool."""
    used = models.usage(len(pool)) > 0
    compact = models.renumbered(np.cumsum(used) - 1).with_width(int(models.k.max()))
    names = [pool.names[place] for place in np.flatnonzero(used)]
    return {"features": names, "genes": compact.genes, "language": models.language, "data_type": models.data_type}


def merged(
    families: list[dict[str, Any]], train: Dataset, fill: Array, like: Scorer, general: General
) -> tuple[Population, Scorer]:
    """All the models once each, ranked on the whole training set."""
    names = sorted({name for members in families for name in members["features"]})
    chosen = Preselection(np.array(positions(names, train.features)), np.zeros(len(names)), np.zeros(len(names)))
    scorer = like.with_pool(train, Pool.learn(train, chosen, fill, general))
    batches = [
        Population.of(members["genes"], members["language"], members["data_type"]).renumbered(
            np.array(positions(members["features"], names))
        )
        for members in families
    ]
    return ranked(scorer.evaluated(Population.join(batches))), scorer
