"""Which figures a task's report has."""

import io
import warnings
from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.ticker import MaxNLocator

from gaforge.results.report import performance, signature, tabular
from gaforge.results.report.drawing import STYLE, Drawn, canvas, colour, legend
from gaforge.results.report.stored import StoredRun

_LANGUAGES = ("bin", "pow2", "ratio", "ter")
_DASHES = {"raw": ":", "prev": "--", "log": "-", "zscore": "-."}


def convergence(run: StoredRun) -> Drawn:
    history, (figure, axes) = run.table("history.csv"), canvas()
    steps, resampled = history["generation"], run.config.general.algo == "stable" and run.summary["task"] == "signature"
    lines = {}
    if "method" in history:
        for code, method in enumerate(dict.fromkeys(history["method"])):
            rows = history["method"] == method
            lines[method] = axes.plot(
                steps[rows], 1 - history["best_fit"][rows], color=colour(code), marker=".", markevery=[-1]
            )[0]
    for name, values in history.items():
        language, _, data_type = name.partition("_")
        if language in _LANGUAGES:
            style = {
                "color": colour(_LANGUAGES.index(language)),
                "linestyle": _DASHES[data_type],
                "marker": "." * (len(steps) == 1),
            }
            lines[f"{language} × {data_type}"] = axes.plot(steps, values, linewidth=1.2, **style)[0]
    for code, name in enumerate(name for name in history if name.startswith("chain_")):
        lines[name.replace("_", " ")] = axes.plot(steps, history[name], color=colour(code), linewidth=0.7)[0]
    if not lines:
        for code, name in enumerate(name for name in ("best_fit", "mean_fit") if name in history):
            lines[name.replace("_", " ").capitalize()] = axes.plot(
                steps, history[name], color=colour(code), marker="." * (len(steps) < 30)
            )[0]
    legend(figure, [lines[name] for name in sorted(lines)], sorted(lines), 6 if "method" in history else 4)
    axes.set(
        xlabel="Resamples done" if resampled else "Generation", ylabel="Least overlap" if "method" in history else "Fit"
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    caption = (
        "Each niche's mean out-of-bag fit at the largest size."
        if resampled
        else "The search's own score on the training samples, not performance."
    )
    if "mcmc" in run.summary:
        axes.set(xlabel="Sweep", ylabel="Log posterior")
        caption = "The chains of the best model's data type, after the burn-in. They should overlap."
    return Drawn("Convergence", caption, figure)


FIGURES: dict[str, list[Callable[[StoredRun], Drawn | None]]] = {
    "signature": [
        *(performance.roc, performance.scores, performance.predicted, signature.family, signature.frequency),
        *(signature.abundance, signature.fit_by_size),
    ],
    "select": [tabular.inclusion, performance.predicted, performance.roc, performance.confusion],
    "partition": [tabular.cells, tabular.prototypes, performance.confusion],
    "resc": [tabular.methods, tabular.overlap, performance.roc],
}


def draw_all(run: StoredRun) -> list[tuple[str, str, str, str]]:
    """Each figure's name, title, caption and SVG text."""
    figures = []
    # Text stays text in the SVG, so a glyph that matplotlib's font lacks is the viewer's to draw.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for draw in (*FIGURES[run.summary["task"]], convergence, performance.permutations):
            if drawn := draw(run):
                svg = io.StringIO()
                drawn.figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
                figures.append((draw.__name__, drawn.title, drawn.caption, svg.getvalue()))
    return figures
