"""Scores -> a linear predictor, by one slope for all of them and an intercept for each."""

from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.stats.rounding import rounded
from gaforge.targets.base import Target
from gaforge.targets.newton import fit_linear, per_score

_SLOPE_RIDGE = 0.25
"""On standardised scores. It keeps the slope finite where they separate the outcomes."""
_INTERCEPT_RIDGE = 0.01
_LEAST_SLOPE = 1e-3


class Calibration(NamedTuple):
    slope: float
    intercepts: Array


def calibration(target: Target, scores: Array, samples: Array) -> Calibration:
    """`scores` is scores x `samples`. A sample that is there several times still counts as one."""
    seen = target.take(samples)
    repeats = len(samples) / len(np.unique(samples))
    centre = scores.mean(axis=1, keepdims=True)
    spread = float((scores - centre).std()) or 1.0
    standardised = (scores - centre) / spread
    constants = per_score(np.ones((1, len(samples))), target.n_scores)
    ridge = repeats * seen.counts.mean() * np.array([_SLOPE_RIDGE] + [_INTERCEPT_RIDGE] * len(constants))
    null = seen.null_predictor()
    slope, *intercepts = fit_linear(seen, np.vstack([standardised[None], constants]), ridge, null).coefficients
    if slope < _LEAST_SLOPE:  # no signal: predict as without features, and let the scores only order the samples
        slope = _LEAST_SLOPE
        intercepts = [0.0] * len(constants)
    per_unit = float(rounded(slope / spread))
    return Calibration(per_unit, rounded((null - per_unit * centre)[:, 0] + intercepts, like=slope))
