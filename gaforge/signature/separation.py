"""How well rows of scores separate two classes: AUC and thresholds.

Columns are ordered by class: the first `n0` samples are the negatives.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel

_RATES, _MCC, _F1, _PPV, _NPV, _G_MEAN = range(6)


class Objective(NamedTuple):
    """What a threshold maximises."""

    code: int
    sensitivity_weight: float = 1.0
    specificity_weight: float = 1.0

    @classmethod
    def of(cls, fit: str, fr_penalty: float = 0.0) -> "Objective":
        if fit == "sensitivity":
            return cls(_RATES, 1.0, fr_penalty)
        if fit == "specificity":
            return cls(_RATES, fr_penalty, 1.0)
        return cls({"auc": _RATES, "mcc": _MCC, "f1_score": _F1, "ppv": _PPV, "npv": _NPV, "g_mean": _G_MEAN}[fit])


def sort_classes(scores: Array, n0: int) -> Array:
    """In place. NumPy's vectorised sort is several times faster than any inside a kernel."""
    scores[:, :n0].sort(axis=1)
    scores[:, n0:].sort(axis=1)
    return scores


@kernel
def sorted_auc(scores: Array, n0: int) -> Array:
    """Two merges side by side: one counts the negatives below each positive, the other those not above it."""
    count, n = scores.shape
    auc = np.empty(count)
    one, first, last = np.uint64(1), np.uint64(n0), np.uint64(n)
    for model in range(count):
        row = scores[model]
        i, j, p, q, pairs = np.uint64(0), first, np.uint64(0), first, np.uint64(0)
        while (i < first) & (j < last) & (p < first) & (q < last):
            below, within = np.uint64(row[i] < row[j]), np.uint64(row[p] <= row[q])
            pairs += (i & (below - one)) + (p & (within - one))
            i, j, p, q = i + below, j + one - below, p + within, q + one - within
        for positive in range(j, last):
            while i < first and row[i] < row[positive]:
                i += one
            pairs += i
        for positive in range(q, last):
            while p < first and row[p] <= row[positive]:
                p += one
            pairs += p
        auc[model] = pairs / (2.0 * n0 * (n - n0))
    return auc


@helper
def _objective(goal: Objective, tp: float, fp: float, n0: float, n1: float) -> float:
    """Each is one division of whole numbers, so that equal values tie exactly."""
    tn, fn = n0 - fp, n1 - tp
    if goal.code == _RATES:
        weights = goal.sensitivity_weight + goal.specificity_weight
        return (goal.sensitivity_weight * (tp * n0) + goal.specificity_weight * (tn * n1)) / (weights * n0 * n1)
    if goal.code == _G_MEAN:
        return math.sqrt(tp * tn / (n0 * n1))
    if goal.code == _MCC:
        agreement, margins = tp * tn - fp * fn, (tp + fp) * (tn + fn) * n0 * n1
        return math.copysign(math.sqrt(agreement * agreement / margins), agreement) if margins else 0.0
    part, whole = (
        (2 * tp, 2 * tp + fp + fn) if goal.code == _F1 else (tp, tp + fp) if goal.code == _PPV else (tn, tn + fn)
    )
    return part / whole if whole else 0.0


@helper
def _beyond(largest: float) -> float:
    return largest + max(1.0, abs(largest) * 1e-15)


@kernel
def sorted_thresholds(scores: Array, n0: int, goal: Objective) -> tuple[Array, Array]:
    """The lowest observed score, or the largest + 1, that maximises the objective; and that maximum."""
    count, n = scores.shape
    thresholds, best = np.empty(count), np.full(count, -np.inf)
    for model in range(count):
        row = scores[model]
        i, j = 0, n0
        while True:
            done = i == n0 and j == n
            if done:
                candidate = _beyond(max(row[n0 - 1], row[n - 1]))
            else:
                candidate = row[i] if j == n or (i < n0 and row[i] < row[j]) else row[j]
            value = _objective(goal, float(n - j), float(n0 - i), float(n0), float(n - n0))
            if value > best[model]:
                thresholds[model], best[model] = candidate, value
            if done:
                break
            while i < n0 and not row[i] > candidate:
                i += 1
            while j < n and not row[j] > candidate:
                j += 1
    return thresholds, best


@kernel
def sorted_ties(scores: Array, n0: int) -> Array:
    """Σ (t³ − t) over the groups of t equal scores."""
    count, n = scores.shape
    ties = np.zeros(count)
    for model in range(count):
        row = scores[model]
        i, j = 0, n0
        while i < n0 or j < n:
            value, before = row[i] if j == n or (i < n0 and row[i] < row[j]) else row[j], i + j
            while i < n0 and not row[i] > value:
                i += 1
            while j < n and not row[j] > value:
                j += 1
            ties[model] += float(i + j - before) ** 3 - (i + j - before)
    return ties


@kernel
def objective_at(scores: Array, n0: int, thresholds: Array, goal: Objective) -> Array:
    count, n = scores.shape
    values = np.empty(count)
    for model in range(count):
        tp = fp = 0.0
        for sample in range(n):
            called = scores[model, sample] >= thresholds[model]
            tp, fp = tp + called * (sample >= n0), fp + called * (sample < n0)
        values[model] = _objective(goal, tp, fp, float(n0), float(n - n0))
    return values


@kernel
def resampled_thresholds(scores: Array, order: Array, n0: int, counts: Array, goal: Objective) -> Array:
    """Models x resamples: the best threshold of each, from one sort per model.

    `counts` is samples x resamples. Going down the scores, all resamples advance together, which vectorises.
    """
    count, n = scores.shape
    resamples = counts.shape[1]
    size0 = size1 = 0.0
    for sample in range(n):
        size0, size1 = size0 + counts[sample, 0] * (sample < n0), size1 + counts[sample, 0] * (sample >= n0)
    thresholds = np.empty((count, resamples))
    tp, fp, called, best = np.empty(resamples), np.empty(resamples), np.empty(resamples), np.empty(resamples)
    for model in range(count):
        chosen = thresholds[model]
        nobody = _objective(goal, 0.0, 0.0, size0, size1)
        for draw in range(resamples):
            tp[draw] = fp[draw] = called[draw] = 0.0
            best[draw], chosen[draw] = nobody, _beyond(scores[model, order[model, n - 1]])
        for place in range(n - 1, -1, -1):
            sample = order[model, place]
            candidate, tally, drawn = scores[model, sample], fp if sample < n0 else tp, counts[sample]
            for draw in range(resamples):
                tally[draw] += drawn[draw]
            if place and scores[model, order[model, place - 1]] == candidate:
                continue
            if goal.code == _RATES:
                rates_only = Objective(_RATES, goal.sensitivity_weight, goal.specificity_weight)
                _offer(rates_only, candidate, (tp, fp, called, best, chosen), size0, size1)
            else:
                _offer(goal, candidate, (tp, fp, called, best, chosen), size0, size1)
    return thresholds


@helper
def _offer(goal: Objective, candidate: float, state: tuple[Array, ...], n0: float, n1: float) -> None:
    """Inlined with a constant objective, the loop has no branch left."""
    tp, fp, called, best, chosen = state
    for draw in range(len(tp)):
        value, total = _objective(goal, tp[draw], fp[draw], n0, n1), tp[draw] + fp[draw]
        better = (value >= best[draw]) & (total > called[draw])
        best[draw] = value if better else best[draw]
        chosen[draw] = candidate if better else chosen[draw]
        called[draw] = total
