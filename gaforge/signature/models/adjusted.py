"""A signature's score together with covariates, or those alone."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.names import quoted
from gaforge.errors import InputError, listing
from gaforge.runs.model import Model, ScoringModel
from gaforge.signature.models.scorecard import Scorecard
from gaforge.stored import expect
from gaforge.targets import Prediction
from gaforge.targets.rules import score_titles, signed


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
        """The card's points, which add up to `signature_score`, and then the parts of the combined score."""
        parts = self.card.contributions(data) if self.card else {}
        names = [f"part_{label}" for label in data.target.score_names] or ["part"]
        columns = self.encoder.transform(self._covariates(data)).T
        own = self.slope * self.card.scores(data) if self.card else np.zeros((len(names), len(data)))
        for name, coefficients, signature in zip(names, self.coefficients, own, strict=True):
            terms = zip(self.encoder.names, coefficients, columns, strict=True)
            parts |= {f"{name}_{term}": coefficient * column for term, coefficient, column in terms}
            parts[f"{name}_signature"] = signature
        return parts

    def in_words(self, score_names: list[str], labels: list[str], target: str) -> list[str]:
        terms = []
        for column in self.encoder.columns:
            scaled = f"({quoted(column.name)} {signed(-column.centre)})/{column.spread!r}"
            terms += (
                [scaled] if column.levels is None else [quoted(f"{column.name}={level}") for level in column.levels]
            )
        lines = []
        for title, row in zip(score_titles(score_names), self.coefficients, strict=True):
            added = "".join(f" {signed(weight)}*{term}" for weight, term in zip(row, terms, strict=True))
            lines.append(f"{title} = {self.slope!r}*the card's {title}{added}")
        return lines + self.rule.in_words(labels, target)

    def _covariates(self, data: Dataset) -> Dataset:
        if data.covariates is None:
            raise InputError(
                f"This model needs {listing(self.encoder.features)}, in the table or in --annotations FILE."
            )
        return data.covariates

    def scores(self, data: Dataset) -> Array:
        known = np.array(self.coefficients) @ self.encoder.transform(self._covariates(data)).T
        return known + self.slope * self.card.scores(data) if self.card else known

    def predict(self, data: Dataset) -> Prediction:
        prediction = super().predict(data)
        if self.card:
            prediction.extra["signature_score"] = self.card.predict(data).score
        return prediction
