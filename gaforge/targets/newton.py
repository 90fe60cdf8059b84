"""A linear model of any outcome on a few terms, by Newton's method."""

from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.targets.base import Target

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_CONVERGED = 1e-12
"""The loss that a further step would save."""


class LinearFit(NamedTuple):
    coefficients: Array
    information: Array
    """With the ridge. Its inverse is the coefficients' covariance."""
    predictor: Array


def fit_linear(target: Target, terms: Array, ridge: Array | float = 0.0, offset: Array | float = 0.0) -> LinearFit:
    """The predictor is offset + Σ coefficient × term, with `terms` being terms x scores x samples.

    Each coefficient costs ridge × its square / 2.
    """
    penalty = np.broadcast_to(ridge, len(terms))

    def predictor_of(coefficients: Array) -> Array:
        return offset + np.tensordot(coefficients, terms, 1)

    def cost(coefficients: Array) -> float:
        return target.loss(predictor_of(coefficients)) + penalty @ coefficients**2 / 2

    coefficients = np.zeros(len(terms))
    reached = cost(coefficients)
    for _ in range(_MOST_STEPS):
        predictor = predictor_of(coefficients)
        descent = np.tensordot(terms, target.counts * target.residuals(predictor), 2) - penalty * coefficients
        information = target.information(terms, predictor) + np.diag(penalty)
        step = np.linalg.lstsq(information, descent)[0]
        if step @ descent < _CONVERGED:
            coefficients = coefficients + step
            break
        for _ in range(_MOST_HALVINGS):
            if (lowered := cost(coefficients + step)) <= reached:
                break
            step /= 2
        coefficients = coefficients + step
        reached = lowered
    return LinearFit(coefficients, information, predictor_of(coefficients))


def per_score(columns: Array, n_scores: int) -> Array:
    """Columns x samples -> a term for each score and column, so that every score has its own coefficients."""
    terms = np.einsum("kl,cs->kcls", np.eye(n_scores), columns)
    return terms.reshape(-1, n_scores, columns.shape[1])
