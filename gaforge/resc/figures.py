"""The figures of a resampling."""

import numpy as np

from gaforge.report import history, performance
from gaforge.report.drawing import (
    BLUE,
    GREY,
    RED,
    Drawn,
    canvas,
    colour,
    name_rows,
)
from gaforge.report.stored import StoredRun
from gaforge.resc.findings import SAVED_MODEL, UNPAIRED
from gaforge.runs.display import metric_name


def methods(run: StoredRun) -> Drawn | None:
    if not (compared := run.findings.comparison):
        return None
    names = sorted(compared, key=lambda name: -compared[name].get("balanced_accuracy", 0))
    figure, panels = canvas(3, len(names), sharey=True)
    for axes, metric in zip(panels, ("balanced_accuracy", "auc", "average_precision"), strict=True):
        for row, name in enumerate(names):
            shade = RED if name == SAVED_MODEL else GREY if name in (*run.summary.baselines, UNPAIRED) else BLUE
            axes.errorbar(
                compared[name].get(metric, np.nan),
                row,
                xerr=compared[name].get(f"{metric}_sd", 0),
                fmt="o",
                color=shade,
                markersize=4,
                linewidth=1,
            )
        axes.set_xlabel(metric_name(metric))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    name_rows(panels[0], (name.replace("_", " ") for name in names))
    return Drawn(
        "Methods on held-out rows",
        "Mean and standard deviation over the same folds. Blue are single choices of Set_N, and grey the baselines.",
        figure,
    )


def overlap(run: StoredRun) -> Drawn:
    results = run.table("results.csv")
    rows = ~np.isnan(results["overlap"])
    measures = [name for name in ("overlap", "N1", "N3", "CM_minority") if name in results]
    figure, panels = canvas(len(measures), int(rows.sum()), sharey=True, squeeze=False)
    shades = [BLUE if name.startswith("GA") else "#bbbbbb" for name in results["method"][rows]]
    for axes, name in zip(panels[0], measures, strict=True):
        axes.barh(np.arange(rows.sum()), results[name][rows], 0.72, color=shades)
        axes.set(xlabel=name.replace("_", " "), xlim=(0, None))
        axes.xaxis.set_major_formatter("{x:.2g}")
        axes.locator_params(axis="x", nbins=2)
        axes.tick_params(axis="y", length=0)
    name_rows(panels[0, 0], results["method"][rows])
    return Drawn(
        "Choices of Set_N",
        "Lower is easier to separate. The search minimises the overlap and never sees the other measures.",
        figure,
    )


def convergence(run: StoredRun) -> Drawn | None:
    table = run.table("history.csv")
    if not table["generation"].any():  # the first generation had no overlap
        return None
    figure, axes = canvas()
    lines = {}
    for code, method in enumerate(dict.fromkeys(table["method"])):
        rows = table["method"] == method
        least = 1 - table["best_fit"][rows]
        lines[method] = axes.plot(table["generation"][rows], least, color=colour(code), marker=".", markevery=[-1])[0]
    return history.progress(figure, lines, "Generation", "Least overlap", history.OWN_SCORE, 6)


FIGURES = [performance.roc, performance.calibration, methods, overlap, convergence]
