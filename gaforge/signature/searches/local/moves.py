"""The moves that sa, ils and aco share: add, remove, swap and flip. A move updates its parent's scores."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import SizeLimits
from gaforge.evolution.loop import Standing
from gaforge.jit import helper, kernel
from gaforge.signature.genome.genes import (
    LARGEST_COEFFICIENT,
    PAD,
    coefficient_of,
    feature_of,
    gene_of,
    is_subtracted,
    with_coefficient,
)
from gaforge.signature.genome.population import BIN, POW2, RATIO, TER, Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.scoring.scores import guarded_ratio
from gaforge.signature.searches.found import Leaders
from gaforge.signature.searches.niches import Niches, random_models

_ADD, _REMOVE, _SWAP, _FLIP = range(4)
_TRIES = 8
_AT_ONCE = 24
_BEST_KEPT = 500

Limits = TypeVar("Limits", bound=SizeLimits)


@dataclass
class Walkers(Population):
    sums: Array
    """Models x 2 x samples: a ratio's numerator and denominator, or any other score and zero."""

    @property
    def models(self) -> Population:
        return Population(self.fit, self.genes, self.k, self.language, self.data_type)

    def adopt(self, rows: Any, others: "Walkers", theirs: Any) -> None:
        for name in ("fit", "genes", "k", "sums"):
            getattr(self, name)[rows] = getattr(others, name)[theirs]


@dataclass
class WalkState:
    """The state of a search that walks."""

    walkers: Walkers
    models: Population
    """The best seen, ranked."""
    evaluations: int


class Walk(Generic[Limits]):
    """A search whose walkers start at random, one in each niche. A subclass adds `advance`."""

    def __init__(self, scorer: Scorer, settings: Limits, section: str) -> None:
        self.settings = settings
        self.scorer = scorer
        self.niches = Niches.for_random_start(scorer, settings, section)
        self.evaluations = 0
        niches = self.niches
        planes = scorer.values.planes
        # Adding and removing a value must cancel exactly, or rounding would break ties. So values are rounded to a
        # grid on which every sum is exact, by adding and subtracting this.
        largest = np.array([max(plane.max(), -plane.min(), 1e-200) for plane in planes])
        grid = 2.0 ** np.ceil(np.log2(largest * 256 * niches.k_max))
        self.rows = (scorer.values.flat, planes.shape[1], scorer.values.stride, grid, scorer.pool.epsilon)
        self.direction = scorer.pool.chosen.direction
        self.bounds = (niches.k_min, niches.k_max)
        drawable = scorer.pool.prior_weight > 0
        self.drawable = (np.flatnonzero(drawable), np.flatnonzero(drawable & (self.direction > 0)))

    def start(self, rng: Generator) -> WalkState:
        models = self.scorer.evaluated(random_models(self.scorer, self.niches, 1, rng))
        walkers = self.placed(models)
        self.evaluations = 0
        return WalkState(walkers, ranked(models), len(models))

    def standing(self, state: WalkState) -> Standing:
        return Leaders(state.models, state.evaluations).standing(self.scorer)

    def followed(self, state: WalkState, walkers: Walkers, seen: list[Population]) -> WalkState:
        """The next state. Those of the `seen` that join the best get their fit from the scorer proper."""
        newcomers = Population.join([*seen, walkers.models])
        newcomers = newcomers.take(
            newcomers.fit >= (state.models.fit[-1] if len(state.models) == _BEST_KEPT else -np.inf)
        )
        best = state.models
        if len(newcomers):
            best = ranked(Population.join([best, self.scorer.evaluated(ranked(newcomers).take(slice(_BEST_KEPT)))]))
        scored = self.evaluations
        self.evaluations = 0
        return WalkState(walkers, best.take(slice(_BEST_KEPT)), state.evaluations + scored)

    def climb(self, walkers: Walkers, steps: int, rng: Generator) -> list[Population]:
        """Move each walker to a better neighbour, until 3k in a row are not, or after so many steps.

        Neighbours come a few at a time. Returns the best of each few.
        """
        taken = np.zeros(len(walkers), np.int64)
        failures = np.zeros(len(walkers), np.int64)
        seen = []
        while len(rows := np.flatnonzero((taken < steps) & (failures < 3 * np.maximum(walkers.k, 5)))):
            moved = self.random_moves(walkers, rows.repeat(_AT_ONCE), rng)
            best = moved.fit.reshape(-1, _AT_ONCE).argmax(axis=1) + np.arange(len(rows)) * _AT_ONCE
            better = moved.fit[best] > walkers.fit[rows]
            walkers.adopt(rows[better], moved, best[better])
            taken[rows], failures[rows] = taken[rows] + better, (failures[rows] + _AT_ONCE) * ~better
            seen.append(moved.models.take(best))
        return seen

    def placed(self, models: Population) -> Walkers:
        blank = Walkers(**vars(models), sums=np.zeros((len(models), 2, self.scorer.n_samples)))
        blank.genes = np.full_like(models.genes, PAD)
        return self.scored(blank, np.arange(len(models)), models.genes.copy())

    def random_moves(self, walkers: Walkers, parents: Array, rng: Generator) -> Walkers:
        """One move from each of those. Where none is possible, the parent itself."""
        draws = rng.random((len(parents), _TRIES, 3))
        genes = _moved(
            walkers.genes, walkers.k, walkers.language, parents, draws, self.direction, self.drawable, self.bounds
        )
        return self.scored(walkers, parents, genes)

    def scored(self, walkers: Walkers, parents: Array, genes: Array) -> Walkers:
        """Models with those genes, in ascending order, each scored from its differences to a parent."""
        language = walkers.language[parents]
        data_type = walkers.data_type[parents]
        sums = walkers.sums[parents]
        k, scores = _update(walkers.genes, parents, genes, language, data_type, self.rows, sums)
        children = Walkers(np.empty(0), genes, k, language, data_type, sums)
        children.fit = self.scorer.fitness(children, scores)
        self.evaluations += len(children)
        return children


@helper
def _propose(row: Array, k: int, language: int, draw: Array, pool: Array, direction: Array) -> tuple[int, int]:
    """The place whose gene leaves and the gene that enters; −1 for none."""
    move = int(draw[0] * 4)
    place = int(draw[1] * k)
    if move == _REMOVE:
        return place, -1
    if move == _FLIP:
        coefficient = coefficient_of(row[place])
        resized = language == POW2 and draw[2] < 2 / 3
        changed = (coefficient * 2 if draw[2] < 1 / 3 else int(coefficient / 2)) if resized else -coefficient
        return (place, with_coefficient(row[place], changed)) if 0 < abs(changed) <= LARGEST_COEFFICIENT else (-1, -1)
    feature = pool[int(draw[2] * len(pool))]
    size = abs(coefficient_of(row[place]))
    return (place if move == _SWAP else -1), gene_of(feature, direction[feature] * size)


@kernel
def _moved(
    genes: Array,
    sizes: Array,
    languages: Array,
    parents: Array,
    draws: Array,
    direction: Array,
    drawable: tuple[Array, Array],
    bounds: tuple[int, int],
) -> Array:
    children = np.empty((len(parents), genes.shape[1]), np.int32)
    for child in range(len(parents)):
        row = genes[parents[child]]
        k = sizes[parents[child]]
        language = languages[parents[child]]
        leaving = entering = -1
        for attempt in range(draws.shape[1]):
            place, gene = _propose(
                row, k, language, draws[child, attempt], drawable[1] if language == BIN else drawable[0], direction
            )
            size = k - (place >= 0) + (gene >= 0)
            minus = int(gene >= 0 and is_subtracted(gene))
            clash = False
            for other in range(k):
                minus += is_subtracted(row[other]) & (other != place)
                clash |= (row[other] == gene) | ((feature_of(row[other]) == feature_of(gene)) & (other != place))
            signs_suit = 0 < minus < size if language == TER or language == RATIO else language == POW2 or minus == 0
            if max(place, gene) >= 0 and not clash and signs_suit and bounds[0] <= size <= bounds[1]:
                leaving = place
                entering = gene
                break
        filled = 0
        for place in range(k + 1):
            if entering >= 0 and (place == k or entering < row[place]):
                children[child, filled] = entering
                filled = filled + 1
                entering = -1
            if place < k and place != leaving:
                children[child, filled] = row[place]
                filled = filled + 1
        for place in range(filled, genes.shape[1]):
            children[child, place] = PAD
    return children


@kernel
def _update(
    old: Array,
    parents: Array,
    new: Array,
    language: Array,
    plane: Array,
    rows: tuple[Array, int, int, Array, float],
    sums: Array,
) -> tuple[Array, Array]:
    values, n_features, stride, grid, epsilon = rows
    count, _, n = sums.shape
    sizes = np.zeros(count, np.int32)
    scores = np.empty((count, n))
    width = new.shape[1]
    for child in range(count):
        i = 0
        j = 0
        is_ratio = language[child] == RATIO
        coarse = grid[plane[child]]
        while True:
            before = old[parents[child], i] if i < width else PAD
            after = new[child, j] if j < width else PAD
            if before == PAD and after == PAD:
                break
            i = i + (before <= after)
            j = j + (after <= before)
            if before != after:
                gene = min(before, after)
                coefficient = coefficient_of(gene)
                side = int(is_ratio and coefficient < 0)
                weight = (abs(coefficient) if is_ratio else coefficient) * (1.0 if after < before else -1.0)
                start = np.uint64((plane[child] * n_features + feature_of(gene)) * stride)
                for sample in range(np.uint64(n)):
                    sums[child, side, sample] += weight * ((values[start + sample] + coarse) - coarse)
        sizes[child] = j
        for sample in range(n):
            above = sums[child, 0, sample]
            scores[child, sample] = guarded_ratio(above, sums[child, 1, sample], epsilon) if is_ratio else above
    return sizes, scores
