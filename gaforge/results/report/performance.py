"""Figures that compare predictions with the truth."""

import numpy as np

from gaforge.arrays import Array
from gaforge.results.display import metric_name, shown
from gaforge.results.report.drawing import BLUE, GREY, RED, Drawn, canvas, class_labels, colour, legend, name_rows
from gaforge.results.report.stored import StoredRun

_MOST_POINTS = 1500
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


def roc(run: StoredRun) -> Drawn | None:
    summary = run.summary
    if len(summary["classes"] or ()) != 2 or not run.has("predictions.csv"):
        return None
    figure, axes = canvas()
    axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    if "auc" in (summary["cv"] or {}):
        held, grid, curves = run.predictions("out-of-fold"), np.linspace(0, 1, 201), []
        folds = held["repeat"] * 1e6 + held["fold"]
        for fold in np.unique(folds):
            positive = held["truth"][folds == fold] == summary["classes"][1]
            if 0 < positive.mean() < 1:
                curves.append(np.interp(grid, *_curve(positive, held["score"][folds == fold])))
        axes.fill_between(grid, *np.percentile(curves, [10, 90], axis=0), color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(
            [0, *grid],
            [0, *np.mean(curves, axis=0)],
            color=BLUE,
            linewidth=2,
            label=f"Out-of-fold, AUC {summary['cv']['auc']:.3f}",
        )
    for split, style in (("test", {"color": RED, "linewidth": 2}), ("train", {"color": GREY, "linestyle": ":"})):
        if "auc" in (metrics := summary["best"][split] or {}):
            part = run.predictions(split)
            axes.plot(
                *_curve(part["truth"] == summary["classes"][1], part["score"]),
                label=f"{split.capitalize()}, AUC {metrics['auc']:.3f}",
                **style,
            )
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    axes.legend(loc="lower right")
    folded = (
        " The out-of-fold curve is the mean of the folds' curves; the band holds 80% of them." if summary["cv"] else ""
    )
    return Drawn("ROC curve", f"The training curve overstates performance.{folded}", figure)


def scores(run: StoredRun) -> Drawn | None:
    best, classes = run.summary["best"], run.summary["classes"]
    if not classes:
        return None
    splits = [split for split in ("train", "test") if best[split]]
    figure, panels = canvas(len(splits), sharey=True, squeeze=False)
    for axes, split in zip(panels[0], splits, strict=True):
        part = run.predictions(split)
        for code, name in enumerate(classes):
            if len(values := part["score"][part["truth"] == name]):
                axes.boxplot(
                    [values],
                    positions=[code],
                    widths=0.6,
                    showfliers=False,
                    showcaps=False,
                    medianprops={"color": "black"},
                    boxprops={"color": GREY},
                    whiskerprops={"color": GREY},
                )
                values = values[:: 1 + len(values) // _MOST_POINTS]
                axes.scatter(
                    code + np.random.default_rng(0).uniform(-0.22, 0.22, len(values)),
                    values,
                    10,
                    colour(code),
                    alpha=0.6,
                    linewidths=0,
                )
        axes.axhline(best["threshold"], color="black", linestyle="--", linewidth=0.9)
        if best.get("reject_from") is not None:
            axes.axhspan(best["reject_from"], best["reject_to"], color=GREY, alpha=0.15, linewidth=0)
        axes.set_xticks([0, 1], class_labels(run))
        axes.set(title=f"{split.capitalize()} samples", xlim=(-0.6, 1.6))
    panels[0, 0].set_ylabel("Score")
    return Drawn(
        "Scores by class",
        f"The dashed line is the threshold, {shown(best['threshold'])}, set on the training samples.",
        figure,
    )


def predicted(run: StoredRun) -> Drawn | None:
    if run.summary["classes"]:
        return None
    part, (figure, axes) = run.predictions(run.most_honest_split), canvas()
    some = slice(None, None, 1 + len(part["truth"]) // _MOST_POINTS)
    axes.scatter(part["truth"][some], part["prediction"][some], 12, BLUE, alpha=0.55, linewidths=0)
    axes.axline((np.mean(part["truth"]),) * 2, slope=1, color=GREY, linewidth=0.9)
    target = shown(run.summary["target"])[:40]
    axes.set(xlabel=f"Observed {target}", ylabel=f"Predicted {target}")
    return Drawn("Predicted against observed", _SPLIT_WORDS[run.most_honest_split], figure)


def confusion(run: StoredRun) -> Drawn | None:
    classes = run.summary["classes"]
    if not classes or len(classes) > 25:
        return None
    part, (figure, axes) = run.predictions(run.most_honest_split), canvas(rows=2 * len(classes))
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
    axes.set_xticks(range(len(classes)), class_labels(run), rotation=90 * (len(classes) > 4))
    axes.set(xlabel="Predicted", ylabel="True", aspect="equal", frame_on=False)
    return Drawn(
        "Confusion matrix", f"{_SPLIT_WORDS[run.most_honest_split]} Shading is the share of the true class.", figure
    )


def permutations(run: StoredRun) -> Drawn | None:
    if not (test := run.summary.get("permutation")):
        return None
    figure, axes = canvas()
    bins = axes.hist([value for value in test["shuffled"] if value is not None], 20, color="#bbbbbb")[2]
    legend(
        figure, [bins[0], axes.axvline(test["observed"], color=RED, linewidth=2)], ["Shuffled labels", "Real labels"]
    )
    axes.set(xlabel=f"Out-of-fold {metric_name(test['metric'])}", ylabel="Shuffles")
    return Drawn("Permutation test", f"The whole procedure on shuffled labels: p = {test['p_value']:.3g}.", figure)
