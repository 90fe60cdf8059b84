"""Figures of a search's own scores."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaforge.report.drawing import BLUE, GREY, Drawn, canvas, colour, legend
from gaforge.report.stored import StoredRun

OWN_SCORE = "The search's own score on the training samples, not performance."


def convergence(run: StoredRun) -> Drawn:
    history = run.table("history.csv")
    steps = history["generation"]
    figure, axes = canvas()
    lines = {}
    for code, name in enumerate(name for name in ("best_fit", "mean_fit") if name in history):
        title = name.replace("_", " ").capitalize()
        lines[title] = axes.plot(steps, history[name], color=colour(code), marker="." * (len(steps) < 30))[0]
    return progress(figure, lines, "Generation", "Fit", OWN_SCORE)


def size_curve(sizes: Any, values: Any, saved: int, across: str, up: str) -> Figure:
    figure, axes = canvas()
    axes.plot(sizes, values, "o-", color=BLUE, markersize=3)
    legend(figure, [axes.axvline(saved, color=GREY, linestyle=":")], ["Saved size"])
    axes.set(xlabel=across, ylabel=up)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    return figure


def progress(figure: Figure, lines: dict[str, Any], across: str, up: str, caption: str, columns: int = 4) -> Drawn:
    legend(figure, [lines[name] for name in sorted(lines)], sorted(lines), columns)
    figure.axes[0].set(xlabel=across, ylabel=up)
    figure.axes[0].xaxis.set_major_locator(MaxNLocator(integer=True))
    return Drawn("Convergence", caption, figure)
