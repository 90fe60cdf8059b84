"""The model that format versions 1 to 3 stored: centroids among 0/1 columns, with each cell's class shares."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.config.tabular import Distance
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.partition.cells import DISTANCES, Rows
from gaforge.runs.model import Model
from gaforge.stored import expect
from gaforge.targets import Prediction


class CellShares(Model):
    kind: Literal["prototypes"] = "prototypes"
    encoder: Encoder
    distance: Distance
    weights: list[float]
    centroids: list[list[float]] = Field(min_length=1)
    """In the encoder's units."""
    probabilities: list[Annotated[list[float], Field(min_length=2)]]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(
            {len(self.weights), *map(len, self.centroids)} == {self.encoder.width}, "centroids do not match the columns"
        )
        expect(len(self.probabilities) == len(self.centroids), "probabilities do not match the centroids")
        expect(len(set(map(len, self.probabilities))) == 1, "probabilities do not match the classes")
        return self

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return len(self.probabilities[0])

    def predict(self, data: Dataset) -> Prediction:
        width = self.encoder.width
        rows = Rows(self.encoder.transform(data), np.ones(width), np.zeros(width, dtype=bool))
        cells = rows.nearest(np.array(self.centroids), np.array(self.weights), DISTANCES.index(self.distance)).cells
        prediction = Prediction.of_probabilities(np.array(self.probabilities)[cells])
        prediction.extra = {"cell": cells + 1}
        return prediction
