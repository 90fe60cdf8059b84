"""How well scores agree with outcomes. A weight of 2 counts a sample twice."""

import math

import numpy as np

from gaforge.arrays import Array

ROC_GRID = np.linspace(0, 1, 201)


def ratio(part: float, whole: float, otherwise: float = math.nan) -> float:
    return float(part / whole) if whole else otherwise


def auc(positive: Array, score: Array, weights: Array | float = 1.0) -> float:
    return counted_auc(score, positive * weights, ~positive * weights)


def counted_auc(score: Array, positives: Array, negatives: Array) -> float:
    """Mann-Whitney, from how many of each class have each score. Ties count a half. NaN when a class is absent."""
    level = np.unique(score, return_inverse=True)[1]
    positives = np.bincount(level, positives)
    negatives = np.bincount(level, negatives)
    return ratio(positives @ (negatives.cumsum() - negatives / 2), positives.sum() * negatives.sum())


def roc_curve(positive: Array, score: Array, weights: Array | float = 1.0) -> Array:
    """The sensitivity at each share of false alarms in ROC_GRID. Both classes must be there."""
    level = np.unique(-score, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(level, side * weights).cumsum()) for side in (~positive, positive))
    return np.interp(ROC_GRID, false / false[-1], true / true[-1])


def average_precision(positive: Array, score: Array, weights: Array) -> float:
    level = np.unique(-score, return_inverse=True)[1]
    hits = np.bincount(level, positive * weights)
    called = np.bincount(level, weights).cumsum()
    return ratio((hits * hits.cumsum() / called).sum(), hits.sum())


def correlations(rows: Array, target: Array, weights: Array | None = None) -> Array:
    """Pearson's, of each row; 0 if either side is constant. Plain sums, so that no value depends on its batch."""
    if np.ptp(target) == 0:
        return np.zeros(len(rows))
    rows = rows - rows[:, :1]
    rows -= np.average(rows, axis=1, weights=weights, keepdims=True)
    target = target - np.average(target, weights=weights)
    if weights is not None:
        rows *= np.sqrt(weights)
        target *= np.sqrt(weights)
    length = np.sqrt(np.einsum("rs,rs->r", rows, rows)) * np.linalg.norm(target)
    return np.clip(np.einsum("rs,s->r", rows, target) / np.where(length > 0, length, 1), -1, 1)


def correlation(first: Array, second: Array, weights: Array | None = None) -> float:
    return float(correlations(first[None].astype(float), second, weights)[0])
