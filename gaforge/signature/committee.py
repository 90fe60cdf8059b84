"""The jury of `stable`: a weighted sum of many short signatures."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.signature.model import PanelModel
from gaforge.signature.population import RATIO, Models
from gaforge.signature.scores import Values, sides
from gaforge.stats.logistic import sigmoid
from gaforge.stats.metrics import Prediction
from gaforge.stored import expect


def opinions(models: Models, values: Values, offsets: Array) -> Array:
    """Experts x samples. A ratio enters as its balance, ln((numerator + offset) / (denominator + offset))."""
    above, below = sides(models, values)
    ratios, offset = models.language == RATIO, offsets[:, None]
    above[ratios] = np.log(
        (np.maximum(above[ratios], 0) + offset[ratios]) / (np.maximum(below[ratios], 0) + offset[ratios])
    )
    return above


def balance_offsets(data_types: list[str], epsilon: float) -> Array:
    """For each data type, about the least value that a present feature has."""
    return np.array([3 * epsilon if name == "raw" else 1.0 for name in data_types])


class Committee(PanelModel):
    """Its score is sigmoid(intercept + Σ weight × opinion), a probability calibrated on out-of-bag samples."""

    kind: Literal["committee"] = "committee"
    weights: list[float]
    offsets: list[Annotated[float, Field(gt=0)]]
    intercept: float
    threshold: float | None
    """None for a continuous target, whose prediction is the sum itself."""

    def n_classes(self) -> int | None:
        return None if self.threshold is None else 2

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.weights) == len(self.offsets) == len(self.panel.formulas), "weights are lacking")
        return self

    def predict(self, data: Dataset) -> Prediction:
        weights, offsets = np.array(self.weights), np.array(self.offsets)
        total = self.panel.per_block(data, lambda models, values: weights @ opinions(models, values, offsets))
        if self.threshold is None:
            return Prediction(total + self.intercept, total + self.intercept)
        score = sigmoid(total + self.intercept)
        return Prediction(score, (score >= self.threshold) * 1.0, np.column_stack([1 - score, score]))
