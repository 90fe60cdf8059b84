"""The jury: on each resample three chains of small steps, from one that moves all features to one that moves a few.

Every stage of every chain is an expert, whose vote falls with its loss on the samples that were left out.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.signature import Stable
from gaforge.evolution.context import Context
from gaforge.parallel import map_slices
from gaforge.signature.models.linear_jury import VIEWS, LinearJury, jury_scores
from gaforge.signature.searches.stable.problem import Problem
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure

CHAINS = 3
"""Their steps follow the gradient to the power 1, 3 and 9: like a ridge, in between, and like a lasso."""
_RATE = 0.2
"""A step goes this share of the way to the best point on its line."""
_TEMPERATURE = 4.0
"""An expert whose loss is this much higher has e times less of a vote."""
_NEGLIGIBLE = 0.01
"""Of the largest gradient. Powers of less would be subnormal numbers, which are slow."""
_CHUNK_CELLS = 2**19
_MOST_PARTS = 16
_LEAST_VOTE = 1e-6
_TINY = 1e-30


@dataclass(frozen=True)
class Boosted:
    weights: Array
    """Resamples x scores x views x features, on standardised values."""
    scores: Array
    """Resamples x scores x samples: what each adds to the known predictor."""
    loss: float
    """Out of bag, for one pass over the samples."""
    history: list[float]
    """The least such loss after each step, per sample."""

    @property
    def n_experts(self) -> int:
        return CHAINS * len(self.weights) * len(self.history)


def boost(problem: Problem, settings: Stable, context: Context) -> Boosted:
    views, factors = _views(problem, context.threads)
    chains = _Chains(problem, views, settings.search_size, context.threads)
    votes = _Votes(chains)
    history = []
    for step in range(settings.searches):
        chains.advance()
        for chain in range(CHAINS):
            votes.add(chain, chains.loss(chain))
        history.append(votes.least_loss / problem.target.counts.sum())
        context.report("Step", step + 1, settings.searches)
        if context.stop.is_set():
            break
    weights = (votes.weights / votes.total).reshape(len(problem.resamples), -1, *factors.shape) * factors
    scores = votes.scores / votes.total
    return Boosted(weights, scores, chains.left_out_loss(scores), history)


def saved_jury(problem: Problem, boosted: Boosted, measure: Measure[Target]) -> LinearJury:
    """Its scores are the features' own, without what was known."""
    count, n_scores = boosted.weights.shape[:2]
    scores = jury_scores(boosted.weights.reshape(count * n_scores, len(VIEWS), -1), problem.Z).astype(float)
    scores = scores.reshape(count, n_scores, -1)
    means = scores @ problem.known.shares
    scores -= means[:, :, None]
    out_of_bag = np.hstack([own[:, split.held_out] for own, split in zip(scores, problem.resamples, strict=True)])
    used = np.flatnonzero(problem.variation)
    return LinearJury(
        scale=problem.scale.take(used),
        weights=boosted.weights.mean(axis=0)[:, :, used].tolist(),
        intercepts=(-means.mean(axis=0)).tolist(),
        rule=measure.calibrated(scores.mean(axis=0), out_of_bag, problem.left_out),
    )


def _views(problem: Problem, threads: int) -> tuple[Array, Array]:
    """(Views x features) x samples, free of what is known; and views x features, the factor that each was scaled by."""
    views = np.empty((len(VIEWS), *problem.Z.shape), np.float32)
    spreads = np.empty(views.shape[:2])

    def work(part: slice) -> None:
        for view, spread, bounds in zip(views, spreads, VIEWS.values(), strict=True):
            rows = problem.known.remove_from(problem.Z[part].clip(*bounds, out=view[part]))
            spread[part] = np.sqrt(rows * rows @ problem.shares)

    map_slices(work, len(problem.Z), _CHUNK_CELLS // views.shape[2], threads)
    spreads *= spreads > 1e-4  # what is left of a feature that the known columns explain is rounding
    variation = problem.variation / problem.variation.max()
    linear = _soft_factors(spreads[0] * variation, problem.doubt) * variation
    factors = np.vstack([linear, _soft_factors(spreads[1:], problem.doubt)])
    factors *= np.sqrt(problem.pool.prior_weight / problem.pool.prior_weight.max())
    factors = factors.astype(np.float32)
    views *= factors[:, :, None]
    return views.reshape(-1, views.shape[2]), factors


def _soft_factors(spreads: Array, doubt: float) -> Array:
    """They standardise, but leave a row that hardly varies smaller than the rest."""
    varies = spreads > 0
    if not varies.any():
        return np.zeros_like(spreads)
    factors = varies / (spreads + doubt * np.median(spreads[varies]))
    return factors / np.sqrt(np.mean((factors * spreads)[varies] ** 2))


class _Chains:
    """All of them advance together, so that the table is read twice in a step. Axes: chain, resample, score, then row or sample."""

    def __init__(self, problem: Problem, views: Array, sparsest: int, threads: int) -> None:
        self.problem = problem
        self.views = views
        self.sparsest = min(sparsest, len(views))
        self.threads = threads
        self.targets = [problem.target.take(split.training) for split in problem.resamples]
        self.left_out_target = problem.target.take(problem.left_out)
        self.counts = np.zeros((len(self.targets), 1, views.shape[1]), np.float32)
        for counts, split, target in zip(self.counts, problem.resamples, self.targets, strict=True):
            counts[0, split.training] = target.counts
        self.scores = np.zeros((CHAINS, len(self.targets), *problem.known.predictor.shape), np.float32)
        self.weights = np.zeros((*self.scores.shape[:-1], len(views)), np.float32)

    def advance(self) -> None:
        residuals, curvature = self._derivatives()
        directions = self._gradients(residuals)
        resamples = max(1, _CHUNK_CELLS // directions[:, 0].size)
        map_slices(lambda part: self._sharpen(directions[:, part]), len(self.targets), resamples, self.threads)
        moves = self._moves(directions)
        steps = _RATE * (moves * residuals).sum(axis=-1, keepdims=True)
        steps /= (moves * moves * curvature).sum(axis=-1, keepdims=True) + _TINY
        self.scores += steps * moves
        self.weights += steps * directions

    def loss(self, chain: int) -> float:
        return self.left_out_loss(self.scores[chain])

    def left_out_loss(self, scores: Array) -> float:
        """`scores` is resamples x scores x samples."""
        problem = self.problem
        added = np.hstack([own[:, split.held_out] for own, split in zip(scores, problem.resamples, strict=True)])
        known = problem.known.predictor[:, problem.left_out]
        gain = self.left_out_target.loss(known) - self.left_out_target.loss(known + added)
        return problem.target.loss(problem.known.predictor) - gain / problem.passes

    def _derivatives(self) -> tuple[Array, Array]:
        """Weighted by the samples' counts, and 0 for those that are left out."""
        residuals, curvature = np.zeros((2, *self.scores.shape), np.float32)
        for chain, resample in np.ndindex(self.scores.shape[:2]):
            rows = self.problem.resamples[resample].training
            predictor = (self.problem.known.predictor + self.scores[chain, resample]).take(rows, axis=1)
            residuals[chain, resample][:, rows] = self.targets[resample].residuals(predictor)
            curvature[chain, resample][:, rows] = self.targets[resample].curvature(predictor)
        return residuals * self.counts, curvature * self.counts

    def _gradients(self, residuals: Array) -> Array:
        flat = residuals.reshape(-1, residuals.shape[-1])
        return np.hstack(self._in_parts(lambda part: flat @ self.views[part].T)).reshape(self.weights.shape)

    def _moves(self, directions: Array) -> Array:
        """The sparsest chain moves so few rows that it need not read the others."""
        flat = directions[:-1].reshape(-1, len(self.views))
        dense = np.sum(self._in_parts(lambda part: flat[:, part] @ self.views[part]), axis=0)
        moved = np.flatnonzero(directions[-1].any(axis=(0, 1)))
        sparse = directions[-1][..., moved] @ self.views[moved]
        return np.concatenate([dense.reshape(-1, *sparse.shape), sparse[None]])

    def _in_parts(self, work: Callable[[slice], Array]) -> list[Array]:
        """The parts do not depend on the threads, and so neither do their sums."""
        size = max(_CHUNK_CELLS // self.views.shape[1], len(self.views) // _MOST_PARTS + 1)
        return map_slices(work, len(self.views), size, self.threads)

    def _sharpen(self, gradients: Array) -> None:
        """In place."""
        sizes = np.abs(gradients)
        largest = sizes.max(axis=-1, keepdims=True)
        gradients *= sizes > _NEGLIGIBLE * largest
        gradients[-1] *= sizes[-1] >= np.partition(sizes[-1], -self.sparsest)[..., -self.sparsest, None]
        gradients /= largest + _TINY
        for chain in range(1, CHAINS):
            gradients[chain:] *= gradients[chain:] * gradients[chain:]


class _Votes:
    """A running mean of the experts, each weighted by exp(−loss / temperature)."""

    def __init__(self, chains: _Chains) -> None:
        self.chains = chains
        self.weights = np.zeros_like(chains.weights[0])
        self.scores = np.zeros_like(chains.scores[0])
        self.total = 0.0
        self.least_loss = math.inf

    def add(self, chain: int, loss: float) -> None:
        fade = math.exp(min(loss - self.least_loss, 0) / _TEMPERATURE)
        self.least_loss = min(self.least_loss, loss)
        vote = math.exp((self.least_loss - loss) / _TEMPERATURE)
        if vote > _LEAST_VOTE:
            self.weights = fade * self.weights + vote * self.chains.weights[chain]
            self.scores = fade * self.scores + vote * self.chains.scores[chain]
            self.total = fade * self.total + vote
