"""The table in which prototypes lie: its own units for numbers, and a level's position for text."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gaforge.arrays import Array
from gaforge.data.encoding import Encoder


@dataclass(frozen=True)
class Space:
    scales: Array
    """A column's differences are divided by this."""
    n_levels: Array
    """0 for a numeric column."""
    values: list[Array]
    """Those that each column has in the training rows, ascending."""
    centres: Array
    spreads: Array
    """Standard deviations; 1 for text and for a constant."""

    @classmethod
    def of(cls, X: Array, encoder: Encoder) -> Self:
        """X is rows x columns, from `encoder.coded`."""
        n_levels = np.array([len(column.levels or ()) for column in encoder.columns])
        values = [np.arange(count) if count else np.unique(cells) for count, cells in zip(n_levels, X.T, strict=True)]
        varies = (n_levels == 0) & (np.ptp(X, axis=0) > 0)
        return cls(
            scales=np.array([column.spread for column in encoder.columns]),
            n_levels=n_levels,
            values=values,
            centres=np.where(n_levels == 0, X.mean(axis=0), 0.0),
            spreads=np.where(varies, X.std(axis=0), 1.0),
        )

    @property
    def is_text(self) -> Array:
        return self.n_levels > 0

    @property
    def varies(self) -> Array:
        return np.array([len(values) > 1 for values in self.values])

    def possible(self, points: Array) -> Array:
        """Each coordinate moves to the nearest value that its column has. Columns are the last axis."""
        moved = np.empty_like(points)
        for column, values in enumerate(self.values):
            borders = (values[1:] + values[:-1]) / 2
            moved[..., column] = values[np.searchsorted(borders, points[..., column])]
        return moved

    def offsets(self, points: Array, origins: Array) -> Array:
        """In standard deviations; for text, 1 where the levels differ."""
        return np.where(self.is_text, points != origins, (points - origins) / self.spreads)

    def middles(self, X: Array, cells: Array, count: int) -> Array:
        """Cells x columns: the mean of each one's rows, and their commonest level."""
        width = X.shape[1]
        sums = np.bincount((cells[:, None] * width + np.arange(width)).ravel(), X.ravel(), count * width)
        middles = sums.reshape(count, width) / np.maximum(np.bincount(cells, minlength=count), 1)[:, None]
        if len(text := np.flatnonzero(self.is_text)):
            shape = (count, len(text), self.n_levels.max() + 1)  # with a first place for unknown levels
            places = (cells[:, None], np.arange(len(text)), X[:, text].astype(np.int64) + 1)
            tallies = np.bincount(np.ravel_multi_index(places, shape).ravel(), minlength=np.prod(shape))
            middles[:, text] = tallies.reshape(shape)[:, :, 1:].argmax(axis=2)
        return middles
