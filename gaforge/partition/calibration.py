"""From the distances to each class's nearest centroid to probabilities."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.partition.problem import Problem
from gaforge.targets import Target, of_classes
from gaforge.targets.newton import fit_linear, per_score

FARTHEST = 30.0
"""No class is less likely than the nearest by more log odds than this, times the slope."""
_LEAST_SLOPE = 1e-3
"""Without any signal the probabilities are the classes' shares, and the distances only order the rows."""
_RIDGE = 1.0


class Calibration(NamedTuple):
    """A class's probability goes with exp(slope × its closeness + its intercept)."""

    slope: float
    intercepts: Array

    def logits(self, closeness: Array) -> Array:
        return self.slope * closeness + self.intercepts[:, None]


def closeness(by_class: Array, sharpness: float) -> Array:
    """Classes x rows: 0 for the nearest class, and below for the others."""
    return np.maximum(sharpness * (by_class.min(axis=0) - by_class), -FARTHEST)


def calibrate(rows: Problem, closeness: Array, slope: float | None = None) -> Calibration:
    """The slope, unless it is given, and the intercepts.

    Where the classes weigh alike, the intercepts stay equal unless the rows refute that, by the BIC. The nearest class
    is then also the likeliest.
    """
    target = replace(of_classes(rows.y, [str(code) for code in range(rows.n_classes)]), weights=rows.row_weights)
    unweighting = -np.log(rows.class_weights)
    fitted = _fitted(target, closeness, unweighting, slope)
    if fitted.slope < _LEAST_SLOPE:
        fitted = _fitted(target, closeness, unweighting, _LEAST_SLOPE)
    if rows.has_class_weights:
        return fitted
    plain = Calibration(fitted.slope, unweighting)
    saved = target.loss(_scores(target, plain.logits(closeness))) - target.loss(
        _scores(target, fitted.logits(closeness))
    )
    return fitted if 2 * saved > (rows.n_classes - 1) * math.log(len(rows)) else plain


def _fitted(target: Target, closeness: Array, intercepts: Array, slope: float | None) -> Calibration:
    """The ridge draws the slope towards 1, which the search has aimed at."""
    start = Calibration(1.0 if slope is None else slope, intercepts)
    terms = per_score(np.ones((1, len(target))), target.n_scores)
    if slope is None:
        terms = np.concatenate([terms, _scores(target, closeness)[None]])
    changes = fit_linear(target, terms, _RIDGE, _scores(target, start.logits(closeness))).coefficients
    intercepts = intercepts.copy()
    intercepts[-target.n_scores :] += changes[: target.n_scores]
    return Calibration(start.slope + changes[target.n_scores :].sum(), intercepts)


def _scores(target: Target, logits: Array) -> Array:
    """Of two classes, the target scores the second against the first."""
    return logits if len(logits) == target.n_scores else target.against_reference(logits)
