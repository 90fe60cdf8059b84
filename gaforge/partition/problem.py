"""The rows that a partition is learned from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gaforge.arrays import Array
from gaforge.partition.cells import Rows
from gaforge.partition.space import Space
from gaforge.stats.design import Design


@dataclass(frozen=True)
class Problem:
    space: Space
    X: Array
    """Rows x columns of the space."""
    y: Array
    row_weights: Array
    """With a mean of 1, so that the bounds and penalties that count rows keep their meaning."""
    class_weights: Array
    """They move the borders between the cells, and leave the probabilities alone."""
    design: Design

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> Self:
        design = self.design.take(rows)
        return replace(self, X=self.X[rows], y=self.y[rows], row_weights=self.row_weights[rows], design=design)

    def balanced(self) -> Self:
        """With class weights under which all classes count alike."""
        sizes = np.bincount(self.y, self.row_weights, self.n_classes)
        return replace(
            self, class_weights=len(self) / np.count_nonzero(sizes) / np.where(sizes > 0, sizes, sizes.max())
        )

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)

    @property
    def has_class_weights(self) -> bool:
        return bool(np.ptp(self.class_weights) > 1e-9)

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.X, self.space.scales, self.space.is_text)

    @cached_property
    def weights(self) -> Array:
        """Each row's own, times its class's."""
        return self.row_weights * self.class_weights[self.y]

    @cached_property
    def prior(self) -> Array:
        """The classes' shares of those weights."""
        return np.bincount(self.y, self.weights, self.n_classes) / self.weights.sum()

    def most_centroids(self, least: int, most: int, min_cell_rows: int) -> int:
        return max(least, min(most, len(self) // min_cell_rows))
