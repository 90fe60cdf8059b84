"""Figures that compare predictions with the truth."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gaforge.arrays import Array
from gaforge.report.drawing import (
    BLUE,
    GREY,
    RED,
    Drawn,
    canvas,
    class_labels,
    colour,
    label,
    legend,
    name_rows,
    serves,
)
from gaforge.report.stored import StoredRun
from gaforge.report.verdict import pools_studies
from gaforge.runs.display import metric_name, shown
from gaforge.stats.risk_sets import RiskSets
from gaforge.targets.rules import RISK_GROUPS

MOST_POINTS = 1500
_MOST_CURVES = 12
_MOST_STUDY_PANELS = 12
_SPLIT_WORDS = {
    "out-of-fold": "Out-of-fold predictions: each sample by a model that never saw it.",
    "test": "Held-out test samples.",
    "train": "Training samples, so this overstates performance.",
}


def _curve(positive: Array, score: Array) -> tuple[Array, Array]:
    levels = np.unique(-score, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(levels, side).cumsum() / side.sum()) for side in (~positive, positive))
    kept = np.unique(np.linspace(0, len(false) - 1, 500).astype(int))
    return false[kept], true[kept]


@serves("binary")
def roc(run: StoredRun) -> Drawn | None:
    summary = run.summary
    if not run.has("predictions.csv"):
        return None
    positive_class = (summary.classes or [])[1]
    figure, axes = canvas()
    axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    if summary.cv and "auc" in summary.cv:
        held, grid, curves = run.predictions("out-of-fold"), np.linspace(0, 1, 201), []
        folds = held["repeat"] * 1e6 + held["fold"]
        for fold in np.unique(folds):
            positive = held["truth"][folds == fold] == positive_class
            if 0 < positive.mean() < 1:
                curves.append(np.interp(grid, *_curve(positive, held["score"][folds == fold])))
        axes.fill_between(grid, *np.percentile(curves, [10, 90], axis=0), color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(
            [0, *grid],
            [0, *np.mean(curves, axis=0)],
            color=BLUE,
            linewidth=2,
            label=f"Out-of-fold, AUC {summary.cv['auc']:.3f}",
        )
    for split, style in (("test", {"color": RED, "linewidth": 2}), ("train", {"color": GREY, "linestyle": ":"})):
        if "auc" in (metrics := getattr(summary.best, split) or {}):
            part = run.predictions(split)
            axes.plot(
                *_curve(part["truth"] == positive_class, part["score"]),
                label=f"{split.capitalize()}, AUC {metrics['auc']:.3f}",
                **style,
            )
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right")
    folded = (
        " The out-of-fold curve is the mean of the folds' curves; the band holds 80% of them." if summary.cv else ""
    )
    return Drawn("ROC curve", f"The training curve overstates performance.{folded}", figure)


@serves("multiclass")
def class_roc(run: StoredRun) -> Drawn | None:
    part = run.predictions(run.most_honest_split)
    classes = run.summary.classes or []
    if len(classes) > _MOST_CURVES or any(f"p_{name}" not in part for name in classes):
        return None
    figure, axes = canvas()
    axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    lines = [
        axes.plot(*_curve(part["truth"] == name, part[f"p_{name}"]), color=colour(code), linewidth=1.5)[0]
        for code, name in enumerate(classes)
    ]
    legend(figure, lines, class_labels(run))
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    return Drawn("ROC curve of each class against the rest", _SPLIT_WORDS[run.most_honest_split], figure)


@serves("survival")
def kaplan_meier(run: StoredRun) -> Drawn:
    part = _each_sample_once(run)
    # Pooled over studies, the curves would show how the studies differ.
    studies = np.unique(part["study"]).tolist()[:_MOST_STUDY_PANELS] if pools_studies(run.summary) else [""]
    columns = min(len(studies), 3)
    rows = -(-len(studies) // columns)
    figure = Figure((5.2, max(3.7, 1.8 * rows)), layout="constrained")
    lines = {}
    for number, study in enumerate(studies, 1):
        axes = figure.add_subplot(rows, columns, number)
        for code, name in enumerate(RISK_GROUPS):
            members = (part["prediction"] == name) & (part["study"] == study if study else True)
            if members.any():
                times = part["time"][members].astype(float)
                events = part["truth"][members].astype(float)
                sizes = "" if study else f": {len(times):,} samples, {events.sum():,.0f} events"
                lines[name.capitalize() + sizes] = _survival_curve(axes, times, events, colour(code))
        axes.set(title=label(study, 18), xlabel=label(run.summary.reading["time"]), xlim=(0, None), ylim=(0, 1.02))
        axes.set(ylabel="Share without the event" if (number - 1) % columns == 0 else "")
        axes.grid(axis="y")
    legend(figure, list(lines.values()), list(lines))
    cut = "Groups are cut at the median score of the training samples; ticks mark censoring."
    cut += f" The first {len(studies)} studies are shown." * (len(run.summary.by_study) > _MOST_STUDY_PANELS)
    return Drawn("Kaplan-Meier curves", f"{_SPLIT_WORDS[run.most_honest_split]} {cut}", figure)


def _survival_curve(axes: Any, times: Array, events: Array, shade: Any) -> Any:
    curve = RiskSets(times, events, np.ones(len(times))).kaplan_meier()
    censored = np.unique(np.searchsorted(curve.times, times[events == 0]))[:: 1 + len(times) // MOST_POINTS]
    axes.plot(curve.times[censored], curve.values[censored], "|", color=shade, markersize=4)
    return axes.step([0, *curve.times], [1, *curve.values], where="post", color=shade)[0]


def _each_sample_once(run: StoredRun) -> dict[str, Array]:
    part = run.predictions(run.most_honest_split)
    return {name: cells[part["repeat"] == 1] for name, cells in part.items()} if run.summary.cv else part


@serves("continuous")
def predicted(run: StoredRun) -> Drawn:
    found = run.predictions(run.most_honest_split)
    part = {name: found[name].astype(float) for name in ("truth", "prediction")}
    figure, axes = canvas()
    some = slice(None, None, 1 + len(part["truth"]) // MOST_POINTS)
    axes.scatter(part["truth"][some], part["prediction"][some], 12, BLUE, alpha=0.55, linewidths=0)
    axes.axline((np.mean(part["truth"]),) * 2, slope=1, color=GREY, linewidth=0.9)
    target = shown(run.summary.target)[:40]
    axes.set(xlabel=f"Observed {target}", ylabel=f"Predicted {target}")
    return Drawn("Predicted against observed", _SPLIT_WORDS[run.most_honest_split], figure)


@serves("binary", "multiclass")
def confusion(run: StoredRun) -> Drawn | None:
    classes = run.summary.classes or []
    if len(classes) > 25:
        return None
    part, (figure, axes) = _each_sample_once(run), canvas(rows=2 * len(classes))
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
    return Drawn(
        "Confusion matrix", f"{_SPLIT_WORDS[run.most_honest_split]} Shading is the share of the true class.", figure
    )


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
