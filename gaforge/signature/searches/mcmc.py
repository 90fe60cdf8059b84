"""Bayesian search: chains sample signatures, and the scorer ranks what they visited."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.evolution.selection import highest
from gaforge.parallel import map_threads
from gaforge.signature.population import Models
from gaforge.signature.ranking import ranked
from gaforge.signature.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.lasso import in_languages, path
from gaforge.signature.searches.niches import Niches
from gaforge.signature.searches.sampler import COEFFICIENT_MOVES, Posterior, sweep

log = logging.getLogger(__name__)

_MOST_FEATURES, _SCREENING_ALPHA = 50, 0.01
_BLOCK, _MOST_PROPOSED, _CONVERGED = 100, 1000, 1.1


@dataclass
class Draws:
    features: Array
    signs: Array
    """Chains x sweeps x features, after the burn-in."""
    trace: Array
    """Chains x sweeps: the log posterior."""

    @property
    def inclusion(self) -> Array:
        return (self.signs != 0).mean(axis=(0, 1))

    @property
    def r_hat(self) -> float:
        """The larger split R̂ of the log posterior and of the model size. Near 1, the chains agree."""
        half = self.trace.shape[1] // 2
        if half < 2:
            return math.inf
        halves = (series[:, -2 * half :].reshape(-1, half) for series in (self.trace, (self.signs != 0).sum(axis=2)))
        ratios = [(part.mean(axis=1).var(ddof=1) + 1e-12) / (part.var(axis=1, ddof=1).mean() + 1e-9) for part in halves]
        return math.sqrt((half - 1) / half + max(ratios))


def search(scorer: Scorer, context: Context) -> Found:
    niches, settings = Niches.viable(scorer, 1, 0, "the mcmc section"), scorer.config.mcmc
    draws, batches = [], []
    for data_type in range(niches.n_data_types):
        features, here = _screened(scorer, data_type), context.child(data_type)
        features = features if settings.method.casefold() == "gibbs" else _eliminated(scorer, data_type, features, here)
        draws.append(found := sample(scorer, data_type, features, max(2, settings.n_chains), here))
        visited, lean = found.signs.reshape(-1, len(features)), np.sign(found.signs.mean(axis=(0, 1)))
        # The most probable features, in every number, and an even sample of the visited states.
        leading = highest(found.inclusion[None], np.arange(1, len(features) + 1)) * lean
        proposed = np.vstack([leading, np.unique(visited[:: 1 + len(visited) // _MOST_PROPOSED], axis=0)])
        batches.append(in_languages(proposed, niches.languages, data_type, features))
        context.report("Data type", data_type + 1, niches.n_data_types)
    if not (models := Models.join(batches)):
        raise NoModel("No viable model: the chains visited none of the listed languages. Raise mcmc.p0 or mcmc.n_iter.")
    best = ranked(scorer.evaluated(models))
    leader, columns = draws[best.data_type[0]], {}
    for name, found in [
        ("posterior_inclusion", leader),
        *zip((f"inclusion_{name}" for name in scorer.pool.data_types), draws, strict=True),
    ]:
        columns[name] = np.full(len(scorer.pool), np.nan)
        columns[name][found.features] = found.inclusion
    if leader.r_hat > _CONVERGED and not context.nested:
        log.warning(
            f"The chains disagree (R̂ = {leader.r_hat:.2f}), so the inclusion probabilities are rough. Raise mcmc.n_iter."
        )
    history = [
        {"generation": settings.n_burn + step, "best_fit": best.fit[0]}
        | {f"chain_{n}": value for n, value in enumerate(leader.trace[:, step], 1)}
        for step in range(0, leader.trace.shape[1], 1 + leader.trace.shape[1] // 1000)
    ]
    by_type = {name: found.r_hat for name, found in zip(scorer.pool.data_types, draws, strict=True)}
    summary = {"mcmc": {"r_hat": leader.r_hat, "r_hat_by_data_type": by_type, "chains": len(leader.trace)}}
    return Found(best, history, len(models), summary, feature_columns=columns)


def sample(scorer: Scorer, data_type: int, features: Array, chains: int, context: Context) -> Draws:
    settings, y, continuous = scorer.config.mcmc, scorer.measure.y, scorer.config.continuous_signature
    odds = math.log(settings.p0 / (1 - settings.p0)) if settings.method.casefold() == "gibbs" else 0.0
    values = scorer.values.planes[data_type, features]
    posterior = Posterior(values, (y - y.mean()) / y.std() if continuous else y, continuous, settings.lambda_, odds)

    def run(chain: int) -> tuple[Array, Array]:
        rng, blocks = context.rng("chain", len(features), chain), []
        # Chains start apart, or their agreement would mean nothing.
        signs = (rng.random(len(features)) < 0.3) * scorer.pool.chosen.direction[features]
        coefficients = np.array([1.0, -1.0, 0.0]) * min(10.0, 0.1 / (values.std() or 1))
        for done in range(0, settings.n_iter, _BLOCK):
            shape = (min(_BLOCK, settings.n_iter - done), COEFFICIENT_MOVES + len(features), 3)
            blocks.append(sweep(posterior, signs, coefficients, rng.random(shape)))
            if context.stop.is_set():
                break
        return np.vstack([block[0] for block in blocks]), np.concatenate([block[1] for block in blocks])

    runs = map_threads(run, range(chains), context.threads)
    length = min(len(trace) for _, trace in runs)
    kept = slice(settings.n_burn if settings.n_burn < length else length // 2, length)
    return Draws(features, np.array([signs[kept] for signs, _ in runs]), np.array([trace[kept] for _, trace in runs]))


def _screened(scorer: Scorer, data_type: int) -> Array:
    if len(scorer.pool) <= _MOST_FEATURES:
        return np.arange(len(scorer.pool))
    weights = np.abs(path(scorer, data_type, np.geomspace(0.2, _SCREENING_ALPHA, 5), 1.0)[0][-1])
    return np.sort(np.lexsort((scorer.pool.chosen.significance, -weights.round(9)))[:_MOST_FEATURES])


def _eliminated(scorer: Scorer, data_type: int, features: Array, context: Context) -> Array:
    """Drop the most often neutral feature, one at a time, and return the set with the most evidence.

    Leaving a feature out changes the evidence by its posterior over its prior probability of being neutral, 1/3.
    """
    least, evidence, sets = scorer.config.mcmc.nmin, 0.0, [(0.0, features)]
    while 0 < least < len(features) and not context.stop.is_set():
        neutral = 1 - sample(scorer, data_type, features, 1, context).inclusion
        evidence += math.log(3 * max(neutral.max(), 1e-9))
        features = np.delete(features, neutral.argmax())
        sets.append((evidence, features))
    return max(sets, key=lambda entry: entry[0])[1]
