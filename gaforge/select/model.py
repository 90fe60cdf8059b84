"""The model refitted on the selected features."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import PrivateAttr, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError
from gaforge.runs.model import Model, ScoringModel
from gaforge.stored import expect
from gaforge.targets import Prediction, Target
from gaforge.targets.rules import Logistic


class LinearModel(ScoringModel):
    """A row of coefficients for each score of its rule."""

    kind: Literal["linear"] = "linear"
    encoder: Encoder
    coefficients: list[list[float]]
    intercepts: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.coefficients) == len(self.intercepts) == self.rule.n_scores, "rows do not match the classes")
        expect(
            all(len(row) == self.encoder.width for row in self.coefficients), "coefficients do not match the columns"
        )
        return self

    def used_features(self) -> list[str]:
        return self.encoder.features

    def scores(self, data: Dataset) -> Array:
        return (self.encoder.transform(data) @ np.array(self.coefficients).T + self.intercepts).T

    def at_threshold(self, threshold: float) -> Self:
        """For two classes: on the probability of the second."""
        rows = np.column_stack([self.intercepts, self.coefficients])
        intercept, *coefficients = (rows[-1] - rows[:-1].sum(axis=0)).tolist()
        changes = {"rule": Logistic(threshold=threshold), "coefficients": [coefficients], "intercepts": [intercept]}
        return self.model_copy(update=changes)


class UnsavedModel(Model):
    """An estimator that is not plain data. It predicts only in the process that fitted it."""

    kind: Literal["unsaved"] = "unsaved"
    encoder: Encoder
    classes: int | None
    estimator: str
    threshold: float | None = None
    _fitted: Any = PrivateAttr(None)

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return self.classes

    def predict(self, data: Dataset) -> Prediction:
        if self._fitted is None:
            raise InputError(
                f"A {self.estimator} cannot be saved as plain data. Fit one on what `gaforge transform` prints."
            )
        prediction = data.target.from_estimator(self._fitted, self.encoder.transform(data))
        if self.threshold is not None:
            prediction.value = (prediction.score >= self.threshold) * 1.0
        return prediction

    def at_threshold(self, threshold: float) -> Self:
        return self.model_copy(update={"threshold": threshold})


SelectedModel = LinearModel | UnsavedModel


def model_of(fitted: Any, encoder: Encoder, target: Target) -> SelectedModel:
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    *scalers, last = steps
    linear = ("LinearRegression", "Ridge", "Lasso", "ElasticNet", "LogisticRegression", "LinearDiscriminantAnalysis")
    if type(last).__name__ not in linear or not all(isinstance(step, StandardScaler) for step in scalers):
        model = UnsavedModel(encoder=encoder, classes=target.estimator_rule().n_classes, estimator=type(last).__name__)
        model._fitted = fitted
        return model
    coefficients: Array = np.atleast_2d(last.coef_)
    intercepts = np.zeros(len(coefficients)) + last.intercept_
    for scaler in reversed(scalers):
        coefficients = coefficients / (scaler.scale_ if scaler.with_std else 1)
        intercepts = intercepts - (coefficients @ scaler.mean_ if scaler.with_mean else 0)
    coefficients, intercepts = target.linear_rows(last, coefficients, intercepts)
    return LinearModel(
        encoder=encoder,
        rule=target.estimator_rule(),
        coefficients=coefficients.tolist(),
        intercepts=intercepts.tolist(),
    )
