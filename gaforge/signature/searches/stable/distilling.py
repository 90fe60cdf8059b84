"""A jury's scores -> whole points on 1, 2, ... features, by forward ridge regression."""

from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.signature.models.scorecard import MOST_POINTS
from gaforge.signature.searches.stable.problem import mean_products

_SAMPLE_FACTOR = 100.0
"""For a balance: the variance of an imagined factor on each whole sample, which only weights of sum zero escape."""


@dataclass(frozen=True)
class Draft:
    features: Array
    """In order of entry."""
    points: Array
    """Scores x features."""
    unit: float
    """What a point is worth on the jury's scale."""


def distil(
    values: Array, shares: Array, covariance: Array, appeal: Array, ridge: Array, most: int, zero_sum: bool = False
) -> list[Draft]:
    """`covariance` is scores x features: of the jury's scores with the values.

    `appeal` multiplies a feature's gain, and `ridge` is added to its variance.
    """
    means = values @ shares
    common = _SAMPLE_FACTOR * zero_sum
    unexplained = mean_products(values, values, shares).astype(float) - means**2 + ridge + common
    covariance = covariance.astype(float)
    cholesky = np.zeros((most, len(values)))
    projections: list[Array] = []
    chosen: list[int] = []
    drafts = []
    for k in range(min(most, len(values))):
        gains = (covariance**2).sum(axis=0) / unexplained * appeal
        best = int(gains.argmax())
        if not gains[best] > 0:
            break
        gram = (values @ (values[best] * shares) - means * means[best]).astype(float) + common
        gram[best] += ridge[best]
        length = np.sqrt(unexplained[best])
        cholesky[k] = (gram - cholesky[:k, best] @ cholesky[:k]) / length
        projections.append(covariance[:, best] / length)
        covariance -= np.outer(projections[-1], cholesky[k])
        unexplained -= cholesky[k] ** 2
        unexplained[best] = np.inf
        chosen.append(best)
        if k or not zero_sum:
            weights = np.linalg.solve(np.triu(cholesky[: k + 1, chosen]), projections).T
            drafts.append(_in_points(np.array(chosen), weights, zero_sum))
    return drafts


def _in_points(features: Array, weights: Array, zero_sum: bool) -> Draft:
    """Every feature keeps at least one point, in the score that weighs it most."""
    if zero_sum:
        weights = weights - weights.mean(axis=1, keepdims=True)
    unit = float(np.abs(weights).max()) / MOST_POINTS or 1.0
    exact = weights / unit
    points = np.round(exact).astype(np.int64)
    idle = np.flatnonzero(~points.any(axis=0))
    strongest = np.abs(exact[:, idle]).argmax(axis=0)
    points[strongest, idle] = np.where(exact[strongest, idle] < 0, -1, 1)
    if zero_sum:
        for row, wanted in zip(points, exact, strict=True):
            _cancel_sum(row, wanted)
    divisor = int(np.gcd.reduce(points.ravel())) or 1
    return Draft(features, points // divisor, unit * divisor)


def _cancel_sum(points: Array, exact: Array) -> None:
    """In place, by the changes of one point that move least from the exact weights, and last by those that leave none."""
    while excess := np.sign(points.sum()):
        changed = points - excess
        cost = np.abs(changed - exact) + MOST_POINTS * (changed == 0)
        points[np.where(np.abs(changed) > MOST_POINTS, np.inf, cost).argmin()] -= excess
