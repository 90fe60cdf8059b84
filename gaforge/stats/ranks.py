"""Mid-ranks, and Harrell's concordance. A weight of 2 counts a sample twice."""

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel


def midranks(values: Array, weights: Array | None = None) -> Array:
    """Along the last axis, from 1. Equal values share their mean rank."""
    rows = np.array(values, dtype=float, copy=None, order="C").reshape(-1, values.shape[-1])
    weights = np.ones(rows.shape[1]) if weights is None else weights
    return _midranks(rows, np.argsort(rows, axis=1), weights).reshape(values.shape)


@kernel
def _midranks(rows: Array, order: Array, weights: Array) -> Array:
    count, n = rows.shape
    ranks = np.empty((count, n))
    for row in range(count):
        start = 0
        below = reached = 0.0
        for end in range(1, n + 1):
            reached += weights[order[row, end - 1]]
            if end == n or rows[row, order[row, end]] != rows[row, order[row, start]]:
                for place in range(start, end):
                    ranks[row, order[row, place]] = (below + reached + 1) / 2
                start = end
                below = reached
    return ranks


def concordance(risks: Array, times: Array, events: Array, weights: Array) -> Array:
    """For each row of risks, the share of comparable pairs in which the earlier event has the higher risk.

    A sample that is censored at the time of an event outlived it. Equal risks count a half. NaN without such a pair.
    """
    latest_first = np.lexsort((events, -times))
    levels = (2 * midranks(risks[:, latest_first])).astype(np.int64)
    return _concordance(levels, times[latest_first], events[latest_first] == 1, weights[latest_first])


@helper
def _weight_up_to(tree: Array, level: int) -> float:
    total = 0.0
    while level > 0:
        total += tree[level]
        level -= level & -level
    return total


@kernel
def _concordance(levels: Array, times: Array, events: Array, weights: Array) -> Array:
    """A Fenwick tree over the levels of risk holds the samples that outlived the current one."""
    count, n = levels.shape
    found = np.empty(count)
    for row in range(count):
        tree = np.zeros(2 * n + 1)
        entered = 0
        outliving = pairs = agreeing = 0.0
        for sample in range(n):
            if not events[sample]:
                continue
            while times[entered] > times[sample] or not events[entered]:
                level = levels[row, entered]
                while level < len(tree):
                    tree[level] += weights[entered]
                    level += level & -level
                outliving += weights[entered]
                entered += 1
            lower = _weight_up_to(tree, levels[row, sample] - 1)
            not_higher = _weight_up_to(tree, levels[row, sample])
            agreeing += weights[sample] * (lower + not_higher) / 2
            pairs += weights[sample] * outliving
        found[row] = agreeing / pairs if pairs else np.nan
    return found
