"""The interval of a threshold, inside which a model gives no class."""

import math

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.stats.separation import Objective, resampled_thresholds
from gaforge.targets.measures.base import Judging

MAX_DRAWS = 200_000_000
_CHUNK_CELLS = 2**19


def draw_resamples(n0: int, n1: int, settings: Judging, rng: Generator) -> Array:
    """Samples x resamples: how often each sample is drawn, class by class."""
    resamples = settings.threshold_ci_n_bootstrap
    share = settings.threshold_ci_frac_bootstrap
    if (n0 + n1) * resamples > MAX_DRAWS:
        raise InputError(
            f"{resamples:,} resamples of {n0 + n1:,} samples are past the limit of {MAX_DRAWS:,} draws. "
            "Lower general.threshold_ci_n_bootstrap."
        )
    counts = np.empty((n0 + n1, resamples), np.uint8)
    for part, size in ((counts[:n0], n0), (counts[n0:], n1)):
        for draw in range(resamples):
            rows = rng.integers(size, size=size) if share == 1 else rng.permutation(size)[: math.ceil(share * size)]
            part[:, draw] = np.bincount(rows, minlength=size)
    return counts


def interval(scores: Array, n0: int, threshold: Array, counts: Array, goal: Objective, alpha: float) -> Array:
    """Lower and upper bounds for each model: percentiles of a bootstrap, or the rescaled ones of a subsample."""
    n, resamples = counts.shape
    ends = sorted([math.ceil(alpha / 2 * (resamples - 1)), math.floor((1 - alpha / 2) * (resamples - 1))])
    step = max(1, _CHUNK_CELLS // resamples)
    bounds = []
    for start in range(0, len(scores), step):
        part = scores[start : start + step]
        found = resampled_thresholds(part, np.argsort(part, axis=1), n0, counts, goal)
        found.sort(axis=1)
        bounds.append(found[:, ends])
    percentiles = np.concatenate(bounds).T
    drawn = int(counts[:, 0].sum())
    return percentiles if drawn == n else threshold - math.sqrt(drawn / n) * (percentiles[::-1] - threshold)
