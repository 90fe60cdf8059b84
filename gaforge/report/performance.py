"""Figures that compare predictions with the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gaforge.arrays import Array
from gaforge.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    Drawn,
    canvas,
    class_labels,
    colour,
    held_out_only,
    legend,
    name_rows,
    serves,
    split_words,
)
from gaforge.report.stored import StoredRun
from gaforge.runs.display import metric_name, shown
from gaforge.stats.agreement import ROC_GRID, roc_curve
from gaforge.stats.intervals import rate_interval

MOST_POINTS = 1500
_MOST_CURVES = 12
_MOST_RIVALS = 4
_MOST_CLASSES = 25
_CALIBRATION_BINS = (3, 10)
_SAMPLES_PER_BIN = 25
_DIAGONAL: dict[str, Any] = {"color": "#cccccc", "linewidth": 0.8}
_RIVAL_COLOURS = (GREEN, ORANGE, PURPLE, SKY)


@serves("binary")
@held_out_only
def roc(run: StoredRun) -> Drawn | None:
    summary = run.summary
    positive_class = (summary.classes or [])[1]
    figure, axes = _roc_canvas()
    caption = "Held-out test samples."
    if summary.cv and "auc" in summary.cv:
        held = run.predictions("out-of-fold")
        folds = np.unique(np.column_stack([held["repeat"], held["fold"]]), axis=0, return_inverse=True)[1].ravel()
        is_positive = held["truth"] == positive_class
        members = (folds == fold for fold in np.unique(folds))
        curves = [
            roc_curve(is_positive[rows], held["score"][rows]) for rows in members if np.ptp(is_positive[rows] * 1)
        ]
        axes.fill_between(ROC_GRID, *np.percentile(curves, [10, 90], axis=0), color=BLUE, alpha=0.12, linewidth=0)
        _draw_curve(
            axes,
            np.mean(curves, axis=0),
            f"Out-of-fold, AUC {summary.cv['auc']:.3f}",
            color=BLUE,
            linewidth=2.2,
            zorder=3,
        )
        _draw_rivals(axes, run)
        caption = "Out-of-fold curves are means over the same folds; 80% of the model's curves from single folds lie in the band."
    if "auc" in (test := summary.best.test or {}):
        part = run.predictions("test")
        _draw_curve(
            axes,
            roc_curve(part["truth"] == positive_class, part["score"]),
            f"Test, AUC {test['auc']:.3f}",
            color=RED,
            linewidth=2,
        )
    if len(axes.lines) == 1:
        return None
    axes.legend(loc="lower right")
    return Drawn("ROC curve", caption, figure)


@serves("multiclass")
@held_out_only
def class_roc(run: StoredRun) -> Drawn | None:
    part = run.held_out()
    classes = run.summary.classes or []
    if len(classes) > _MOST_CURVES or any(f"p_{name}" not in part for name in classes):
        return None
    figure, axes = _roc_canvas()
    for code, (name, title) in enumerate(zip(classes, class_labels(run), strict=True)):
        if np.ptp((is_own := part["truth"] == name) * 1):
            _draw_curve(axes, roc_curve(is_own, part[f"p_{name}"]), f" {title}", color=colour(code), linewidth=1.6)
    has_rivals = _draw_rivals(axes, run, ("black", GREY, "#bbbbbb", "#dddddd"))
    axes.legend(loc="lower right")
    caption = split_words(run) + " Dashed curves are other models' means over the classes." * has_rivals
    return Drawn("ROC curve of each class against the rest", caption, figure)


def _roc_canvas() -> tuple[Figure, Any]:
    figure, axes = canvas()
    axes.plot([0, 1], [0, 1], **_DIAGONAL)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    return figure, axes


def _draw_curve(axes: Any, sensitivity: Array, title: str, **style: Any) -> None:
    axes.plot([0, *ROC_GRID], [0, *sensitivity], label=title, **style)


def _draw_rivals(axes: Any, run: StoredRun, shades: Sequence[str] = _RIVAL_COLOURS) -> bool:
    """The strongest of the baselines, the jury and the covariates."""
    summary = run.summary
    figures = dict(summary.baselines)
    figures |= {"jury": summary.jury.cv} if summary.jury and summary.jury.cv else {}
    figures |= {"covariates": summary.adjusted.covariates} if summary.adjusted else {}
    curves = run.plots.get("roc", {})
    aucs = {name: found["auc"] for name, found in figures.items() if name in curves and "auc" in found}
    strongest = sorted(aucs, key=lambda name: -aucs[name])[:_MOST_RIVALS]
    for name, shade in zip(strongest, shades, strict=False):
        title = f"{name.replace('_', ' ').capitalize()}, AUC {aucs[name]:.3f}"
        _draw_curve(axes, curves[name], title, color=shade, linewidth=1.1, linestyle="--")
    return bool(strongest)


@serves("binary")
@held_out_only
def calibration(run: StoredRun) -> Drawn | None:
    return _calibration(run, (run.summary.classes or [])[1:], class_labels(run)[1])


@serves("multiclass")
@held_out_only
def class_calibration(run: StoredRun) -> Drawn | None:
    return _calibration(run, run.summary.classes or [], "a class")


def _calibration(run: StoredRun, scored: list[str], subject: str) -> Drawn | None:
    part = run.held_out()
    if any(f"p_{name}" not in part for name in scored):
        return None
    predicted = np.concatenate([part[f"p_{name}"] for name in scored])
    observed = np.concatenate([part["truth"] == name for name in scored])
    count = np.clip(len(part["truth"]) // _SAMPLES_PER_BIN, *_CALIBRATION_BINS)
    # Equal probabilities stay in one group.
    groups = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    figure, axes = canvas()
    axes.plot([0, 1], [0, 1], **_DIAGONAL)
    highest = 0.0
    for rows in (groups == group for group in np.unique(groups)):
        place = predicted[rows].mean()
        share = observed[rows].mean()
        low, high = rate_interval(share, rows.sum())
        axes.plot([place, place], [low, high], color=BLUE, linewidth=1)
        axes.plot(place, share, "o", color=BLUE, markersize=4, clip_on=False)
        highest = max(highest, place, high)
    limits = (0, min(1.0, 1.1 * highest))
    axes.set(
        xlabel=f"Predicted probability of {subject}", ylabel="Observed share", xlim=limits, ylim=limits, aspect="equal"
    )
    caption = "Groups of like probability, with 95% intervals. On the diagonal, the probabilities mean what they say."
    return Drawn("Calibration", f"{split_words(run)} {caption}", figure)


@serves("continuous")
@held_out_only
def predicted(run: StoredRun) -> Drawn:
    found = run.held_out()
    part = {name: found[name].astype(float) for name in ("truth", "prediction")}
    figure, axes = canvas()
    some = slice(None, None, 1 + len(part["truth"]) // MOST_POINTS)
    axes.scatter(part["truth"][some], part["prediction"][some], 12, BLUE, alpha=0.55, linewidths=0)
    axes.axline((np.mean(part["truth"]),) * 2, slope=1, color=GREY, linewidth=0.9)
    target = shown(run.summary.target)[:40]
    axes.set(xlabel=f"Observed {target}", ylabel=f"Predicted {target}")
    return Drawn("Predicted against observed", split_words(run), figure)


@serves("binary", "multiclass")
@held_out_only
def confusion(run: StoredRun) -> Drawn | None:
    classes = run.summary.classes or []
    if len(classes) > _MOST_CLASSES:
        return None
    part = run.held_out()
    figure, axes = canvas(rows=2 * len(classes))
    counts = np.array([[np.sum((part["truth"] == a) & (part["prediction"] == b)) for b in classes] for a in classes])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(*[np.arange(len(classes))] * 2, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
    for (row, column), count in np.ndenumerate(counts):
        axes.text(
            column,
            row,
            f"{count:,}",
            ha="center",
            va="center",
            color="white" if shares[row, column] > 0.55 else "black",
        )
    name_rows(axes, class_labels(run))
    axes.set_xticks(range(len(classes)), class_labels(run), rotation=90 * (sum(map(len, class_labels(run))) > 32))
    axes.set(xlabel="Predicted", ylabel="True", aspect="equal", frame_on=False)
    return Drawn("Confusion matrix", f"{split_words(run)} Shading is the share of the true class.", figure)


def studies(run: StoredRun) -> Drawn | None:
    summary = run.summary
    if not (summary.by_study and summary.cv):
        return None
    metric = summary.leading(summary.cv)
    rows = {
        f"{name} ({summary.studies[name].samples:,})": (
            metrics.get(metric),
            summary.studies[name].intervals.get(metric),
        )
        for name, metrics in summary.by_study.items()
    }
    rows["Mean"] = (summary.cv[metric], summary.cv_intervals.get(metric))
    figure, axes = canvas(rows=len(rows))
    for row, (name, (estimate, interval)) in enumerate(rows.items()):
        shade, marker = (RED, "D") if name == "Mean" else (BLUE, "s")
        if estimate is not None:
            axes.plot(interval or (estimate, estimate), [row, row], color=shade, linewidth=1.2)
            axes.plot(estimate, row, marker, color=shade, markersize=5)
    if metric in summary.chance:
        axes.axvline(summary.chance[metric], color=GREY, linestyle=":")
    name_rows(axes, rows)
    axes.set(xlabel=f"Held-out {metric_name(metric)}")
    axes.grid(axis="x")
    return Drawn(
        "By study", "Each study by a model of the others, with its 95% interval. The dotted line is chance.", figure
    )


def permutations(run: StoredRun) -> Drawn | None:
    if not (test := run.summary.permutation):
        return None
    figure, axes = canvas()
    bins = axes.hist([value for value in test.shuffled if value is not None], 20, color="#bbbbbb")[2]
    legend(figure, [bins[0], axes.axvline(test.observed, color=RED, linewidth=2)], ["Shuffled labels", "Real labels"])
    axes.set(xlabel=f"Out-of-fold {'gain in ' * test.of_gain}{metric_name(test.metric)}", ylabel="Shuffles")
    return Drawn("Permutation test", f"The whole procedure on shuffled labels: p = {test.p_value:.3g}.", figure)
