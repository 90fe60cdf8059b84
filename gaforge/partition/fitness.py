"""The classes of a partition's centroids, and its fitness."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.selection import highest
from gaforge.jit import kernel
from gaforge.parallel import map_slices
from gaforge.partition.cells import Partitions
from gaforge.partition.descent import decay
from gaforge.partition.problem import Problem
from gaforge.stats.agreement import counted_auc
from gaforge.stats.design import periods
from gaforge.stats.splits import stratified_folds

_ROUNDING = 1e-9
"""Of a sum of row weights."""
_ROWS_PER_CENTROID = 1.0
"""The default penalty: a centroid must be worth about this many rows."""
ROWS_PER_COLUMN = 1.25
"""The same for a column that refinement leaves a weight."""
_FAULT = 10.0
"""Fit lost for an undersized cell, or for a class without a centroid: more than any partition can gain."""
_CELLS_PER_JOB = 200_000
"""Smaller jobs are done sooner than another thread wakes."""


def cell_probabilities(counts: Array, prior: Array, smoothing: float) -> Array:
    """Classes are the last axis. An empty cell gets the prior."""
    padded = counts + max(smoothing, 1e-300) * prior
    return padded / padded.sum(axis=-1, keepdims=True)


def quality(counts: Array, probabilities: Array, prior: Array, name: str) -> Array:
    """How well the probabilities fit the counted rows. Both are partitions x cells x classes."""
    total = counts.sum(axis=(1, 2))
    if name == "accuracy":
        return np.take_along_axis(counts, probabilities.argmax(axis=2)[:, :, None], axis=2).sum(axis=(1, 2)) / total
    if name == "gini":
        loss = 1 - 2 * probabilities + (probabilities**2).sum(axis=2, keepdims=True)
        return 1 - prior @ prior - (counts * loss).sum(axis=(1, 2)) / total
    if name == "information_gain":
        return (counts * np.log2(np.maximum(probabilities, 1e-300) / np.maximum(prior, 1e-300))).sum(
            axis=(1, 2)
        ) / total
    present = np.flatnonzero(prior)
    return np.array(
        [
            np.mean([_auc(scores[:, c], held[:, c], held.sum(axis=1) - held[:, c]) for c in present])
            for held, scores in zip(counts, probabilities, strict=True)
        ]
    )


def _auc(scores: Array, positives: Array, negatives: Array) -> float:
    return float(np.nan_to_num(counted_auc(scores.round(12), positives, negatives), nan=0.5))


@kernel
def brier_loss(by_class: Array, sharpness: float, y: Array, weights: Array) -> float:
    """The weighted sum over the rows, where a class's probability goes with exp(−sharpness × its distance)."""
    count = len(y)
    least = np.full(count, np.inf)
    for label in range(len(by_class)):
        for row in range(count):
            least[row] = by_class[label, row] if by_class[label, row] < least[row] else least[row]
    totals = np.zeros(count)
    squares = np.zeros(count)
    own = np.zeros(count)
    for label in range(len(by_class)):
        for row in range(count):
            share = decay(np.float32(sharpness * (by_class[label, row] - least[row])))
            totals[row] += share
            squares[row] += share * share
            own[row] += share * (y[row] == label)
    loss = 0.0
    for row in range(count):
        loss += weights[row] * (1 - (2 * own[row] - squares[row] / totals[row]) / totals[row])
    return loss


@kernel
def _count(cells: Array, kinds: Array, row_weights: Array, counts: Array) -> None:
    for row in range(len(cells)):
        counts[cells[row], kinds[row]] += row_weights[row]


def cell_classes(counts: Array, is_wanted: Array) -> Array:
    """From one partition's weighted counts, cells x classes. Each cell gets its commonest class.

    A wanted class that has no cell then takes the one where that costs least, from a class that can spare it.
    """
    labels = counts.argmax(axis=1)
    cells = np.arange(len(counts))
    for lacking in np.flatnonzero(is_wanted & (np.bincount(labels, minlength=len(is_wanted)) == 0)):
        can_spare = (np.bincount(labels)[labels] > 1) | ~is_wanted[labels]
        if len(candidates := cells[can_spare & (counts[:, lacking] > 0)]):
            shares = counts[candidates, lacking] / counts[candidates, labels[candidates]]
            labels[candidates[shares.argmax()]] = lacking
    return labels


class Fitness:
    def __init__(self, problem: Problem, settings: Partition, rng: Generator) -> None:
        self.problem = problem
        self.settings = settings
        self.folds = max(settings.fitness_folds, 1)
        self.kinds = self._fold_of_rows(rng) * problem.n_classes + problem.y
        self.penalty = (
            _ROWS_PER_CENTROID / len(problem) if settings.centroid_penalty is None else settings.centroid_penalty
        )
        sizes = np.minimum(
            np.bincount(problem.y, minlength=problem.n_classes), problem.prior * len(problem) + _ROUNDING
        )
        self.is_wanted = (sizes >= settings.min_cell_rows) & highest(sizes[None], settings.max_centroids)[0]
        """The classes that must have a centroid: those with enough rows, also after weighting."""

    def _fold_of_rows(self, rng: Generator) -> Array:
        design = self.problem.design
        if design.times is not None:  # each period is judged by the others
            return periods(design.times, design.groups, np.linspace(0, 1, self.folds + 1)[1:-1])
        if design.groups is not None and self.folds > 1:
            return design.inner_folds(self.problem.y, self.folds, rng).labels
        return stratified_folds(self.problem.y, self.folds, rng)

    def counts(self, partitions: Partitions, distance: int, threads: int = 1) -> Array:
        """Partitions x cells x folds x classes."""
        problem = self.problem
        found = np.zeros((*partitions.labels.shape, self.folds * problem.n_classes))

        def count(number: int) -> None:
            centroids = partitions.centroids[number, : partitions.k[number]]
            cells = problem.rows.nearest(centroids, partitions.weights[number], distance).cells
            _count(cells, self.kinds, problem.row_weights, found[number])

        self._for_each(count, len(partitions), threads)
        return found.reshape(*partitions.labels.shape, self.folds, -1)

    def evaluate(self, partitions: Partitions, distance: int, threads: int = 1) -> Partitions:
        """Removes the centroids of undersized cells, as far as the bounds allow, and fills in the labels and fits."""
        least_rows = self.settings.min_cell_rows - _ROUNDING
        counts = self.counts(partitions, distance, threads)
        sizes = counts.sum(axis=(2, 3))
        kept = partitions.used & ((sizes >= least_rows) | highest(sizes, self.settings.min_centroids))
        shrunk = kept.sum(axis=1) < partitions.k
        partitions.keep(kept)
        if shrunk.any():
            counts[shrunk] = self.counts(partitions.take(shrunk), distance, threads)

        weighted = counts * self.problem.class_weights
        faults = (partitions.used & (counts.sum(axis=(2, 3)) < least_rows)).sum(axis=1)
        for number, k in enumerate(partitions.k):
            labels = cell_classes(weighted[number, :k].sum(axis=1), self.is_wanted)
            partitions.labels[number, :k] = labels
            faults[number] += np.count_nonzero(
                self.is_wanted & (np.bincount(labels, minlength=len(self.is_wanted)) == 0)
            )
        n_columns = np.count_nonzero(partitions.weights, axis=1)
        if self.settings.max_features:  # only refinement drops columns, and its partitions must come first
            faults[n_columns > self.settings.max_features] += 2 * self.settings.max_centroids + 1
        if self.settings.criterion == "brier":
            quality = self._brier_gain(partitions, distance, threads)
        else:
            quality = self._of_cells(weighted)
        column_charge = ROWS_PER_COLUMN / len(self.problem) * n_columns
        partitions.fit = (
            quality - self.penalty * partitions.k - column_charge * bool(self.settings.refine) - _FAULT * faults
        )
        return partitions

    def _of_cells(self, counts: Array) -> Array:
        prior = self.problem.prior
        if self.folds == 1:
            probabilities = cell_probabilities(counts, prior, 0.0)
        else:
            others = counts.sum(axis=2, keepdims=True) - counts
            probabilities = cell_probabilities(others, prior, max(self.settings.smoothing, 1e-3))
        shape = (len(counts), -1, len(prior))
        return quality(counts.reshape(shape), probabilities.reshape(shape), prior, self.settings.criterion)

    def _brier_gain(self, partitions: Partitions, distance: int, threads: int) -> Array:
        problem = self.problem
        losses = np.empty(len(partitions))

        def judge(number: int) -> None:
            by_class = class_distances(problem, partitions, number, distance)
            losses[number] = brier_loss(by_class, partitions.sharpness[number], problem.y, problem.weights)

        self._for_each(judge, len(partitions), threads)
        return 1 - problem.prior @ problem.prior - losses / problem.weights.sum()

    def _for_each(self, work: Callable[[int], None], count: int, threads: int) -> None:
        size = 2 + _CELLS_PER_JOB // self.problem.rows.blocks.size
        map_slices(lambda part: list(map(work, range(count)[part])), count, size, threads)


def class_distances(problem: Problem, partitions: Partitions, number: int, distance: int) -> Array:
    """Classes x rows, to the nearest centroid of each class in that partition."""
    used = slice(partitions.k[number])
    centroids = partitions.centroids[number, used]
    labels = partitions.labels[number, used]
    nearest = problem.rows.nearest(centroids, partitions.weights[number], distance, labels, problem.n_classes)
    return np.ascontiguousarray(nearest.by_class)
