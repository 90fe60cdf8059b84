"""Cells -> the values that a score card and its jury weigh. Both are features x samples."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.matrices import dense_columns
from gaforge.signature.models.panel import refuse_negatives
from gaforge.signature.scoring.pool import filled
from gaforge.stored import Stored, expect

LIMIT = 2
"""A value counts up to so many standard deviations, so that no outlier decides a score."""

Positive = Annotated[float, Field(gt=0)]


class _Features(Stored):
    features: list[str] = Field(min_length=1)
    fill: list[float]
    typical: list[float]
    floor: Positive | None
    """None if the values are taken as they are, and not by their logarithms."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(
            {len(part) for part in vars(self).values() if isinstance(part, list)} == {len(self.features)},
            "lists differ in length",
        )
        expect(self.floor is None or min(self.typical) > 0, "a typical value has no logarithm")
        return self

    def take(self, places: Array | range) -> Self:
        lists = {name: part for name, part in vars(self).items() if isinstance(part, list)}
        return self.model_copy(update={name: [part[place] for place in places] for name, part in lists.items()})

    def cells(self, data: Dataset) -> Array:
        cells = filled(dense_columns(data.X, positions(self.features, data.features)), np.array(self.fill))
        if self.floor is not None:
            refuse_negatives(
                cells, data.samples, self.features, "Correct the cell, or train with --kind values on such data."
            )
        return cells.T


class Standard(_Features):
    """z = ln((x + floor) / typical) / spread or, without a floor, (x − typical) / spread."""

    kind: Literal["standard"] = "standard"
    spread: list[Positive]

    def z(self, cells: Array) -> Array:
        return standardised(cells, self.floor, np.array(self.typical), np.array(self.spread))

    def values(self, cells: Array) -> Array:
        return self.z(cells).clip(-LIMIT, LIMIT)


def standardised(cells: Array, floor: float | None, typical: Array, spread: Array) -> Array:
    deviations = cells - typical[:, None] if floor is None else np.log((cells + floor) / typical[:, None])
    deviations /= spread[:, None]
    return deviations


class LogContrast(_Features):
    """ln(x / typical). A zero counts as floor × the sample's level, the geometric mean of its other x / typical.

    So under weights that sum to zero, no factor on a whole sample changes its score. A sample with none of the
    features has no ratios, and scores 0.
    """

    kind: Literal["log_contrast"] = "log_contrast"
    floor: Positive

    def values(self, cells: Array) -> Array:
        present = cells > 0
        logs = np.log(np.where(present, cells, self.floor) / np.array(self.typical)[:, None])
        level = (logs * present).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
        return (logs + ~present * level) * present.any(axis=0)
