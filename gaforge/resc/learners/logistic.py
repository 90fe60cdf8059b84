"""Logistic regression with a ridge."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.resc.examples import Examples
from gaforge.stored import Stored
from gaforge.targets.newton import logistic_fit

_RIDGE = 5.0
"""Worth about 20 undecided rows for each coefficient."""


class Linear(Stored):
    kind: Literal["logistic"] = "logistic"
    coefficients: list[float]
    offset: float

    def suits(self, width: int) -> bool:
        return len(self.coefficients) == width

    def logits(self, X: Array) -> Array:
        return X @ np.array(self.coefficients) + self.offset


def train(examples: Examples, rng: Generator) -> Linear:
    """The two halves of a pair share their coefficients, so a pair counts by the mean of its rows."""
    halves = examples.once_each(rng)
    X = examples.X[halves].mean(axis=1)
    coefficients, offset = logistic_fit(X, examples.is_rare[examples.rows], _RIDGE, examples.weights)
    return Linear(coefficients=coefficients.tolist(), offset=offset)
