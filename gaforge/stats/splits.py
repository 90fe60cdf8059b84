"""Seeded splits of samples. `strata` gives each sample a number; samples that share one are spread evenly."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array


def _shuffled_by_stratum(strata: Array, rng: Generator) -> Array:
    order = rng.permutation(len(strata))
    return order[np.argsort(strata[order], kind="stable")]


def stratified_share(strata: Array, share: float, rng: Generator, at_least: int = 0) -> Array:
    """A mask of `share` of each stratum, rounded."""
    order = _shuffled_by_stratum(strata, rng)
    _, starts, counts = np.unique(strata[order], return_index=True, return_counts=True)
    wanted = np.maximum(np.floor(counts * share + 0.5), at_least)
    chosen = np.empty(len(strata), dtype=bool)
    chosen[order] = np.arange(len(strata)) - np.repeat(starts, counts) < np.repeat(wanted, counts)
    return chosen


def stratified_folds(strata: Array, folds: int, rng: Generator) -> Array:
    """Each sample's fold. Dealing straight through the strata spreads their remainders."""
    assigned = np.empty(len(strata), dtype=np.int64)
    assigned[_shuffled_by_stratum(strata, rng)] = np.arange(len(strata)) % folds
    return assigned
