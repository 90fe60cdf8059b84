"""How well rows of scores separate two classes: AUC and thresholds.

Columns are ordered by class: the first `n0` samples are the negatives.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel

_RATES, _MCC, _F1, _PPV, _NPV, _G_MEAN = range(6)
MOST_COUNTED_PAIRS = 20_000
"""Up to here `paired_auc` is the quicker."""
_MODELS_A_BLOCK = 64
_NEGATIVES_A_PASS = 8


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


@helper
def _count_halves(negatives: Array, positives: Array, halves: Array) -> None:
    """Both are samples x models, flat. A pair in the right order adds 2 to its model's count, and a tie 1."""
    block = np.uint64(_MODELS_A_BLOCK)
    for positive in range(np.uint64(len(positives)) // block):
        for lane in range(block):
            score = positives[positive * block + lane]
            total = halves[lane]
            for step in range(np.uint64(_NEGATIVES_A_PASS)):
                negative = negatives[step * block + lane]
                total = np.int32(total + np.int32(negative < score) + np.int32(negative <= score))
            halves[lane] = total


@kernel
def paired_auc(scores: Array, n0: int) -> Array:
    """By comparing every pair, which for few samples is quicker than sorting. It vectorises over the models."""
    count, n = scores.shape
    auc = np.empty(count)
    positives = np.empty((n - n0, _MODELS_A_BLOCK), scores.dtype)
    # NaN compares as neither less nor equal, so it fills up the negatives to whole passes.
    negatives = np.full((-(-n0 // _NEGATIVES_A_PASS) * _NEGATIVES_A_PASS, _MODELS_A_BLOCK), np.nan, scores.dtype)
    halves = np.empty(_MODELS_A_BLOCK, np.int32)
    for start in range(0, count, _MODELS_A_BLOCK):
        for lane in range(_MODELS_A_BLOCK):
            row = scores[min(start + lane, count - 1)]
            for sample in range(n0):
                negatives[sample, lane] = row[sample]
            for sample in range(np.uint64(len(positives))):
                positives[sample, lane] = row[np.uint64(n0) + sample]
        halves[:] = 0
        for first in range(0, len(negatives), _NEGATIVES_A_PASS):
            _count_halves(negatives[first : first + _NEGATIVES_A_PASS].ravel(), positives.ravel(), halves)
        for lane in range(min(_MODELS_A_BLOCK, count - start)):
            auc[start + lane] = halves[lane] / (2 * n0 * (n - n0))
    return auc


_Merge = tuple[np.uint64, np.uint64, np.uint64]
"""The next negative, the next positive, and the pairs counted so far."""


@helper
def _merge_step(cells: Array, merge: _Merge, count_ties: bool) -> _Merge:
    i, j, pairs = merge
    one = np.uint64(1)
    lower = np.uint64(cells[i] <= cells[j] if count_ties else cells[i] < cells[j])
    return i + lower, j + one - lower, pairs + (i & (lower - one))


@helper
def _steps_left(merge: _Merge, start: np.uint64, n0: np.uint64, n: np.uint64) -> np.uint64:
    """How many steps are sure to stay inside the row."""
    return min(start + n0 - merge[0], start + n - merge[1])


@helper
def _finish(cells: Array, merge: _Merge, count_ties: bool, start: np.uint64, n0: np.uint64, n: np.uint64) -> np.uint64:
    while (merge[0] < start + n0) & (merge[1] < start + n):
        merge = _merge_step(cells, merge, count_ties)
    return merge[2] + merge[0] * (start + n - merge[1]) - start * (n - n0)


@kernel
def sorted_auc(scores: Array, negatives: int) -> Array:
    """One merge counts the negatives below each positive, and another those not above it.

    Each step of a merge waits for the one before, so the four merges of two models run side by side.
    """
    count = len(scores)
    cells = scores.reshape(-1)
    n0 = np.uint64(negatives)
    n = np.uint64(scores.shape[1])
    zero = np.uint64(0)
    auc = np.empty(count)
    for model in range(0, count, 2):
        other = min(model + 1, count - 1)
        first = np.uint64(model) * n
        second = np.uint64(other) * n
        a = b = (first, first + n0, zero)
        c = d = (second, second + n0, zero)
        steps = min(n0, n - n0)
        while steps:
            for _ in range(steps):
                a = _merge_step(cells, a, False)
                b = _merge_step(cells, b, True)
                c = _merge_step(cells, c, False)
                d = _merge_step(cells, d, True)
            steps = min(_steps_left(a, first, n0, n), _steps_left(b, first, n0, n))
            steps = min(steps, _steps_left(c, second, n0, n), _steps_left(d, second, n0, n))
        pairs = 2.0 * n0 * (n - n0)
        auc[model] = (_finish(cells, a, False, first, n0, n) + _finish(cells, b, True, first, n0, n)) / pairs
        auc[other] = (_finish(cells, c, False, second, n0, n) + _finish(cells, d, True, second, n0, n)) / pairs
    return auc


@helper
def _objective(goal: Objective, tp: float, fp: float, n0: float, n1: float) -> float:
    """Each is one division of whole numbers, so that equal values tie exactly."""
    tn = n0 - fp
    fn = n1 - tp
    if goal.code == _RATES:
        weights = goal.sensitivity_weight + goal.specificity_weight
        return (goal.sensitivity_weight * (tp * n0) + goal.specificity_weight * (tn * n1)) / (weights * n0 * n1)
    if goal.code == _G_MEAN:
        return math.sqrt(tp * tn / (n0 * n1))
    if goal.code == _MCC:
        agreement = tp * tn - fp * fn
        margins = (tp + fp) * (tn + fn) * n0 * n1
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
    thresholds = np.empty(count)
    best = np.full(count, -np.inf)
    for model in range(count):
        row = scores[model]
        i = 0
        j = n0
        while True:
            done = i == n0 and j == n
            if done:
                candidate = _beyond(max(row[n0 - 1], row[n - 1]))
            else:
                candidate = row[i] if j == n or (i < n0 and row[i] < row[j]) else row[j]
            value = _objective(goal, float(n - j), float(n0 - i), float(n0), float(n - n0))
            if value > best[model]:
                thresholds[model] = candidate
                best[model] = value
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
        i = 0
        j = n0
        while i < n0 or j < n:
            value = row[i] if j == n or (i < n0 and row[i] < row[j]) else row[j]
            before = i + j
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
            tp = tp + called * (sample >= n0)
            fp = fp + called * (sample < n0)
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
        size0 = size0 + counts[sample, 0] * (sample < n0)
        size1 = size1 + counts[sample, 0] * (sample >= n0)
    thresholds = np.empty((count, resamples))
    tp = np.empty(resamples)
    fp = np.empty(resamples)
    called = np.empty(resamples)
    best = np.empty(resamples)
    for model in range(count):
        chosen = thresholds[model]
        nobody = _objective(goal, 0.0, 0.0, size0, size1)
        for draw in range(resamples):
            tp[draw] = fp[draw] = called[draw] = 0.0
            best[draw], chosen[draw] = nobody, _beyond(scores[model, order[model, n - 1]])
        for place in range(n - 1, -1, -1):
            sample = order[model, place]
            candidate = scores[model, sample]
            tally = fp if sample < n0 else tp
            drawn = counts[sample]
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
        value = _objective(goal, tp[draw], fp[draw], n0, n1)
        total = tp[draw] + fp[draw]
        better = (value >= best[draw]) & (total > called[draw])
        best[draw] = value if better else best[draw]
        chosen[draw] = candidate if better else chosen[draw]
        called[draw] = total
