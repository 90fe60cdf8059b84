"""Bayesian search: chains sample signatures, and the scorer ranks what they visited."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.signature import Mcmc
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.evolution.selection import highest
from gaforge.parallel import map_threads
from gaforge.signature.findings import Convergence
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.lasso import in_languages
from gaforge.signature.searches.mcmc.sampler import COEFFICIENT_MOVES, Posterior, sweep
from gaforge.signature.searches.niches import Niches

log = logging.getLogger(__name__)

_MOST_PROPOSED = 1000
_LARGEST_PROPOSED = 200
_MOVES_PER_BLOCK = 100_000
_KEPT_CELLS = 20_000_000
_CONVERGED = 1.1
_INCLUSION_GAP = 0.1
_ELIMINATED_SINGLY = 50


@dataclass
class Draws:
    features: Array
    signs: Array
    """Chains x kept sweeps x features."""
    trace: Array
    """Chains x kept sweeps: the log posterior."""
    sweeps: Array
    """The number of each kept sweep."""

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

    @property
    def gap(self) -> float:
        """The most that one chain's probability of a feature lies from that of all. R̂ does not see which features they are."""
        return float(np.abs((self.signs != 0).mean(axis=1) - self.inclusion).max())

    @property
    def converged(self) -> bool:
        return self.r_hat <= _CONVERGED and self.gap <= _INCLUSION_GAP


class Chains:
    def __init__(
        self, scorer: Scorer, settings: Mcmc, data_type: int, features: Array, count: int, context: Context
    ) -> None:
        odds = math.log(settings.p0 / (1 - settings.p0)) if settings.method.casefold() == "gibbs" else 0.0
        values = scorer.values.planes[data_type, features]
        self.posterior = Posterior(values, scorer.measure.response, scorer.measure.likelihood, settings.lambda_, odds)
        self.features = features
        self.context = context
        self.done = 0
        self.rngs = [context.rng("chain", len(features), chain) for chain in range(count)]
        # Chains start apart, or their agreement would mean nothing.
        direction = scorer.pool.chosen.direction[features]
        self.signs = [(rng.random(len(features)) < min(0.3, 30 / len(features))) * direction for rng in self.rngs]
        self.coefficients = [np.array([1.0, -1.0, 0.0]) * min(10.0, 0.1 / (values.std() or 1)) for _ in self.rngs]

    def advance(self, sweeps: int, burn_in: int = 0) -> Draws:
        """Of many sweeps over many features, an even sample is kept."""
        width = len(self.features)
        step = 1 + sweeps * width // _KEPT_CELLS
        block = max(1, _MOVES_PER_BLOCK // width // step) * step

        def run(chain: int) -> tuple[Array, Array]:
            kept = []
            for done in range(0, sweeps, block):
                uniforms = self.rngs[chain].random((min(block, sweeps - done), COEFFICIENT_MOVES + width, 3))
                signs, trace = sweep(self.posterior, self.signs[chain], self.coefficients[chain], uniforms)
                kept.append((signs[::step].copy(), trace[::step]))
                if self.context.stop.is_set():
                    break
            return np.vstack([signs for signs, _ in kept]), np.concatenate([trace for _, trace in kept])

        runs = map_threads(run, range(len(self.rngs)), self.context.threads)
        length = min(len(trace) for _, trace in runs)
        rows = np.arange(burn_in // step if burn_in // step < length else length // 2, length)
        signs, traces = (np.array([run[part][rows] for run in runs]) for part in (0, 1))
        self.done += sweeps
        return Draws(self.features, signs, traces, self.done - sweeps + rows * step)

    def until_they_agree(self, draws: Draws, most_sweeps: int) -> Draws:
        """Each round is as long as all before it, which are its burn-in."""
        while not draws.converged and 2 * self.done <= most_sweeps and not self.context.stop.is_set():
            self.context.report("Sweep", self.done, most_sweeps)
            draws = self.advance(self.done)
        return draws


def search(scorer: Scorer, settings: Mcmc, context: Context) -> Found:
    niches = Niches.viable(scorer, 1, 0, "the mcmc section")
    samplers = []
    posteriors = []
    batches = []
    for data_type in range(niches.n_data_types):
        here = context.child(data_type)
        chains = Chains(scorer, settings, data_type, np.arange(len(scorer.pool)), max(2, settings.n_chains), here)
        draws = chains.advance(settings.n_iter, settings.n_burn)
        visited = (
            draws if settings.method.casefold() == "gibbs" else _eliminated(scorer, settings, data_type, draws, here)
        )
        batches.append(_proposals(visited, niches, data_type))
        posteriors.append(draws)
        samplers.append(chains)
        context.report("Data type", data_type + 1, niches.n_data_types)
    if not (models := Population.join(batches)):
        raise NoModel("No viable model: the chains visited none of the listed languages. Raise mcmc.p0 or mcmc.n_iter.")
    best = ranked(scorer.evaluated(models))
    leading = best.data_type[0]
    # The models come from the first round alone, so a fold, which reports no probabilities, can stop there.
    if not context.nested:
        posteriors[leading] = samplers[leading].until_they_agree(posteriors[leading], settings.max_iter)
    leader = posteriors[leading]
    by_type = dict(zip(scorer.pool.data_types, posteriors, strict=True))
    named = {"posterior_inclusion": leader} | {f"inclusion_{name}": draws for name, draws in by_type.items()}
    columns = {name: np.where(draws.converged, draws.inclusion, np.nan) for name, draws in named.items()}
    sweeps = int(leader.sweeps[-1]) + 1
    if not leader.converged and not context.nested:
        log.warning(
            f"The chains still disagree after {sweeps:,} sweeps (R̂ {leader.r_hat:.2f}, inclusion gap {leader.gap:.2f}), so there are no inclusion "
            "probabilities. Raise mcmc.max_iter, or preselect fewer features."
        )
    history = [
        {"generation": int(leader.sweeps[step]), "best_fit": best.fit[0]}
        | {f"chain_{n}": value for n, value in enumerate(leader.trace[:, step], 1)}
        for step in range(0, leader.trace.shape[1], 1 + leader.trace.shape[1] // 1000)
    ]
    r_hats = {name: draws.r_hat for name, draws in by_type.items()}
    convergence = Convergence(len(leader.trace), leader.r_hat, dict(r_hats), sweeps, leader.gap, leader.converged)
    return Found(best, history, len(models), convergence, feature_columns=columns)


def _proposals(draws: Draws, niches: Niches, data_type: int) -> Population:
    """The most probable features, in every number, and an even sample of the visited states."""
    visited = draws.signs.reshape(-1, len(draws.features))
    sizes = np.arange(1, min(len(draws.features), _LARGEST_PROPOSED) + 1)
    leading = highest(draws.inclusion[None], sizes) * np.sign(draws.signs.mean(axis=(0, 1)))
    proposed = np.vstack([leading, np.unique(visited[:: 1 + len(visited) // _MOST_PROPOSED], axis=0)])
    return in_languages(proposed, niches.languages, data_type, draws.features)


def sample(scorer: Scorer, settings: Mcmc, data_type: int, features: Array, chains: int, context: Context) -> Draws:
    return Chains(scorer, settings, data_type, features, chains, context).advance(settings.n_iter, settings.n_burn)


def _eliminated(scorer: Scorer, settings: Mcmc, data_type: int, draws: Draws, context: Context) -> Draws:
    """Drop the most often neutral features, by halves and then singly, and sample the set with the most evidence.

    Leaving a feature out changes the evidence by its posterior over its prior probability of being neutral, 1/3.
    """
    least = settings.nmin
    features = draws.features
    evidence = 0.0
    sets = [(evidence, features)]
    neutral = 1 - draws.inclusion
    while 0 < least < len(features) and not context.stop.is_set():
        remaining = max(len(features) // 2, _ELIMINATED_SINGLY, least)
        dropped = np.argsort(-neutral, kind="stable")[: max(1, len(features) - remaining)]
        evidence += np.log(3 * np.maximum(neutral[dropped], 1e-9)).sum()
        features = np.delete(features, dropped)
        sets.append((evidence, features))
        neutral = 1 - sample(scorer, settings, data_type, features, 1, context).inclusion
    return sample(scorer, settings, data_type, max(sets, key=lambda entry: entry[0])[1], 2, context)
