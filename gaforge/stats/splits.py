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


def consecutive_folds(count: int, folds: int) -> Array:
    """Unshuffled; the first folds take the remainder."""
    return np.repeat(np.arange(folds), count // folds + (np.arange(folds) < count % folds))


def grouped_parts(strata: Array, groups: Array, shares: Array, rng: Generator) -> Array:
    """Each sample's part, with every group whole and each stratum divided as nearly by `shares` as that allows."""
    strata, groups = (np.unique(codes, return_inverse=True)[1] for codes in (strata, groups))
    makeup = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(makeup, (groups, strata), 1)
    order = rng.permutation(len(makeup))
    # Large groups go first; sizes within a factor of two count as equal, so that repeats differ.
    order = order[np.argsort(-np.floor(np.log2(makeup.sum(axis=1)[order])), kind="stable")]
    makeup /= makeup.sum(axis=0)
    filled = np.zeros((len(shares), makeup.shape[1]))
    part_of = np.empty(len(makeup), np.int64)
    for group in order:
        crowding = (filled + makeup[group] / 2) @ makeup[group] / shares
        part_of[group] = np.lexsort((filled.sum(axis=1), crowding))[0]
        filled[part_of[group]] += makeup[group]
    return part_of[groups]


def make_folds(strata: Array, groups: Array | None, folds: int, rng: Generator) -> Array:
    if groups is None:
        return stratified_folds(strata, folds, rng)
    return grouped_parts(strata, groups, np.full(folds, 1 / folds), rng)


def most_folds(strata: Array, groups: Array | None) -> int:
    """How many folds can each hold every stratum."""
    units = np.arange(len(strata)) if groups is None else groups
    return min(len(np.unique(units[strata == stratum])) for stratum in np.unique(strata))
