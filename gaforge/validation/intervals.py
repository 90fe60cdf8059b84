"""95% confidence intervals of held-out metrics."""

import math

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.stats.fbm import lower_bound
from gaforge.stats.metrics import Metrics, Prediction, mean_metrics, measure

Intervals = dict[str, tuple[float, float]]
_Z = 1.959963984540054
_RESAMPLES = 400
_RANGES = {"r2": (-math.inf, 1.0), "rmse": (0.0, math.inf), "mae": (0.0, math.inf)} | dict.fromkeys(
    ("mcc", "pearson", "spearman"), (-1.0, 1.0)
)


def of_test_set(y: Array, prediction: Prediction, metrics: Metrics, n_classes: int | None, rng: Generator) -> Intervals:
    known = np.flatnonzero(~np.isnan(y))
    if n_classes:
        return _score_intervals(metrics, np.bincount(y[known].astype(np.int64), minlength=n_classes))
    draws = (rng.choice(known, len(known)) for _ in range(_RESAMPLES))
    measured = [measure(y[rows], prediction.take(rows), None) for rows in draws]
    found = {name: [draw[name] for draw in measured if name in draw] for name in metrics}
    return {name: tuple(np.percentile(values, [2.5, 97.5]).tolist()) for name, values in found.items() if values}


def of_folds(measured: list[Metrics], n_folds: int, class_sizes: Array | None) -> Intervals:
    """Student's t with Nadeau and Bengio's correction, since folds share most of their training samples.

    Folds can agree by luck, or all be perfect. So no interval is narrower than one test set of all samples would give.
    """
    from scipy.special import stdtrit

    means = mean_metrics(measured)
    found = {} if class_sizes is None else _score_intervals(means, class_sizes)
    if class_sizes is not None and "auc" in found:
        found |= _score_intervals(
            {"auc": means["auc"]}, class_sizes * np.mean(["auc" in metrics for metrics in measured])
        )
    for name, mean in means.items():
        values = [metrics[name] for metrics in measured if name in metrics]
        if name == "balanced_accuracy" and 2 * len(values) < len(measured):
            continue  # it came from the two rates
        if len(values) > 1:
            error = math.sqrt(np.var(values, ddof=1) * (1 / len(values) + 1 / (n_folds - 1)))
            margin, (least, most) = stdtrit(len(values) - 1, 0.975) * error, _RANGES.get(name, (0.0, 1.0))
            low, high = found.get(name, (mean, mean))
            found[name] = (max(least, min(low, mean - margin)), min(most, max(high, mean + margin)))
    return found


def _score_intervals(metrics: Metrics, class_sizes: Array) -> Intervals:
    """Wilson's for rates, and its like for the AUC. Both stay wide when no sample is wrong."""
    sizes = class_sizes[class_sizes > 0] * metrics.get("coverage", 1.0)
    counts = {"accuracy": sizes.sum(), "balanced_accuracy": len(sizes) ** 2 / (1 / sizes).sum()} if sizes.all() else {}
    if counts and len(class_sizes) == len(sizes) == 2:
        counts |= {"specificity": sizes[0], "sensitivity": sizes[1]}
    found = {
        name: (lower_bound(metrics[name], n, 0.05, "wilson"), 1 - lower_bound(1 - metrics[name], n, 0.05, "wilson"))
        for name, n in counts.items()
        if name in metrics
    }
    if "auc" in metrics and len(class_sizes) == 2:
        # Every θ within z standard errors of the estimate, with Hanley and McNeil's variance at θ, made symmetric.
        theta = np.linspace(0, 1, 2001)
        spread = 1 + (class_sizes.mean() - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        inside = np.append(
            theta[(metrics["auc"] - theta) ** 2 <= _Z**2 * theta * (1 - theta) * spread / class_sizes.prod()],
            metrics["auc"],
        )
        found["auc"] = (float(inside.min()), float(inside.max()))
    return found
