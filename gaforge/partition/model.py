"""The saved prototypes."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.config.tabular import Distance
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.partition.cells import DISTANCES, Rows
from gaforge.runs.model import Model
from gaforge.stored import expect
from gaforge.targets import Prediction


class Prototypes(Model):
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

    def cells(self, rows: Rows) -> tuple[Array, Array]:
        return rows.nearest(np.array(self.centroids), np.array(self.weights), DISTANCES.index(self.distance))

    def predict(self, data: Dataset) -> Prediction:
        cells = self.cells(Rows(self.encoder.transform(data)))[0]
        prediction = Prediction.of_probabilities(np.array(self.probabilities)[cells])
        prediction.extra = {"cell": cells + 1}
        return prediction
