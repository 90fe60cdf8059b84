"""The elastic-net path of each data type, each solution rounded to each language."""

import warnings

import numpy as np

from gaforge.arrays import Array
from gaforge.config.signature import Lasso
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.signature.genome.population import BIN, POW2, Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found, Leaders
from gaforge.signature.searches.niches import Niches


def search(scorer: Scorer, settings: Lasso, context: Context) -> Found:
    niches = Niches.viable(scorer, 1, 0, "the lasso section")
    alphas = np.geomspace(settings.alpha_max, settings.alpha_min, settings.n_alphas)
    batches = []
    history = []
    niches.refuse_oversize(settings.n_alphas, "lasso.n_alphas")
    for data_type in range(niches.n_data_types):
        weights, spread = path(scorer, data_type, alphas, settings)
        batches.append(scorer.evaluated(in_languages(weights / spread, niches.languages, data_type)))
        if seen := Population.join(batches):
            standing = Leaders(ranked(seen), len(seen)).standing(scorer)
            history.append(
                {"generation": data_type, "best_fit": standing.best_fit, "evaluations": len(seen)} | standing.details
            )
            context.report("Data type", data_type + 1, niches.n_data_types)
            if context.stop.is_set():
                break
    if not history:
        raise NoModel("No viable model on the lasso's path. Lower lasso.alpha_min, or add pow2 to general.language.")
    return Found(ranked(seen), history, len(seen))


def path(scorer: Scorer, data_type: int, alphas: Array, settings: Lasso) -> tuple[Array, Array]:
    """Alphas x features: the weights of the standardised features; and their standard deviations."""
    from sklearn.linear_model import enet_path

    values = scorer.values.planes[data_type]
    spread = np.where(np.ptp(values, axis=1) > 0, values.std(axis=1), np.inf)
    standardised = values - values.mean(axis=1, keepdims=True)
    standardised /= spread[:, None]
    with warnings.catch_warnings(action="ignore"):
        found = enet_path(
            standardised.T,
            scorer.measure.centred,
            l1_ratio=settings.l1_ratio,
            alphas=alphas,
            max_iter=settings.max_iter,
            tol=settings.tolerance,
            copy_X=False,
        )
    return found[1].T, spread


def in_languages(weights: Array, languages: list[int], data_type: int, features: Array | None = None) -> Population:
    """Rows of real weights -> the viable models. pow2 keeps their sizes, up to a factor of √2, and the others their signs."""
    batches = []
    for language in languages:
        coefficients = np.sign(np.maximum(weights, 0) if language == BIN else weights)
        if language == POW2:
            sizes = np.abs(weights) / np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1e-300) * 64
            powers = np.round(np.log2(np.maximum(sizes, 1)))
            coefficients *= 2 ** (powers - powers.min(axis=1, keepdims=True, where=weights != 0, initial=6)).clip(0)
        batches.append(Population.from_dense(coefficients.astype(np.int64), language, data_type, features))
    models = Population.join(batches)
    return models.take(models.viable())
