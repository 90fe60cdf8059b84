"""Choosing the distance, the size and the sparsity on rows held out inside the fit, by their Brier score.

Refined centroids fit their training rows so well that training fitness alone always asks for too many of them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.partition.calibration import calibrate, closeness
from gaforge.partition.cells import DISTANCES, EUCLIDEAN, MANHATTAN
from gaforge.partition.descent import Recipe
from gaforge.partition.fitness import ROWS_PER_COLUMN, brier_loss, class_distances
from gaforge.partition.problem import Problem
from gaforge.partition.search import Toolkit
from gaforge.stats.logistic import softmax

_FOLDS = 5
_ENOUGH_HELD_OUT = 2500
_MOST_ROWS = 20_000
_RESTRAINTS = ((0.01, 0.1), (0.003, 0.01), (0.01, 0.3), (0.01, 0.7), (0.1, 0.1))
"""The anchor, and the sparsity times the root of the rows. The first is tried at every size, and the others at the best."""
_NEGLECTED = 2 / 3
"""A class that is predicted less often than this, for each time that it occurs."""
_SLOPES = 1.25 ** np.arange(-6, 5)
"""A candidate is judged at the one that suits it, as the saved model is calibrated."""
_ROWS_PER_CENTROID = 0.25
"""A further centroid must win this many held-out rows."""


class Candidate(NamedTuple):
    recipe: Recipe
    size: int


class HeldOut(NamedTuple):
    rows: Problem
    closeness: Array
    """Classes x those rows, by partitions that did not see them."""

    def neglects_a_class(self) -> bool:
        rows = self.rows
        called = np.bincount(self.closeness.argmax(axis=0), rows.row_weights, rows.n_classes)
        return bool((called < _NEGLECTED * np.bincount(rows.y, rows.row_weights, rows.n_classes)).any())

    def log_loss(self) -> float:
        """Of the calibrated probabilities, which class weights leave comparable."""
        probabilities = softmax(calibrate(*self).logits(self.closeness), axis=0)
        own = probabilities[self.rows.y, np.arange(len(self.rows))]
        return float(-self.rows.row_weights @ np.log(own + 1e-12))


class Tuned(NamedTuple):
    problem: Problem
    """With the class weights to use."""
    recipe: Recipe
    most_centroids: int
    held_out: HeldOut | None
    brier_by_size: dict[int, float]


class _Attempt(NamedTuple):
    closeness: Array
    n_columns: int


@dataclass
class _Trial:
    toolkit: Toolkit
    held_out: Array
    unseen: Problem


def tune(problem: Problem, settings: Partition, context: Context) -> Tuned:
    """Where a class is hardly ever the likelier, a border can cut it off only at the cost of the ranking.

    The automatic class weights then stand against balanced ones.
    """
    tuned = _tune(problem, settings, context)
    balanced = problem.balanced()
    may_balance = settings.class_weight == "auto" and not np.allclose(
        balanced.class_weights, problem.class_weights, rtol=0.1
    )
    if not (may_balance and tuned.held_out and tuned.held_out.neglects_a_class()):
        return tuned
    rival = _tune(balanced, settings, context)
    return rival if rival.held_out and rival.held_out.log_loss() < tuned.held_out.log_loss() else tuned


def _tune(problem: Problem, settings: Partition, context: Context) -> Tuned:
    distances = (MANHATTAN, EUCLIDEAN) if settings.distance == "auto" else (DISTANCES.index(settings.distance),)

    def recipes(distance: int) -> list[Recipe]:
        unit = 1 / math.sqrt(len(problem)) if settings.feature_weights else math.inf
        return list(dict.fromkeys(Recipe(distance, anchor, sparsity * unit) for anchor, sparsity in _RESTRAINTS))

    if not settings.refine or len(problem) < 2 * settings.min_centroids * settings.min_cell_rows + _FOLDS:
        return Tuned(problem, recipes(distances[0])[0], settings.max_centroids, None, {})
    sample = problem.take(np.sort(context.rng("tuning rows").permutation(len(problem))[:_MOST_ROWS]))
    contest = _Contest(sample, settings, context)
    if not contest.trials:
        return Tuned(problem, recipes(distances[0])[0], settings.max_centroids, None, {})

    sizes = _sizes(len(np.unique(sample.y)), contest.most_centroids, settings)
    best = contest.winner([Candidate(recipes(distance)[0], size) for distance in distances for size in sizes])
    by_size = {size: contest.brier[Candidate(best.recipe, size)] for size in sizes}
    best = contest.winner([Candidate(recipe, best.size) for recipe in recipes(best.recipe.distance)])
    most = settings.max_centroids if best.size == sizes[-1] else best.size
    return Tuned(problem, best.recipe, most, HeldOut(contest.held_out, contest.closeness[best]), by_size)


class _Contest:
    def __init__(self, problem: Problem, settings: Partition, context: Context) -> None:
        self.problem = problem
        self.context = context
        self.closeness: dict[Candidate, Array] = {}
        self.n_columns: dict[Candidate, float] = {}
        self.brier: dict[Candidate, float] = {}
        self.trials = []
        for number in range(int(np.clip(math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(problem)), 2, 2 * _FOLDS))):
            splits = problem.design.inner_folds(
                problem.y, _FOLDS, context.rng("tuning folds", number // _FOLDS)
            ).splits()
            training, held_out = splits[number % _FOLDS % len(splits)]
            if len(training) >= settings.min_centroids * settings.min_cell_rows:
                toolkit = Toolkit(problem.take(training), settings, context.rng("tuning", number))
                self.trials.append(_Trial(toolkit, held_out, problem.take(held_out)))

    @property
    def most_centroids(self) -> int:
        return min(trial.toolkit.breeder.most for trial in self.trials)

    @property
    def held_out(self) -> Problem:
        return self.problem.take(np.concatenate([trial.held_out for trial in self.trials]))

    def winner(self, candidates: list[Candidate]) -> Candidate:
        untried = [candidate for candidate in candidates if candidate not in self.closeness]
        found = map_threads(lambda number: self._try(untried, number), range(len(self.trials)), self.context.threads)
        rows = self.held_out
        for candidate, parts in zip(untried, zip(*found, strict=True), strict=False):
            own = self.closeness[candidate] = np.hstack([part.closeness for part in parts])
            self.n_columns[candidate] = float(np.mean([part.n_columns for part in parts]))
            self.brier[candidate] = (
                min(brier_loss(-own, slope, rows.y, rows.weights) for slope in _SLOPES) / rows.weights.sum()
            )
        return min(candidates, key=self._charged_loss)

    def _charged_loss(self, candidate: Candidate) -> float:
        charge = _ROWS_PER_CENTROID * candidate.size + ROWS_PER_COLUMN * self.n_columns[candidate]
        return self.brier[candidate] + charge / len(self.problem)

    def _try(self, candidates: list[Candidate], number: int) -> list[_Attempt]:
        trial = self.trials[number]
        starts = {
            size: trial.toolkit.breeder.generate(
                np.array([size]), ["class_kmeans"], self.context.rng("start", number, size)
            )
            for size in {candidate.size for candidate in candidates}
        }
        found = []
        for recipe, size in candidates:
            partition = starts[size]
            if not self.context.stop.is_set():
                partition = trial.toolkit.refined(partition, recipe, self.context.rng("batches", number))
            by_class = class_distances(trial.unseen, partition, 0, recipe.distance)
            found.append(
                _Attempt(closeness(by_class, partition.sharpness[0]), int(np.count_nonzero(partition.weights)))
            )
        return found


def _sizes(n_classes: int, most: int, settings: Partition) -> list[int]:
    """One centroid a class, then doubling. A penalty that the user set decides the size instead."""
    ladder = [n_classes * 2**step for step in range(8) if n_classes * 2**step <= 0.7 * most]
    sizes = [*(ladder if settings.centroid_penalty is None else ()), most]
    return np.unique(np.clip(sizes, settings.min_centroids, most)).tolist()
