"""Confirmed features: forward selection by score tests, the k-th at a level of FDR x k / tests.

That is Benjamini and Gavrilov's use of the false discovery rate in forward selection. Each test is conditional on the
features before it, so one that only follows a true marker is not confirmed beside it.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.signature.scoring.known import orthonormal
from gaforge.signature.searches.stable.problem import Problem

FDR = 0.1
_MOST_TESTED = 20
_LEAST_CURVATURE = 0.01
"""It keeps a Newton step short where the samples are all but separated."""
_SUBSTITUTES_FROM = 0.8
_MOST_SUBSTITUTES = 3


class Confirmed(NamedTuple):
    features: list[int]
    loss: float
    """Of their own linear model, on the samples that chose them."""


class _Candidate(NamedTuple):
    z: float
    feature: int


def confirm(problem: Problem, values: Array) -> Confirmed:
    """`values` is features x samples, free of what is known. The search looks one step past a failure."""
    target = problem.target
    squares = values * values
    tests = max(int(np.count_nonzero(squares.max(axis=1) > 1e-6)), 1) * target.n_scores
    predictor = problem.known.predictor.copy()
    chosen: list[int] = []
    confirmed = Confirmed([], math.inf)
    passed = 0
    while len(chosen) <= passed + 1:
        best = max(
            _best_addition(problem, values, squares, chosen, predictor, score) for score in range(target.n_scores)
        )
        if len(chosen) == passed:
            confirmed = Confirmed(chosen.copy(), target.loss(predictor))
        if len(chosen) == min(_MOST_TESTED, len(values)):
            break
        chosen.append(best.feature)
        if math.erfc(best.z / math.sqrt(2)) <= FDR * len(chosen) / tests:
            passed = len(chosen)
    return confirmed


def _best_addition(
    problem: Problem, values: Array, squares: Array, chosen: list[int], predictor: Array, score: int
) -> _Candidate:
    """First takes a Newton step on the chosen features, in place in `predictor`."""
    target = problem.target
    residuals = target.counts * target.residuals(predictor)[score]
    curvature = target.counts * np.maximum(target.curvature(predictor)[score], _LEAST_CURVATURE)
    basis = orthonormal(np.vstack([problem.known.basis, values[chosen]]), curvature)
    step = basis @ residuals @ basis
    predictor[score] += step
    residuals = residuals - curvature * step

    overlap = values @ (basis * curvature).T.astype(np.float32)
    variance = np.maximum(squares @ curvature.astype(np.float32) - (overlap**2).sum(axis=1), 1e-4 * curvature.sum())
    evidence = (values @ residuals.astype(np.float32)) ** 2 / variance
    evidence[chosen] = -1
    feature = int(evidence.argmax())

    # The larger of the model's variance and the sandwich's, in which a subject's samples count as one.
    terms = (values[feature] - overlap[feature] @ basis) * residuals
    by_model = variance[feature] * (residuals**2 / target.counts).sum() / curvature.sum()
    units = terms if problem.design.groups is None else np.bincount(problem.design.groups, terms)
    return _Candidate(abs(terms.sum()) / math.sqrt(max(by_model, units @ units, 1e-12)), feature)


def substitutes(values: Array, shares: Array, features: Array) -> list[list[int]]:
    """For each of those features, the others that correlate with it most, if strongly."""
    lengths = np.maximum(np.sqrt(np.einsum("fs,fs,s->f", values, values, shares)), 1e-3)
    likeness = np.abs((values[features] * shares) @ values.T) / lengths / lengths[features, None]
    likeness[np.arange(len(features)), features] = 0
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_SUBSTITUTES]
    return [others[row[others] >= _SUBSTITUTES_FROM].tolist() for row, others in zip(likeness, nearest, strict=True)]
