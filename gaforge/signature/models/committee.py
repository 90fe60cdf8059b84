"""The jury that runs of formats 1 and 2 hold: a weighted sum of many short signatures."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.runs.model import ScoringModel
from gaforge.signature.genome.population import RATIO, Population
from gaforge.signature.models.panel import Panel
from gaforge.signature.scoring.scores import Values, sides
from gaforge.stored import expect


def opinions(models: Population, values: Values, offsets: Array) -> Array:
    """Experts x samples. A ratio enters as its balance, ln((numerator + offset) / (denominator + offset))."""
    above, below = sides(models, values)
    ratios = models.language == RATIO
    offset = offsets[:, None]
    above[ratios] = np.log(
        (np.maximum(above[ratios], 0) + offset[ratios]) / (np.maximum(below[ratios], 0) + offset[ratios])
    )
    return above


class Committee(ScoringModel):
    """Its score is intercept + Σ weight × opinion."""

    kind: Literal["committee"] = "committee"
    panel: Panel
    weights: list[float]
    offsets: list[Annotated[float, Field(gt=0)]]
    intercept: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.weights) == len(self.offsets) == len(self.panel.formulas), "weights are lacking")
        return self

    def used_features(self) -> list[str]:
        return self.panel.features

    def scores(self, data: Dataset) -> Array:
        weights = np.array(self.weights)
        offsets = np.array(self.offsets)
        total = self.panel.per_block(data, lambda models, values: weights @ opinions(models, values, offsets))
        return total[None] + self.intercept
