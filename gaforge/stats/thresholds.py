"""Thresholds that a user asks for."""

import numpy as np

from gaforge.arrays import Array


def for_recall(scores: Array, recall: float, weights: Array | None = None) -> float:
    """The highest one that at least that share of these scores reach."""
    order = np.argsort(scores, kind="stable")
    reached = np.cumsum(np.ones(len(scores)) if weights is None else weights[order])
    missed = np.searchsorted(reached, reached[-1] * (1 - recall) + 1e-9, side="right")
    return float(scores[order[min(missed, len(scores) - 1)]])


def for_cost(cost: float) -> float:
    """The probability from which a false alarm is cheaper than a miss that costs so many of them."""
    return 1 / (1 + cost)
