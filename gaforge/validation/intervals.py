"""95% confidence intervals of held-out metrics."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.data.groups import agreement, target_signals
from gaforge.stats.design import Design
from gaforge.stats.fbm import lower_bound
from gaforge.stats.metrics import Metrics, Prediction, mean_metrics, measure, midranks

Intervals = dict[str, tuple[float, float]]
_Z = 1.959963984540054
_RESAMPLES = 400
_FEWEST_TO_RESAMPLE = 4
_MOST_RESAMPLED_ROWS = 20_000_000
_RANGES = {"r2": (-math.inf, 1.0), "rmse": (0.0, math.inf), "mae": (0.0, math.inf)} | dict.fromkeys(
    ("mcc", "pearson", "spearman"), (-1.0, 1.0)
)


def design_effect(y: Array, score: Array, design: Design, are_classes: bool) -> float:
    """How many samples are worth one independent sample. Both the targets and the scores must be alike for that."""
    pair = (target_signals(y, are_classes), midranks(score)[:, None])
    effect = 1.0
    if design.groups is not None:
        codes = np.unique(design.groups, return_inverse=True)[1]
        sizes = np.bincount(codes)
        target, scores = (1.0 if len(sizes) < 3 else max(agreement(codes, signals)[0], 0.0) for signals in pair)
        effect += (sizes @ sizes / len(y) - 1) * target * math.sqrt(scores)  # Kish's, leaning to the safe side
    if design.times is not None and len(y) > 3:
        order = np.argsort(design.times, kind="stable")
        shared = math.prod(_autocorrelation(signals[order]) for signals in pair)
        effect = max(effect, (1 + shared) / (1 - shared))  # Bartlett's
    return min(effect, max(len(y) / 4, 1.0))


def _autocorrelation(signals: Array) -> float:
    """At lag 1, with Kendall's correction for a short series."""
    centred = signals - signals.mean(axis=0)
    if not centred.any():
        return 0.0
    found = np.sum(centred[1:] * centred[:-1]) / np.sum(centred**2)
    return float(np.clip(found + (1 + 4 * found) / len(centred), 0, 0.999))


def of_test_set(
    y: Array,
    prediction: Prediction,
    metrics: Metrics,
    n_classes: int | None,
    rng: Generator,
    design: Design | None = None,
) -> Intervals:
    known = np.flatnonzero(~np.isnan(y))
    y, prediction, design = y[known], prediction.take(known), (design or Design()).take(known)
    if not n_classes and len(y) < _FEWEST_TO_RESAMPLE:
        return {}
    effect = design_effect(y, prediction.score, design, bool(n_classes))
    sizes = np.bincount(y.astype(np.int64), minlength=n_classes) if n_classes else np.array([len(y)])
    found = _formula_intervals(metrics, sizes / effect)
    if n_classes and design.groups is None:
        return found
    measured = [measure(y[rows], prediction.take(rows), n_classes) for rows in _resamples(len(y), design.groups, rng)]
    # Rows in time order are resampled singly, which makes the interval too narrow by this much.
    stretch = math.sqrt(effect) if design.groups is None else 1.0
    for name, estimate in metrics.items():
        if values := [draw[name] for draw in measured if name in draw]:
            low, high = estimate + stretch * (np.percentile(values, [2.5, 97.5]) - estimate)
            found[name] = _covering(name, found.get(name, (estimate, estimate)), low, high)
    return found


def _resamples(rows: int, groups: Array | None, rng: Generator) -> Iterator[Array]:
    count = int(np.clip(_MOST_RESAMPLED_ROWS // rows, 100, _RESAMPLES))
    if groups is None:
        yield from (rng.choice(rows, rows) for _ in range(count))
        return
    codes = np.unique(groups, return_inverse=True)[1]
    for _ in range(count):
        drawn = np.bincount(rng.choice(codes.max() + 1, codes.max() + 1), minlength=codes.max() + 1)
        yield np.repeat(np.arange(rows), drawn[codes])


def _covering(name: str, interval: tuple[float, float], low: float, high: float) -> tuple[float, float]:
    least, most = _RANGES.get(name, (0.0, 1.0))
    return float(max(least, min(interval[0], low))), float(min(most, max(interval[1], high)))


def of_folds(measured: list[Metrics], n_folds: int, sizes: Array) -> Intervals:
    """Student's t with Nadeau and Bengio's correction, since folds share most of their training samples.

    Folds can agree by luck, or all be perfect. So no interval is narrower than one test set of all samples would give.
    `sizes` is how many independent samples each class, or a continuous target, is worth.
    """
    from scipy.special import stdtrit

    means = mean_metrics(measured)
    found = _formula_intervals(means, sizes)
    if "auc" in found:
        found |= _formula_intervals({"auc": means["auc"]}, sizes * np.mean(["auc" in metrics for metrics in measured]))
    for name, mean in means.items():
        values = [metrics[name] for metrics in measured if name in metrics]
        if name == "balanced_accuracy" and 2 * len(values) < len(measured):
            continue  # it came from the two rates
        if len(values) > 1:
            error = math.sqrt(np.var(values, ddof=1) * (1 / len(values) + 1 / (n_folds - 1)))
            margin = stdtrit(len(values) - 1, 0.975) * error
            found[name] = _covering(name, found.get(name, (mean, mean)), mean - margin, mean + margin)
    return found


def _formula_intervals(metrics: Metrics, sizes: Array) -> Intervals:
    return _score_intervals(metrics, sizes) if len(sizes) > 1 else _correlation_intervals(metrics, sizes[0])


def _correlation_intervals(metrics: Metrics, size: float) -> Intervals:
    """Fisher's. R² cannot be surer to lie above 0 than the correlation is."""
    margin = _Z / math.sqrt(max(size - 3, 0.1))
    found = {}
    for name in {"pearson", "spearman"} & metrics.keys():
        z = math.atanh(min(max(metrics[name], -1 + 1e-12), 1 - 1e-12))
        found[name] = (min(math.tanh(z - margin), metrics[name]), max(math.tanh(z + margin), metrics[name]))
    if "r2" in metrics and "pearson" in found:
        found["r2"] = (min(metrics["r2"], max(found["pearson"][0], 0.0) ** 2), metrics["r2"])
    return dict(sorted(found.items()))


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
        found["auc"] = auc_interval(metrics["auc"], class_sizes)
    return found


def auc_interval(auc: float, class_sizes: Array) -> tuple[float, float]:
    """Every θ within z standard errors of the estimate, with Hanley and McNeil's variance at θ, made symmetric."""
    theta = np.linspace(0, 1, 2001)
    spread = 1 + (class_sizes.mean() - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    inside = np.append(theta[(auc - theta) ** 2 <= _Z**2 * theta * (1 - theta) * spread / class_sizes.prod()], auc)
    return float(inside.min()), float(inside.max())
