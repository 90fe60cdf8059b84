"""The saved classifier."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.resc.network import Network
from gaforge.runs.model import Model
from gaforge.stats.logistic import sigmoid
from gaforge.stored import expect
from gaforge.targets.prediction import Prediction


class RareClassifier(Model):
    """P(rare) = sigmoid(intercept + Σ weight × a network's logit). A row is called rare from `threshold` up."""

    kind: Literal["networks"] = "networks"
    encoder: Encoder
    networks: list[Network] = Field(min_length=1)
    weights: list[float]
    intercept: float = 0.0
    threshold: float = 0.5
    rare_class: Literal[0, 1]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.weights) == len(self.networks), "weights do not match the networks")
        expect(all(len(network.weights) == self.encoder.width for network in self.networks), "inputs do not match")
        return self

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return 2

    def predict(self, data: Dataset) -> Prediction:
        X = self.encoder.transform(data)
        rare = sigmoid(
            np.array(self.weights) @ np.array([network.logits(X) for network in self.networks]) + self.intercept
        )
        positive = rare if self.rare_class else 1 - rare
        called = np.where(rare >= self.threshold, self.rare_class, 1.0 - self.rare_class)
        return Prediction(positive, called, np.column_stack([1 - positive, positive]))
