"""The figures of a partition."""

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from gaforge.arrays import Array
from gaforge.report import history, performance
from gaforge.report.drawing import (
    Drawn,
    canvas,
    class_labels,
    colour,
    label,
    legend,
    name_rows,
)
from gaforge.report.stored import StoredRun


def cells(run: StoredRun) -> Drawn | None:
    if not (plane := run.plots.get("plane")):
        return None
    figure, axes = canvas(rows=18)
    codes = [(run.summary.classes or []).index(name) for name in run.table("centroids.csv")["class"]]
    grid, (low, high) = np.array(plane["cells"]), np.array(plane["corners"])
    across, up = np.linspace(low, high, len(grid)).T
    for cell in np.unique(grid):
        inside = _smoothed(grid == cell)
        axes.contourf(across, up, inside, [0.5, 2], colors=[to_rgba(colour(codes[cell]), 0.13)])
        axes.contour(across, up, inside, [0.5], colors="#999999", linewidths=0.5)
    axes.scatter(*np.array(plane["points"]).T, 6, [colour(code) for code in plane["classes"]], alpha=0.6, linewidths=0)
    axes.scatter(
        *np.array(plane["centroids"]).T,
        150,
        "white",
        edgecolors=[colour(code) for code in codes],
        linewidths=1.8,
        zorder=3,
    )
    for number, place in enumerate(plane["centroids"], 1):
        axes.text(*place, str(number), ha="center", va="center_baseline", fontsize=7, zorder=4)
    axes.set(
        xlabel=label(plane["titles"][0]),
        ylabel=label(plane["titles"][1]),
        xlim=(low[0], high[0]),
        ylim=(low[1], high[1]),
    )
    names = class_labels(run)[:20]
    legend(
        figure, [Line2D([], [], color=colour(code), marker="o", linestyle="") for code in range(len(names))], names, 6
    )
    caption = (
        "Training rows and numbered prototypes, projected onto a plane through the mean row. Shading shows the cells "
        "on that plane, so with more than two columns a row may lie in another cell than it seems to."
    )
    return Drawn("Cells", caption, figure)


def _smoothed(mask: Array) -> Array:
    """A mean over 5 x 5 points, so that borders run straight and not in steps."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(mask, 2, "edge"), (5, 5)).mean(axis=(2, 3))


def prototypes(run: StoredRun) -> Drawn:
    found, table = run.plots["prototypes"], run.table("centroids.csv")
    figure, axes = canvas(rows=len(table["cell"]) + 5)
    values = np.array(found["deviations"])
    mesh = axes.pcolormesh(
        np.arange(values.shape[1] + 1) - 0.5,
        np.arange(len(values) + 1) - 0.5,
        values,
        cmap="RdBu_r",
        vmin=-2.5,
        vmax=2.5,
        edgecolors="white",
    )
    name_rows(
        axes,
        (
            f"{cell}: {label(name, 16)} ({size:,})"
            for cell, name, size in zip(table["cell"], table["class"], table["size"], strict=True)
        ),
    )
    axes.set_xticks(
        range(values.shape[1]),
        [label(name, 18) for name in found["features"]],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set(ylabel="Cell: class (rows)", frame_on=False)
    figure.colorbar(mesh, label="Standard deviations from the mean", shrink=0.8, extend="both")
    return Drawn("Prototypes", "Each prototype on the columns that weigh most in the distance.", figure)


FIGURES = [cells, prototypes, performance.confusion, performance.class_roc, history.convergence]
