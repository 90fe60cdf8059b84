"""Confirmed features: forward selection by score tests, the k-th at a level of FDR x k / tests.

That is Benjamini and Gavrilov's use of the false discovery rate in forward selection. Each test is conditional on the
features before it, so one that only follows a true marker is not confirmed beside it. Nor is one that may
be standing in for a marker: given the rest, it must be likelier than chance and all its rivals together.
"""

import itertools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.parallel import map_threads
from gaforge.signature.scoring.known import orthonormal
from gaforge.signature.searches.stable.problem import Problem, mean_products

FDR = 0.1
_MOST_TESTED = 20
_LEAST_CURVATURE = 0.01
"""It keeps a Newton step short where the samples are all but separated."""
_NEWTON_STEPS = 3
_CHANCE_RATE = FDR / 2
"""Chance is as likely as a feature that just passes at this rate. The other half is for stand-ins."""
_RIVALS_FROM = 0.3
_COPIES_FROM = 0.95
"""Both are correlations. Copies measure one thing, so they count for each other."""
_SUBSTITUTES_FROM = 0.8
_MOST_SUBSTITUTES = 3


class Confirmed(NamedTuple):
    needed: list[int]
    """Each adds to those before it, though a rival might do as well."""
    features: list[int]
    """Those of them that outweigh their rivals."""


def confirm(problem: Problem, values: Array, threads: int) -> Confirmed:
    """`values` is features x samples, free of what is known."""
    squares = values * values
    tests = max(int(np.count_nonzero(squares.max(axis=1) > 1e-6)), 1) * problem.target.n_scores
    needed = _forward(problem, values, squares, tests)
    chance = NormalDist().inv_cdf(_CHANCE_RATE * max(len(needed), 1) / tests / 2) ** 2
    likeness = dict(zip(needed, _likeness(values, problem.shares, np.array(needed, dtype=np.int64)), strict=True))

    def stands(feature: int) -> bool:
        others = [other for other in needed if other != feature]
        return _outweighs_rivals(problem, values, squares, others, likeness[feature], chance)

    return Confirmed(needed, list(itertools.compress(needed, map_threads(stands, needed, threads))))


def _forward(problem: Problem, values: Array, squares: Array, tests: int) -> list[int]:
    """The search looks one step past a failure."""
    predictor = problem.known.predictor.copy()
    chosen: list[int] = []
    passed = 0
    while len(chosen) < min(passed + 2, _MOST_TESTED, len(values)):
        evidence = _evidence(problem, values, squares, chosen, predictor)
        chosen.append(int(evidence.argmax()))
        if math.erfc(math.sqrt(max(evidence.max(), 0) / 2)) <= FDR * len(chosen) / tests:
            passed = len(chosen)
    return chosen[:passed]


def _outweighs_rivals(
    problem: Problem, values: Array, squares: Array, others: list[int], likeness: Array, chance: float
) -> bool:
    """Each could take its place beside the others, with a likelihood of exp(z² / 2). `chance` is such a z²."""
    predictor = problem.known.predictor.copy()
    for _, score in np.ndindex(_NEWTON_STEPS - 1, len(predictor)):
        _newton_step(problem, values[others], predictor, score)
    evidence = _evidence(problem, values, squares, others, predictor)
    copies = likeness >= _COPIES_FROM
    rivals = (likeness >= _RIVALS_FROM) & ~copies
    support = np.logaddexp.reduce(evidence[copies] / 2)
    against = np.logaddexp.reduce(evidence[rivals] / 2, initial=chance / 2)
    return bool(support > against)


def _evidence(problem: Problem, values: Array, squares: Array, chosen: list[int], predictor: Array) -> Array:
    """Each feature's z² beside the chosen ones, in the score where it is largest. `predictor` takes a Newton step."""
    by_score = [_score_tests(problem, values, squares, chosen, predictor, score) for score in range(len(predictor))]
    evidence = np.max(by_score, axis=0)
    evidence[chosen] = -np.inf
    return evidence


def _newton_step(problem: Problem, rows: Array, predictor: Array, score: int) -> tuple[Array, Array, Array]:
    """In place in `predictor`. It gives the residuals that are left, the curvature, and a basis of what was fitted."""
    target = problem.target
    residuals = target.counts * target.residuals(predictor)[score]
    curvature = target.counts * np.maximum(target.curvature(predictor)[score], _LEAST_CURVATURE)
    basis = orthonormal(np.vstack([problem.known.basis, rows]), curvature)
    step = basis @ residuals @ basis
    predictor[score] += step
    return residuals - curvature * step, curvature, basis


def _score_tests(
    problem: Problem, values: Array, squares: Array, chosen: list[int], predictor: Array, score: int
) -> Array:
    """The best feature's z² is robust, and the others' keep their proportion to it."""
    residuals, curvature, basis = _newton_step(problem, values[chosen], predictor, score)
    products = values @ np.vstack([basis * curvature, residuals]).T.astype(np.float32)  # one pass over the table
    overlap = products[:, :-1]
    slopes = products[:, -1]
    variance = np.maximum(squares @ curvature.astype(np.float32) - (overlap**2).sum(axis=1), 1e-4 * curvature.sum())
    evidence = (slopes**2 / variance).astype(float)
    evidence[chosen] = -1
    feature = int(evidence.argmax())

    # The larger of the model's variance and the sandwich's, in which a subject's samples count as one.
    terms = (values[feature] - overlap[feature] @ basis) * residuals
    by_model = variance[feature] * (residuals**2 / problem.target.counts).sum() / curvature.sum()
    units = terms if problem.design.groups is None else np.bincount(problem.design.groups, terms)
    robust = terms.sum() ** 2 / max(by_model, units @ units, 1e-12)
    return evidence * robust / max(evidence[feature], 1e-12)


def _likeness(values: Array, shares: Array, features: Array) -> Array:
    """Those features x all: the size of their correlation."""
    lengths = np.maximum(np.sqrt(mean_products(values, values, shares)), 1e-3)
    return np.abs((values[features] * shares) @ values.T) / lengths / lengths[features, None]


def substitutes(values: Array, shares: Array, features: Array) -> list[list[int]]:
    """For each of those features, the others that correlate with it most, if strongly."""
    likeness = _likeness(values, shares, features)
    likeness[np.arange(len(features)), features] = 0
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_SUBSTITUTES]
    return [others[row[others] >= _SUBSTITUTES_FROM].tolist() for row, others in zip(likeness, nearest, strict=True)]
