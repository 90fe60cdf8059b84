"""The Family of Best Models of a population, and the features in it."""

import numpy as np

from gaforge.arrays import Columns
from gaforge.signature.population import Models
from gaforge.signature.scorer import Scorer
from gaforge.stats.fbm import family
from gaforge.tables.dataset import Dataset


def family_of(models: Models, scorer: Scorer, alpha: float, method: str) -> Models:
    n = scorer.n_samples if scorer.config.general.fbm_n == "samples" else len(models)
    return models.take(family(models.fit, n, alpha, method))


def feature_table(train: Dataset, scorer: Scorer, members: Models) -> Columns:
    """A row per preselected feature, the FBM's commonest first."""
    pool, chosen = scorer.pool, scorer.pool.chosen
    usage = members.usage(len(pool))
    order = np.lexsort((chosen.significance, -usage))
    by_bayes = scorer.config.data.feature_selection_method == "bayesian_fisher"
    return {
        "feature": [pool.names[place] for place in order],
        "fbm_prevalence": usage[order] / len(members),
        "in_best": members.take(slice(1)).usage(len(pool))[order],
        "direction": chosen.direction[order],
        "log10_bayes_factor" if by_bayes else "p_value": np.abs(chosen.significance[order]),
    }
