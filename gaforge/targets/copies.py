"""Columns that give an outcome away."""

import numpy as np

from gaforge.arrays import Array

_FEWEST_BINNED = 30
_MOST_BINS = 10

_FEWEST_ROWS = 8
_FIRST_ROWS = 48
_MANY_RANKS = 30


def class_copies(X: Array, y: Array) -> list[int]:
    """The columns that have one value for each class, and another for each other class."""
    known = np.flatnonzero(~np.isnan(y))
    classes, firsts, codes = np.unique(y[known], return_index=True, return_inverse=True)
    if len(known) < max(_FEWEST_ROWS, 2 * len(classes)):
        return []
    first = X[known[:_FIRST_ROWS]]
    model = X[known[firsts[codes[:_FIRST_ROWS]]]]
    differing = (first < model) | (first > model)
    telling = ~(X[known[firsts[0]]] == X[known[firsts[-1]]])
    return [column for column in np.flatnonzero(~differing.any(axis=0) & telling).tolist() if recodes(X[:, column], y)]


def recodes(values: Array, y: Array, finer: bool = False) -> bool:
    """Whether values and classes pair off. With `finer`, a class may have a few values, as a disease has stages."""
    both = ~np.isnan(values) & ~np.isnan(y)
    if both.sum() < max(_FEWEST_ROWS, np.count_nonzero(~np.isnan(y)) / 2):
        return False
    levels, codes = np.unique(values[both], return_inverse=True)
    classes, class_codes = np.unique(y[both], return_inverse=True)
    pairs = len(np.unique(codes * len(classes) + class_codes))
    if len(classes) < 2 or pairs > len(levels):
        return False
    if len(levels) == len(classes):
        return bool(both.sum() >= 2 * len(levels))
    commonest = np.bincount(class_codes).max() / both.sum()
    by_chance = commonest ** (both.sum() - len(levels))
    return bool(finer and len(levels) <= 4 * len(classes) and by_chance < 1e-6)


def number_copies(X: Array, y: Array) -> list[int]:
    """The columns that are a continuous target in other units, or that rank many values exactly as it does."""
    known = np.flatnonzero(~np.isnan(y))
    if len(known) < _FEWEST_ROWS or len(np.unique(y[known])) < 3:
        return []
    first = known[np.unique(y[known[:1000]], return_index=True)[1]]
    first = first[:: 1 + len(first) // 12]
    steps = np.diff(X[first], axis=0)
    monotone = ~(steps < 0).any(axis=0) ^ ~(steps > 0).any(axis=0)
    return [
        column
        for column in np.flatnonzero(monotone).tolist()
        if _converts(X[known, column], y[known]) or bins(X[known, column], y[known])
    ]


def bins(values: Array, y: Array) -> bool:
    """Whether a few values cut a continuous target at thresholds, as `low` cuts a birth weight.

    A strong predictor also separates the targets, but leaves a gap between them. A threshold falls where they are dense.
    """
    order = np.argsort(y, kind="stable")[: np.count_nonzero(~np.isnan(y))]
    order = order[~np.isnan(values[order])]
    cuts = np.flatnonzero(np.diff(values[order]))
    are_in_blocks = len(cuts) == len(np.unique(values[order])) - 1
    if len(order) < _FEWEST_BINNED or not are_in_blocks or not 0 < len(cuts) < _MOST_BINS:
        return False
    if cuts[0] < 4 or cuts[-1] > len(order) - 6:
        return False
    ordered = y[order]
    usual = np.sort(ordered[7:] - ordered[:-7])[(len(ordered) - 7) // 2]
    return bool(
        (ordered[cuts + 1] > ordered[cuts]).all() and np.mean(ordered[cuts + 4] - ordered[cuts - 3]) <= 2 * usual
    )


def _converts(values: Array, y: Array) -> bool:
    filled = ~np.isnan(values)
    values = values[filled]
    y = y[filled]
    if len(np.unique(values)) < _FEWEST_ROWS:
        return False
    ranks, target_ranks = (np.unique(part, return_inverse=True)[1] for part in (values, y))
    if ranks.max() >= _MANY_RANKS and ((ranks == target_ranks).all() or (ranks + target_ranks == ranks.max()).all()):
        return True
    with np.errstate(all="ignore"):
        pairs = ((values, y), (np.log(values), y), (values, np.log(y)), (np.log1p(values), y), (values, np.log1p(y)))
        return any(abs(np.corrcoef(first, second)[0, 1]) > 1 - 2e-7 for first, second in pairs)
