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

_REDDEST = 2.5
_LETTERS_ACROSS = 64
_FEWEST_LETTERS = 5
"""With less room in a cell, the colours stand alone."""


def cells(run: StoredRun) -> Drawn | None:
    if not (plane := run.plots.get("plane")):
        return None
    figure, axes = canvas(rows=18)
    codes = [(run.summary.classes or []).index(name) for name in run.table("centroids.csv")["class"]]
    grid = np.array(plane["cells"])
    (low, high) = np.array(plane["corners"])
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
        "Training rows and numbered prototypes, projected onto a plane through a typical row. Shading shows the cells "
        "on that plane, so with more than two columns a row may lie in another cell than it seems to."
    )
    return Drawn("Cells", caption, figure)


def _smoothed(mask: Array) -> Array:
    """A mean over 5 x 5 points, so that borders run straight and not in steps."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(mask, 2, "edge"), (5, 5)).mean(axis=(2, 3))


def prototypes(run: StoredRun) -> Drawn:
    """Columns run down the page, so that their names and the prototypes' values can be read."""
    found = run.plots["prototypes"]
    table = run.table("centroids.csv")
    deviations = np.array(found["deviations"]).T
    n_features, n_cells = deviations.shape
    figure, axes = canvas(rows=n_features + 4)
    across = np.arange(n_cells + 1) - 0.5
    down = np.arange(n_features + 1) - 0.5
    mesh = axes.pcolormesh(across, down, deviations, cmap="RdBu_r", vmin=-_REDDEST, vmax=_REDDEST, edgecolors="white")
    room = _LETTERS_ACROSS // n_cells
    for row, name in enumerate(found["features"] if room > _FEWEST_LETTERS else ()):
        for cell, value in enumerate(table.get(name, ())):
            text = label(value if isinstance(value, str) else f"{value:.{min(room - 1, 5)}g}", room + 1)
            shade = "white" if abs(deviations[row, cell]) > 0.6 * _REDDEST else "black"
            axes.text(cell, row, text, ha="center", va="center", fontsize=7, color=shade)
    name_rows(axes, (label(name, 22) for name in found["features"]))
    titles = [f"{cell}: {label(name, 12)}" for cell, name in zip(table["cell"], table["class"], strict=True)]
    axes.set_xticks(range(n_cells), titles, rotation=0 if room > 12 else 90)
    axes.set(xlabel="Cell: class", frame_on=False)
    figure.colorbar(mesh, label="SD from the mean", shrink=0.8, extend="both")
    return Drawn("Prototypes", "Each prototype on the columns that weigh most. Text columns have no colour.", figure)


def by_size(run: StoredRun) -> Drawn | None:
    if not (found := run.plots.get("by_size")) or len(found["k"]) < 2:
        return None
    figure = history.size_curve(
        found["k"], found["brier"], run.findings.best.k, "Prototypes", "Class-weighted Brier score (lower is better)"
    )
    caption = "Rows held out inside the fit. They chose the size, so these figures are a little too good."
    return Drawn("Held-out score against size", caption, figure)


FIGURES = [
    prototypes,
    cells,
    performance.roc,
    performance.class_roc,
    performance.calibration,
    performance.class_calibration,
    performance.confusion,
    by_size,
    history.convergence,
]
