"""The saved classifier."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.resc.learners import Learner
from gaforge.runs.model import Model
from gaforge.stats.logistic import sigmoid
from gaforge.stored import expect
from gaforge.targets.prediction import Prediction


class RareClassifier(Model):
    """P(rare) = sigmoid(intercept + Σ weight × a member's logit). A row is called rare from `threshold` up."""

    kind: Literal["members"] = "members"
    encoder: Encoder
    members: list[Annotated[Learner, Field(discriminator="kind")]] = Field(min_length=1)
    weights: list[float]
    intercept: float = 0.0
    threshold: float = 0.5
    rare_class: Literal[0, 1]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.weights) == len(self.members), "weights do not match the members")
        expect(all(member.suits(self.encoder.width) for member in self.members), "inputs do not match")
        return self

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return 2

    def learner_shares(self) -> dict[str, float]:
        """Of the weights, the largest first."""
        shares: dict[str, float] = {}
        for member, weight in zip(self.members, self.weights, strict=True):
            shares[member.kind] = shares.get(member.kind, 0.0) + weight / (sum(self.weights) or 1.0)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def predict(self, data: Dataset) -> Prediction:
        X = self.encoder.transform(data)
        logits = np.array([member.logits(X) for member in self.members])
        rare = sigmoid(np.array(self.weights) @ logits + self.intercept)
        positive = rare if self.rare_class else 1 - rare
        called = np.where(rare >= self.threshold, self.rare_class, 1.0 - self.rare_class)
        return Prediction(positive, called, np.column_stack([1 - positive, positive]))
