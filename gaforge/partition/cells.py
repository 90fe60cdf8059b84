"""The distances from rows to centroids, and which centroid is nearest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array, aligned_zeros
from gaforge.config.tabular import Distance
from gaforge.evolution.batch import Batch
from gaforge.jit import helper, kernel

DISTANCES: tuple[Distance, ...] = ("manhattan", "euclidean", "chebyshev")
MANHATTAN, EUCLIDEAN, CHEBYSHEV = range(3)
_BLOCK = 128
_TIE = 1 - 1e-12
"""A later centroid must be nearer by more than rounding."""


@dataclass
class Partitions(Batch):
    centroids: Array
    """Partitions x most centroids x columns. A partition uses its first `k`."""
    k: Array
    weights: Array
    """Partitions x columns, each partition's largest being 1."""
    sharpness: Array
    """The log odds that one unit of distance is worth."""
    labels: Array
    """Partitions x most centroids: the class of each. It is found anew with the fit."""

    @property
    def used(self) -> Array:
        return np.arange(self.centroids.shape[1]) < self.k[:, None]

    def keep(self, kept: Array, centroids: Array | None = None) -> None:
        """Use just the masked ones of `centroids`, or of the present ones."""
        slots = self.centroids.shape[1]
        order = np.argsort(~kept, axis=1, kind="stable")[:, :slots, None]
        self.centroids = np.take_along_axis(self.centroids if centroids is None else centroids, order, axis=1)
        self.k = np.minimum(kept.sum(axis=1), slots)


class Nearest(NamedTuple):
    """Euclidean distances are left squared."""

    cells: Array
    """Each row's nearest centroid, the first of equally near ones."""
    by_class: Array
    """Classes x rows: the distance to that class's nearest centroid, infinite if it has none."""


class Rows:
    """A matrix in blocks of rows, column by column, so that distances vectorise over rows."""

    def __init__(self, X: Array, scales: Array, is_text: Array) -> None:
        self.count = len(X)
        self.scales = scales
        self.caps = np.where(is_text, 1.0, np.inf)  # two levels differ by 1, wherever they stand in the list
        self.blocks = aligned_zeros(-(-len(X) // _BLOCK), X.shape[1], _BLOCK)
        for number, block in enumerate(self.blocks):
            part = X[number * _BLOCK : (number + 1) * _BLOCK]
            block[:, : len(part)] = part.T

    def nearest(
        self, centroids: Array, weights: Array, distance: int, labels: Array | None = None, n_classes: int = 1
    ) -> Nearest:
        """Without `labels`, all centroids are of one class."""
        labels = np.zeros(len(centroids), np.int64) if labels is None else labels
        cells = np.empty((len(self.blocks), _BLOCK), np.int64)
        by_class = np.empty((n_classes, len(self.blocks), _BLOCK))
        _nearest(self.blocks, centroids, labels, (weights / self.scales, self.caps), distance, cells, by_class)
        return Nearest(cells.ravel()[: self.count], by_class.reshape(n_classes, -1)[:, : self.count])


@helper
def _add(total: float, difference: float, factor: float, cap: float, distance: int) -> float:
    size = abs(difference)
    size = (size if size < cap else cap) * factor
    if distance == EUCLIDEAN:
        return total + size * size
    return total + size if distance == MANHATTAN else (total if total > size else size)


@helper
def _measure(
    block: Array, centroid: Array, columns: Array, factors: Array, caps: Array, distance: int, sums: Array
) -> None:
    """Four columns a pass. Inlined with a constant distance, the loops have no branch."""
    for row in range(_BLOCK):
        sums[row] = 0.0
    for first in range(0, len(columns), 4):
        a = columns[first]
        b = columns[first + 1]
        c = columns[first + 2]
        d = columns[first + 3]
        centre = centroid[a], centroid[b], centroid[c], centroid[d]
        factor = factors[first], factors[first + 1], factors[first + 2], factors[first + 3]
        cap = caps[a], caps[b], caps[c], caps[d]
        for row in range(_BLOCK):
            total = _add(sums[row], block[a, row] - centre[0], factor[0], cap[0], distance)
            total = _add(total, block[b, row] - centre[1], factor[1], cap[1], distance)
            total = _add(total, block[c, row] - centre[2], factor[2], cap[2], distance)
            sums[row] = _add(total, block[d, row] - centre[3], factor[3], cap[3], distance)


@kernel
def _nearest(
    blocks: Array,
    centroids: Array,
    labels: Array,
    metric: tuple[Array, Array],
    distance: int,
    cells: Array,
    by_class: Array,
) -> None:
    """`metric` has each column's factor, and the cap on its differences."""
    all_factors, caps = metric
    weighted = np.flatnonzero(all_factors)
    # Up to a multiple of four, with columns that count for nothing.
    columns = np.zeros(-(-len(weighted) // 4) * 4, np.int64)
    factors = np.zeros(len(columns))
    for place in range(len(weighted)):
        columns[place] = weighted[place]
        factors[place] = all_factors[weighted[place]]
    sums = np.empty(_BLOCK)
    least = np.empty(_BLOCK)
    for number in range(len(blocks)):
        block = blocks[number]
        own_cells = cells[number]
        least[:] = np.inf
        own_cells[:] = 0
        for label in range(len(by_class)):
            by_class[label, number][:] = np.inf
        for cell in range(len(centroids)):
            if distance == MANHATTAN:
                _measure(block, centroids[cell], columns, factors, caps, MANHATTAN, sums)
            elif distance == EUCLIDEAN:
                _measure(block, centroids[cell], columns, factors, caps, EUCLIDEAN, sums)
            else:
                _measure(block, centroids[cell], columns, factors, caps, CHEBYSHEV, sums)
            of_class = by_class[labels[cell], number]
            for row in range(_BLOCK):
                gap = sums[row]
                known = least[row]
                known_cell = own_cells[row]
                known_of_class = of_class[row]
                is_nearer = gap < known * _TIE
                own_cells[row] = cell if is_nearer else known_cell
                least[row] = gap if is_nearer else known
                of_class[row] = gap if gap < known_of_class else known_of_class
