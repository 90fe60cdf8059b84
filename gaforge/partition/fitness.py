"""Class counts in cells -> a partition's fitness."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.selection import highest
from gaforge.parallel import map_slices
from gaforge.partition.cells import Partitions, Rows
from gaforge.stats.agreement import counted_auc
from gaforge.stats.design import Design, periods
from gaforge.stats.splits import stratified_folds

_ROUNDING = 1e-9
"""Of a sum of row weights."""
_ROWS_PER_CENTROID = 1.0
"""The default penalty: a centroid must be worth about this many rows."""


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


class Fitness:
    def __init__(
        self,
        X: Array,
        y: Array,
        class_weights: Array,
        settings: Partition,
        rng: Generator,
        design: Design | None = None,
        row_weights: Array | None = None,
    ) -> None:
        self.rows, self.class_weights, self.settings = Rows(X, row_weights), class_weights, settings
        self.folds = max(settings.fitness_folds, 1)
        folds = stratified_folds(y, self.folds, rng)
        if design and design.times is not None:  # each period is judged by the others
            folds = periods(design.times, design.groups, np.linspace(0, 1, self.folds + 1)[1:-1])
        elif design and design.groups is not None and self.folds > 1:
            folds = design.inner_folds(y, self.folds, rng).labels
        self.kinds = folds * len(class_weights) + y
        totals = np.bincount(y, row_weights, len(class_weights)) * class_weights
        self.prior = totals / totals.sum()
        self.penalty = _ROWS_PER_CENTROID / len(y) if settings.centroid_penalty is None else settings.centroid_penalty

    def counts(self, partitions: Partitions, distance: int, threads: int = 1) -> Array:
        """Partitions x cells x folds x classes."""

        def count(part: slice) -> Array:
            return self.rows.counts(partitions.take(part), distance, self.kinds, self.folds * len(self.prior))

        # Small jobs are done sooner than another thread wakes.
        found = np.concatenate(map_slices(count, len(partitions), 2 + 200_000 // self.rows.blocks.size, threads))
        return found.reshape(*found.shape[:2], self.folds, -1)

    def evaluate(self, partitions: Partitions, distance: int, threads: int = 1) -> Partitions:
        """Removes the centroids of undersized cells, as far as the bounds allow, and fills in the fits."""
        settings, counts = self.settings, self.counts(partitions, distance, threads)
        sizes = counts.sum(axis=(2, 3))
        kept = partitions.used & (
            (sizes >= settings.min_cell_rows - _ROUNDING) | highest(sizes, settings.min_centroids)
        )
        shrunk = kept.sum(axis=1) < partitions.k
        partitions.keep(kept)
        if shrunk.any():
            counts[shrunk] = self.counts(partitions.take(shrunk), distance, threads)
        undersized = (partitions.used & (counts.sum(axis=(2, 3)) < settings.min_cell_rows - _ROUNDING)).sum(axis=1)
        partitions.fit = self.raw(counts) - self.penalty * partitions.k - 10.0 * undersized
        return partitions

    def raw(self, counts: Array) -> Array:
        counts = counts * self.class_weights
        if self.folds == 1:
            probabilities = cell_probabilities(counts, self.prior, 0.0)
        else:
            others = counts.sum(axis=2, keepdims=True) - counts
            probabilities = cell_probabilities(others, self.prior, max(self.settings.smoothing, 1e-3))
        shape = (len(counts), -1, len(self.prior))
        return quality(counts.reshape(shape), probabilities.reshape(shape), self.prior, self.settings.fitness)
