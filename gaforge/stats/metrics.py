"""Performance of predictions against known targets."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns

Metrics = dict[str, float]


@dataclass
class Prediction:
    score: Array
    """With two classes, higher means positive. With more, the chosen class's probability."""
    value: Array
    """The class's position, or the predicted number. NaN is a rejected sample."""
    probabilities: Array | None = None
    may_reject: bool = False
    extra: Columns = field(default_factory=dict)
    judged_by: str | None = None
    """The metric to lead with, if not the usual one."""

    def take(self, rows: Array) -> "Prediction":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Prediction(self.score[rows], self.value[rows], probabilities, self.may_reject, judged_by=self.judged_by)


def midranks(values: Array) -> Array:
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[groups]


def auc(positive: Array, score: Array) -> float:
    """Mann-Whitney: ties count a half. NaN when a class is absent."""
    n1 = int(positive.sum())
    return _ratio(midranks(score)[positive].sum() - n1 * (n1 + 1) / 2, n1 * (len(positive) - n1))


def average_precision(positive: Array, score: Array) -> float:
    _, groups, counts = np.unique(-score, return_inverse=True, return_counts=True)
    hits = np.bincount(groups, positive)
    return _ratio((hits * hits.cumsum() / counts.cumsum()).sum(), positive.sum())


def correlation(first: Array, second: Array) -> float:
    """0 when either is constant."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return _ratio(first @ second, math.sqrt(first @ first) * math.sqrt(second @ second), 0.0)


def measure(y: Array, prediction: Prediction, n_classes: int | None) -> Metrics:
    """Every metric that fits the target and is defined on these samples. Unknown targets are left out."""
    known = np.flatnonzero(~np.isnan(y))
    if not len(known):
        return {}
    y, prediction = y[known], prediction.take(known)
    if n_classes is None:
        found = _regression(y, prediction.value)
    else:
        found = _two_classes(y == 1, prediction) if n_classes == 2 else _many_classes(y, prediction, n_classes)
    names = sorted(found, key=lambda name: name != prediction.judged_by)
    return {name: float(found[name]) for name in names if math.isfinite(found[name])}


def confusion(y: Array, predicted: Array, n_classes: int) -> Array:
    """Counts by true class (rows) and predicted class, without the rejected."""
    kept = ~np.isnan(predicted)
    cells = (y[kept] * n_classes + predicted[kept]).astype(np.int64)
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def _ratio(part: float, whole: float, otherwise: float = math.nan) -> float:
    return float(part / whole) if whole else otherwise


def _two_classes(positive: Array, prediction: Prediction) -> Metrics:
    tn, fp, fn, tp = confusion(positive, prediction.value, 2).ravel().tolist()
    sensitivity, specificity = _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    found = {
        "auc": auc(positive, prediction.score),
        "accuracy": _ratio(tp + tn, tp + tn + fp + fn),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "ppv": _ratio(tp, tp + fp),
        "npv": _ratio(tn, tn + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
        "mcc": _ratio(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)), 0.0),
        "g_mean": math.sqrt(sensitivity * specificity),
        "average_precision": average_precision(positive, prediction.score),
    }
    if positive.all() or not positive.any():  # the others would be perfect, or zero, whatever the model does
        found = {name: found[name] for name in ("accuracy", "sensitivity", "specificity")}
    if prediction.probabilities is not None:
        found["brier"] = float(np.mean((prediction.probabilities[:, 1] - positive) ** 2))
    if prediction.may_reject:
        found["coverage"] = (tp + tn + fp + fn) / len(positive)
    return found


def _many_classes(y: Array, prediction: Prediction, n_classes: int) -> Metrics:
    counts = confusion(y, prediction.value, n_classes)
    hits, actual, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    present = np.flatnonzero(actual)
    found = {
        "accuracy": hits.sum() / len(y),
        "balanced_accuracy": np.mean(hits[present] / actual[present]),
        "f1": np.mean(2 * hits[present] / (actual + called)[present]),
    }
    if prediction.probabilities is not None:
        found["auc"] = np.mean([auc(y == code, prediction.probabilities[:, code]) for code in present])
    return found


def _regression(y: Array, predicted: Array) -> Metrics:
    errors = y - predicted
    found = {"rmse": math.sqrt(np.mean(errors**2)), "mae": float(np.mean(np.abs(errors)))}
    if np.ptp(y) == 0:
        return found
    return {
        "r2": 1 - _ratio(np.mean(errors**2), y.var()),
        "pearson": correlation(y, predicted),
        "spearman": correlation(midranks(y), midranks(predicted)),
    } | found


def mean_metrics(measured: list[Metrics]) -> Metrics:
    """Each metric's mean over the sets of samples that define it, unless those are under half of the sets.

    Sensitivity and specificity each need one class only, so they serve even when every set has one class.
    """
    measured = [metrics for metrics in measured if metrics]
    names = dict.fromkeys(name for metrics in sorted(measured, key=len, reverse=True) for name in metrics)
    values = {name: [metrics[name] for metrics in measured if name in metrics] for name in names}
    rates = ("sensitivity", "specificity")
    means = {
        name: float(np.mean(found))
        for name, found in values.items()
        if 2 * len(found) >= len(measured) or name in rates
    }
    if "balanced_accuracy" in means or not means.keys() >= set(rates):
        return means
    return {"balanced_accuracy": (means["sensitivity"] + means["specificity"]) / 2} | means


def softmax(logits: Array) -> Array:
    """Along the last axis."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def from_probabilities(probabilities: Array) -> Prediction:
    score = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities.max(axis=1)
    return Prediction(score, probabilities.argmax(axis=1).astype(float), probabilities)


def from_estimator(fitted: Any, X: Array, n_classes: int | None) -> Prediction:
    """The prediction of a scikit-learn estimator that was fitted on class positions or numbers."""
    if n_classes and hasattr(fitted, "predict_proba"):
        probabilities = np.zeros((len(X), n_classes))
        probabilities[:, fitted.classes_] = fitted.predict_proba(X)
        return from_probabilities(probabilities)
    value = np.asarray(fitted.predict(X), dtype=float)
    return Prediction(
        fitted.decision_function(X) if n_classes == 2 and hasattr(fitted, "decision_function") else value, value
    )
