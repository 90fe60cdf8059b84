"""The saved score card."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.runs.model import ScoringModel
from gaforge.signature.models.scales import LogContrast, Standard
from gaforge.stored import Stored, expect
from gaforge.targets.rules import AnyRule

MOST_POINTS = 5
Points = list[Annotated[list[Annotated[int, Field(ge=-MOST_POINTS, le=MOST_POINTS)]], Field(min_length=1)]]
"""Scores x the first features of the scale."""


class Size(Stored):
    points: Points
    rule: AnyRule


class Scorecard(ScoringModel):
    """Each score is Σ points × value. It also holds the cards of the other sizes, each with the features of the last."""

    kind: Literal["scorecard"] = "scorecard"
    scale: Annotated[Standard | LogContrast, Field(discriminator="kind")]
    points: Points
    sizes: list[Size] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for points, rule in [(self.points, self.rule), *((size.points, size.rule) for size in self.sizes)]:
            expect(
                len(points) == rule.n_scores and rule.n_classes == self.rule.n_classes, "points do not match the rule"
            )
            expect(
                len(set(map(len, points))) == 1 and len(points[0]) <= len(self.scale.features),
                "points do not match the features",
            )
        return self

    @property
    def k(self) -> int:
        return len(self.points[0])

    def used_features(self) -> list[str]:
        return self.scale.features[: self.k]

    def stored_features(self) -> list[str]:
        return self.scale.features

    def is_scale_free(self) -> bool:
        return isinstance(self.scale, LogContrast)

    def at_size(self, most: int) -> Self:
        """The largest card of at most so many features."""
        within = [size for size in self.sizes if len(size.points[0]) <= most]
        if not within:
            raise InputError(
                f"--size {most}: the smallest card of this run has {len(self.sizes[0].points[0])} features."
            )
        return self.model_copy(update={"points": within[-1].points, "rule": within[-1].rule})

    def values(self, data: Dataset) -> Array:
        scale = self.scale.take(range(self.k))
        return scale.values(scale.cells(data))

    def scores(self, data: Dataset) -> Array:
        return summed(np.array(self.points), self.values(data))

    def contributions(self, data: Dataset) -> Columns:
        names = [f"points_{label}" for label in data.target.score_names] or ["points"]
        values = self.values(data)
        return {
            f"{name}_{feature}": weight * row + 0.0
            for name, points in zip(names, self.points, strict=True)
            for feature, weight, row in zip(self.used_features(), points, values, strict=True)
        }


def summed(points: Array, values: Array) -> Array:
    """Feature by feature, so that no sample's score depends on its batch."""
    total = np.zeros((len(points), values.shape[1]))
    for weights, row in zip(points.T, values, strict=True):
        total += weights[:, None] * row
    return total
