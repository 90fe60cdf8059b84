"""The model refitted on the selected features."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import PrivateAttr, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError
from gaforge.protocol import Model
from gaforge.stats.metrics import Prediction, from_estimator, from_probabilities, softmax
from gaforge.stored import expect


class Refitted(Model):
    encoder: Encoder
    classes: int | None

    def used_features(self) -> list[str]:
        return self.encoder.features

    def n_classes(self) -> int | None:
        return self.classes


class LinearModel(Refitted):
    """A regression has one row of coefficients; a classifier has a row of logits per class."""

    kind: Literal["linear"] = "linear"
    coefficients: list[list[float]]
    intercepts: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.coefficients) == len(self.intercepts) == (self.classes or 1), "rows do not match the classes")
        expect(
            all(len(row) == self.encoder.width for row in self.coefficients), "coefficients do not match the columns"
        )
        return self

    def predict(self, data: Dataset) -> Prediction:
        outputs = self.encoder.transform(data) @ np.array(self.coefficients).T + self.intercepts
        return from_probabilities(softmax(outputs)) if self.classes else Prediction(outputs[:, 0], outputs[:, 0])


class UnsavedModel(Refitted):
    """An estimator that is not plain data. It predicts only in the process that fitted it."""

    kind: Literal["unsaved"] = "unsaved"
    estimator: str
    _fitted: Any = PrivateAttr(None)

    def predict(self, data: Dataset) -> Prediction:
        if self._fitted is None:
            raise InputError(f"A {self.estimator} cannot be saved as plain data. Fit one on the run's reduced.csv.")
        return from_estimator(self._fitted, self.encoder.transform(data), self.classes)


def model_of(fitted: Any, encoder: Encoder, classes: int | None) -> Refitted:
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    *scalers, last = steps
    linear = ("LinearRegression", "Ridge", "Lasso", "ElasticNet", "LogisticRegression", "LinearDiscriminantAnalysis")
    if type(last).__name__ not in linear or not all(isinstance(step, StandardScaler) for step in scalers):
        model = UnsavedModel(encoder=encoder, classes=classes, estimator=type(last).__name__)
        model._fitted = fitted
        return model
    coefficients: Array = np.atleast_2d(last.coef_)
    intercepts = np.zeros(len(coefficients)) + last.intercept_
    for scaler in reversed(scalers):
        coefficients = coefficients / (scaler.scale_ if scaler.with_std else 1)
        intercepts = intercepts - (coefficients @ scaler.mean_ if scaler.with_mean else 0)
    if classes:  # a class that the training rows lacked is never predicted, and of two the first is the reference
        rows, offsets = np.zeros((classes, encoder.width)), np.full(classes, -1e30)
        offsets[last.classes_[0]] = 0.0
        rows[last.classes_[-len(intercepts) :]], offsets[last.classes_[-len(intercepts) :]] = coefficients, intercepts
        coefficients, intercepts = rows, offsets
    return LinearModel(
        encoder=encoder, classes=classes, coefficients=coefficients.tolist(), intercepts=intercepts.tolist()
    )
