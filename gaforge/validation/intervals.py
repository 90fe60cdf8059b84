"""95% confidence intervals of held-out metrics."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.groups import agreement
from gaforge.stats.design import Design
from gaforge.stats.intervals import Z, t_quantile
from gaforge.stats.metrics import METRICS, Intervals, Metrics, mean_metrics
from gaforge.stats.ranks import midranks
from gaforge.targets import Prediction, Target
from gaforge.targets.breakdown import Breakdown, Estimate

_RESAMPLES = 400
_FEWEST_TO_RESAMPLE = 4
_MOST_RESAMPLED_ROWS = 20_000_000


def design_effect(target: Target, score: Array, design: Design) -> float:
    """How many samples are worth one independent sample. Both the targets and the scores must be alike for that."""
    pair = (target.signals(), midranks(score)[:, None])
    effect = 1.0
    if design.groups is not None:
        codes = np.unique(design.groups, return_inverse=True)[1]
        sizes = np.bincount(codes)
        outcomes, scores = (1.0 if len(sizes) < 3 else max(agreement(codes, signals)[0], 0.0) for signals in pair)
        effect += (sizes @ sizes / len(target) - 1) * outcomes * math.sqrt(scores)  # Kish's, leaning to the safe side
    if design.times is not None and len(target) > 3:
        order = np.argsort(design.times, kind="stable")
        shared = math.prod(_autocorrelation(signals[order]) for signals in pair)
        effect = max(effect, (1 + shared) / (1 - shared))  # Bartlett's
    return min(effect, max(len(target) / 4, 1.0)) * len(target) / target.worth


def _autocorrelation(signals: Array) -> float:
    """At lag 1, with Kendall's correction for a short series."""
    centred = signals - signals.mean(axis=0)
    if not centred.any():
        return 0.0
    found = np.sum(centred[1:] * centred[:-1]) / np.sum(centred**2)
    return float(np.clip(found + (1 + 4 * found) / len(centred), 0, 0.999))


def of_test_set(target: Target, prediction: Prediction, metrics: Metrics, rng: Generator, design: Design) -> Intervals:
    known = target.known
    target = target.take(known)
    prediction = prediction.take(known)
    design = design.take(known)
    if not target.has_formula_intervals and len(target) < _FEWEST_TO_RESAMPLE:
        return {}
    effect = design_effect(target, prediction.score, design)
    found = target.formula_intervals(metrics, target.stratum_sizes / effect)
    if target.has_formula_intervals and design.groups is None:
        return found
    measured = [
        target.take(rows).measure(prediction.take(rows)) for rows in _resamples(len(target), design.groups, rng)
    ]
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
    metric = METRICS[name]
    return float(max(metric.lowest, min(interval[0], low))), float(min(metric.highest, max(interval[1], high)))


def of_folds(target: Target, measured: list[Metrics], n_folds: int, sizes: Array) -> Intervals:
    """Student's t with Nadeau and Bengio's correction, since folds share most of their training samples.

    Folds can agree by luck, or all be perfect. So no interval is narrower than one test set of all samples would give.
    `sizes` is how many independent samples each stratum is worth.
    """
    means = mean_metrics(measured)
    found = target.formula_intervals(means, sizes)
    if "auc" in found:
        found |= target.formula_intervals(
            {"auc": means["auc"]}, sizes * np.mean(["auc" in metrics for metrics in measured])
        )
    for name, mean in means.items():
        values = [metrics[name] for metrics in measured if name in metrics]
        if name == "balanced_accuracy" and 2 * len(values) < len(measured):
            continue  # it came from the two rates
        if len(values) > 1:
            margin = _fold_margin(values, n_folds)
            found[name] = _covering(name, found.get(name, (mean, mean)), mean - margin, mean + margin)
    return found


def _fold_margin(values: list[float], n_folds: int) -> float:
    error = math.sqrt(np.var(values, ddof=1) * (1 / len(values) + 1 / (n_folds - 1)))
    return t_quantile(len(values) - 1) * error


def gain_of_folds(gains: list[float], n_folds: int, errors: Sequence[float] = ()) -> Estimate | None:
    """Paired: from each fold's own difference between two models.

    A few folds can agree by luck, so it is at least as wide as the standard errors within one repeat's folds make it.
    """
    if len(gains) < 2:
        return None
    mean = float(np.mean(gains))
    margin = max(_fold_margin(gains, n_folds), Z * math.hypot(*errors) / max(len(errors), 1))
    return Estimate(mean, mean - margin, mean + margin)


def gain_of_test_set(
    data: Dataset, before: Prediction, after: Prediction, metric: str, rng: Generator
) -> Estimate | None:
    """Paired: both models are measured on the same resamples."""

    def gain(rows: Array) -> float:
        target = data.target.take(rows)
        return target.measure(after.take(rows)).get(metric, math.nan) - target.measure(before.take(rows)).get(
            metric, math.nan
        )

    known = data.target.known
    gains = np.array([gain(known[rows]) for rows in _resamples(len(known), data.design.take(known).groups, rng)])
    if np.isnan(gains).mean() > 0.5:
        return None
    return Estimate(gain(known), *np.nanpercentile(gains, [2.5, 97.5]).tolist())


def breakdown(split: str, data: Dataset, prediction: Prediction) -> Breakdown | None:
    """Of one model on some samples."""
    known = data.target.known
    target = data.target.take(known)
    prediction = prediction.take(known)
    return target.breakdown(
        split, [(target, prediction)], design_effect(target, prediction.score, data.design.take(known))
    )
