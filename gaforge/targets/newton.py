"""A linear model of any outcome on a few terms, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.targets.base import Target
from gaforge.targets.binary import Binary

_MOST_STEPS = 50
_MOST_HALVINGS = 30
_CONVERGED = 1e-12
LEVELLED_OFF = 1e-8
"""Both are the loss that a further step would save. At the second, a diverging direction still shows above rounding."""
_CLOSE_ENOUGH = 1e-3
"""The same, for a fit that only predicts. The last step is still taken."""
_DAMPING = 1e-13
_STILL_MOVING = 0.1
"""A change in the predictor. Towards a maximum at infinity every step is about 1, however little it saves."""


class LinearFit(NamedTuple):
    coefficients: Array
    information: Array
    """With the ridge. Its inverse is the coefficients' covariance."""
    predictor: Array
    last_step: Array


class ColumnFit(NamedTuple):
    coefficients: Array
    """Free scores x columns."""
    loss: float
    diverging: Array
    """A mask of the columns whose best coefficients are infinite."""


def fit_linear(target: Target, terms: Array, ridge: Array | float = 0.0, offset: Array | float = 0.0) -> LinearFit:
    """The predictor is offset + Σ coefficient × term, with `terms` being terms x scores x samples.

    Each coefficient costs ridge × its square / 2.
    """
    return _descend(
        target,
        lambda coefficients: offset + np.tensordot(coefficients, terms, 1),
        lambda residuals: np.tensordot(terms, residuals, 2),
        lambda predictor: target.information(terms, predictor),
        np.zeros(len(terms)),
        np.broadcast_to(ridge, len(terms)),
        _CONVERGED,
        lambda information, descent: np.linalg.lstsq(information, descent)[0],
    )


def fit_columns(
    target: Target, columns: Array, start: Array, ridge: Array | float = 0.0, tolerance: float = LEVELLED_OFF
) -> ColumnFit:
    """Every free score has its own coefficient for each of `columns`, which is columns x samples. So has `start`."""

    def predictor_of(coefficients: Array) -> Array:
        return target.with_reference(coefficients.reshape(start.shape) @ columns)

    fitted = _descend(
        target,
        predictor_of,
        lambda residuals: (residuals[-len(start) :] @ columns.T).ravel(),
        lambda predictor: target.column_information(columns, predictor),
        start.ravel(),
        np.broadcast_to(ridge, start.shape).ravel(),
        tolerance,
        _damped_step,
    )
    steps = np.abs(fitted.last_step).reshape(start.shape).max(axis=0)
    is_moving = np.ptp(predictor_of(fitted.last_step)) > _STILL_MOVING
    diverging = is_moving & (steps > steps.max(initial=0) / 100)
    return ColumnFit(fitted.coefficients.reshape(start.shape), target.loss(fitted.predictor), diverging)


def _damped_step(information: Array, descent: Array) -> Array:
    """A tenth of the time of least squares. The damping stands in for that where columns are dependent."""
    damping = _DAMPING * information.diagonal().max(initial=1e-6)
    return np.linalg.solve(information + damping * np.eye(len(descent)), descent)


def _descend(
    target: Target,
    predictor_of: Callable[[Array], Array],
    project: Callable[[Array], Array],
    information_at: Callable[[Array], Array],
    coefficients: Array,
    penalty: Array,
    tolerance: float,
    solve: Callable[[Array, Array], Array],
) -> LinearFit:
    def cost(coefficients: Array) -> tuple[float, Array]:
        predictor = predictor_of(coefficients)
        return target.loss(predictor) + penalty @ coefficients**2 / 2, predictor

    reached, predictor = cost(coefficients)
    for _ in range(_MOST_STEPS):
        descent = project(target.counts * target.residuals(predictor)) - penalty * coefficients
        information = information_at(predictor) + np.diag(penalty)
        step = solve(information, descent)
        if step @ descent < tolerance:
            coefficients = coefficients + step
            break
        for _ in range(_MOST_HALVINGS):
            lowered, predictor = cost(coefficients + step)
            if lowered <= reached:
                break
            step /= 2
        else:  # rounding is all that is left
            break
        coefficients = coefficients + step
        reached = lowered
    return LinearFit(coefficients, information, predictor_of(coefficients), step)


def per_score(columns: Array, n_scores: int) -> Array:
    """Columns x samples -> a term for each score and column, so that every score has its own coefficients."""
    terms = np.einsum("kl,cs->kcls", np.eye(n_scores), columns)
    return terms.reshape(-1, n_scores, columns.shape[1])


def logistic_fit(X: Array, y: Array, ridge: Array | float, weights: Array | None = None) -> tuple[Array, float]:
    """The coefficients of X, which is samples x columns, and the intercept, which the ridge leaves free."""
    target = Binary(y.astype(float), weights=weights, classes=["0", "1"])
    columns = np.vstack([X.T, np.ones(len(X))])
    penalty = np.append(np.broadcast_to(ridge, X.shape[1]), 0.0)
    fitted = fit_columns(target, columns, np.zeros((1, len(columns))), penalty, _CLOSE_ENOUGH).coefficients[0]
    return fitted[:-1], float(fitted[-1])
