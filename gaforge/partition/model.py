"""The saved prototypes."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.config.tabular import Distance
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.partition.calibration import Calibration, closeness
from gaforge.partition.cells import DISTANCES, Nearest, Rows
from gaforge.runs.model import Model
from gaforge.stats.logistic import softmax
from gaforge.stored import expect
from gaforge.targets import Prediction


class Prototypes(Model):
    kind: Literal["cases"] = "cases"
    encoder: Encoder
    """Of the columns that have a weight."""
    distance: Distance
    weights: list[float] = Field(min_length=1)
    centroids: list[list[float]] = Field(min_length=1)
    """In the table's units; for text, the position of the level."""
    labels: list[int]
    sharpness: float
    slope: float
    intercepts: list[float] = Field(min_length=2)
    threshold: float | None = None
    """If set, the class `case` is predicted from this probability up, whichever prototype is nearest."""
    case: Literal[0, 1] = 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        widths = {len(self.weights), *map(len, self.centroids)}
        expect(widths == {len(self.encoder.columns)}, "centroids do not match the columns")
        expect(len(self.labels) == len(self.centroids), "labels do not match the centroids")
        expect(set(self.labels) <= set(range(len(self.intercepts))), "labels do not match the classes")
        return self

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return len(self.intercepts)

    def nearest(self, X: Array) -> Nearest:
        """X is from `encoder.coded`."""
        scales = np.array([column.spread for column in self.encoder.columns])
        is_text = np.array([column.levels is not None for column in self.encoder.columns])
        return Rows(X, scales, is_text).nearest(
            np.array(self.centroids),
            np.array(self.weights),
            DISTANCES.index(self.distance),
            np.array(self.labels),
            len(self.intercepts),
        )

    def predict(self, data: Dataset) -> Prediction:
        nearest = self.nearest(self.encoder.coded(data))
        logits = Calibration(self.slope, np.array(self.intercepts)).logits(closeness(nearest.by_class, self.sharpness))
        probabilities = softmax(logits.T)
        classes = np.array(self.labels)[nearest.cells]
        if self.threshold is not None:
            classes = np.where(probabilities[:, self.case] >= self.threshold, self.case, 1 - self.case)
        prediction = Prediction.of_probabilities(probabilities, classes)
        prediction.extra = {"cell": nearest.cells + 1}
        return prediction
