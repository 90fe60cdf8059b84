"""A signature's score together with covariates, or those alone."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError, listing
from gaforge.runs.model import Model, ScoringModel
from gaforge.signature.models.scorecard import Scorecard
from gaforge.stored import expect
from gaforge.targets import Prediction


class Adjusted(ScoringModel):
    """Each score is Σ coefficient × encoded covariate + slope × the card's score."""

    kind: Literal["adjusted"] = "adjusted"
    encoder: Encoder
    coefficients: list[list[float]]
    slope: float = 0.0
    card: Scorecard | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(
            len(self.coefficients) == self.rule.n_scores == (self.card or self).rule.n_scores,
            "scores do not match the rule",
        )
        expect(
            all(len(row) == self.encoder.width for row in self.coefficients), "coefficients do not match the covariates"
        )
        return self

    def used_features(self) -> list[str]:
        return self.card.used_features() if self.card else []

    def is_scale_free(self) -> bool:
        return self.card is None or self.card.is_scale_free()

    def at_size(self, most: int) -> Model:
        raise InputError("--size serves the card without covariates. Add --model best.")

    def contributions(self, data: Dataset) -> Columns:
        return self.card.contributions(data) if self.card else {}

    def scores(self, data: Dataset) -> Array:
        if data.covariates is None:
            raise InputError(
                f"This model needs {listing(self.encoder.features)}, in the table or in --annotations FILE."
            )
        known = np.array(self.coefficients) @ self.encoder.transform(data.covariates).T
        return known + self.slope * self.card.scores(data) if self.card else known

    def predict(self, data: Dataset) -> Prediction:
        prediction = super().predict(data)
        if self.card:
            prediction.extra["signature_score"] = self.card.predict(data).score
        return prediction
