"""Which centroid is nearest to each row, and how many rows of each class a cell holds."""

from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array, aligned_zeros
from gaforge.config.tabular import Distance
from gaforge.evolution.batch import Batch
from gaforge.jit import helper, kernel

DISTANCES: tuple[Distance, ...] = ("manhattan", "euclidean", "chebyshev")
MANHATTAN, EUCLIDEAN, CHEBYSHEV = range(3)
_BLOCK = 128


@dataclass
class Partitions(Batch):
    centroids: Array
    """Partitions x most centroids x columns. A partition uses its first `k`."""
    k: Array
    weights: Array
    """Partitions x columns: each difference is multiplied by its column's weight."""

    @property
    def used(self) -> Array:
        return np.arange(self.centroids.shape[1]) < self.k[:, None]

    def keep(self, kept: Array, centroids: Array | None = None) -> None:
        """Use just the masked ones of `centroids`, or of the present ones."""
        order = np.argsort(~kept, axis=1, kind="stable")[:, : self.centroids.shape[1], None]
        self.centroids = np.take_along_axis(self.centroids if centroids is None else centroids, order, axis=1)
        self.k = np.minimum(kept.sum(axis=1), self.centroids.shape[1])


class Rows:
    """A matrix in blocks of rows, column by column, so that distances vectorise over rows."""

    def __init__(self, X: Array, row_weights: Array | None = None) -> None:
        self.row_weights = np.ones(len(X)) if row_weights is None else row_weights
        self.count = len(X)
        self.blocks = aligned_zeros(-(-len(X) // _BLOCK), X.shape[1], _BLOCK)
        for number, block in enumerate(self.blocks):
            part = X[number * _BLOCK : (number + 1) * _BLOCK]
            block[:, : len(part)] = part.T

    def nearest(self, centroids: Array, weights: Array, distance: int) -> tuple[Array, Array]:
        """Each row's cell, the first of equally near ones, and its distance (squared, if Euclidean)."""
        cells, gaps = np.empty((len(self.blocks), _BLOCK), np.int64), np.empty((len(self.blocks), _BLOCK))
        scratch = aligned_zeros(len(weights) + 2, _BLOCK)
        _nearest(self.blocks, weights, centroids * weights, distance, scratch, cells, gaps)
        return cells.ravel()[: self.count], gaps.ravel()[: self.count]

    def counts(self, partitions: Partitions, distance: int, kinds: Array, n_kinds: int) -> Array:
        """Partitions x cells x kinds of row."""
        slots = partitions.centroids.shape[1]
        found = np.empty((len(partitions), slots * n_kinds))
        for counts, centroids, k, weights in zip(
            found, partitions.centroids, partitions.k, partitions.weights, strict=True
        ):
            _count(self.nearest(centroids[:k], weights, distance)[0], kinds, n_kinds, self.row_weights, counts)
        return found.reshape(len(partitions), slots, n_kinds)


@helper
def _add(total: float, difference: float, distance: int) -> float:
    if distance == EUCLIDEAN:
        return total + difference * difference
    size = abs(difference)
    return total + size if distance == MANHATTAN else (total if total > size else size)


@helper
def _assign(block: Array, centroids: Array, distance: int, sums: Array, cells: Array, gaps: Array) -> None:
    """Two centroids and four columns a pass. Inlined with a constant distance, the loops have no branch."""
    width, size = block.shape
    for row in range(size):
        cells[row], gaps[row] = 0, np.inf
    for first in range(0, len(centroids), 2):
        second = min(first + 1, len(centroids) - 1)
        for row in range(size):
            sums[0, row] = sums[1, row] = 0.0
        for d in range(0, width - 3, 4):
            one = centroids[first, d], centroids[first, d + 1], centroids[first, d + 2], centroids[first, d + 3]
            two = centroids[second, d], centroids[second, d + 1], centroids[second, d + 2], centroids[second, d + 3]
            for row in range(size):
                a, b = sums[0, row], sums[1, row]
                for step in range(4):
                    value = block[d + step, row]
                    a, b = _add(a, value - one[step], distance), _add(b, value - two[step], distance)
                sums[0, row], sums[1, row] = a, b
        for d in range(width - width % 4, width):
            here, there = centroids[first, d], centroids[second, d]
            for row in range(size):
                value = block[d, row]
                sums[0, row], sums[1, row] = (
                    _add(sums[0, row], value - here, distance),
                    _add(sums[1, row], value - there, distance),
                )
        for row in range(size):
            a, b, gap, cell = sums[0, row], sums[1, row], gaps[row], cells[row]
            gap, cell = (a if a < gap else gap), (first if a < gap else cell)
            gaps[row], cells[row] = (b if b < gap else gap), (second if b < gap else cell)


@kernel
def _nearest(
    blocks: Array, weights: Array, centroids: Array, distance: int, scratch: Array, cells: Array, gaps: Array
) -> None:
    """The centroids are weighted already."""
    sums, block = scratch[:2], scratch[2:]
    for number in range(len(blocks)):
        for d in range(len(weights)):
            weight = weights[d]
            for row in range(blocks.shape[2]):
                block[d, row] = blocks[number, d, row] * weight
        if distance == MANHATTAN:
            _assign(block, centroids, MANHATTAN, sums, cells[number], gaps[number])
        elif distance == EUCLIDEAN:
            _assign(block, centroids, EUCLIDEAN, sums, cells[number], gaps[number])
        else:
            _assign(block, centroids, CHEBYSHEV, sums, cells[number], gaps[number])


@kernel
def _count(cells: Array, kinds: Array, n_kinds: int, row_weights: Array, counts: Array) -> None:
    for slot in range(len(counts)):
        counts[slot] = 0.0
    for row in range(len(cells)):
        counts[cells[row] * n_kinds + kinds[row]] += row_weights[row]
