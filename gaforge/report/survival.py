"""Kaplan-Meier curves of the risk groups."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gaforge.arrays import Array
from gaforge.report.drawing import Drawn, colour, held_out_only, label, legend, serves, split_words
from gaforge.report.performance import MOST_POINTS
from gaforge.report.stored import StoredRun
from gaforge.report.verdict import pools_studies
from gaforge.stats.risk_sets import RiskSets
from gaforge.targets.rules import RISK_GROUPS

_MOST_PANELS = 12
_PANELS_ACROSS = 3


@serves("survival")
@held_out_only
def kaplan_meier(run: StoredRun) -> Drawn:
    part = run.held_out()
    # Pooled over studies, the curves would show how the studies differ.
    figure = _by_study(run, part) if pools_studies(run.summary) else _with_numbers_at_risk(run, part)
    caption = (
        "Groups are cut at the median score of the training samples. Bands are 95% intervals, and ticks mark censoring."
    )
    caption += f" The first {_MOST_PANELS} studies are shown." * (len(run.summary.by_study) > _MOST_PANELS)
    return Drawn("Kaplan-Meier curves", f"{split_words(run)} {caption}", figure)


def _with_numbers_at_risk(run: StoredRun, part: dict[str, Array]) -> Figure:
    figure = Figure((5.2, 4.2), layout="constrained")
    axes, table = figure.subplots(2, 1, height_ratios=[8, 1])
    lines = _draw_groups(axes, part)
    axes.set(xlabel=label(run.summary.reading["time"]), ylabel="Share without the event")
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= axes.get_xlim()[1]]
    for code, name in enumerate(RISK_GROUPS):
        times = part["time"][part["prediction"] == name]
        for tick in ticks:
            table.text(
                tick, code, f"{(times >= tick).sum():,}", ha="center", va="center", fontsize=8, color=colour(code)
            )
    table.set(xlim=axes.get_xlim(), ylim=(1.5, -0.5), xticks=[], frame_on=False)
    table.set_yticks([0.5], ["At risk"])
    table.tick_params(length=0, pad=14)
    legend(figure, list(lines.values()), list(lines))
    return figure


def _by_study(run: StoredRun, part: dict[str, Array]) -> Figure:
    studies = np.unique(part["study"]).tolist()[:_MOST_PANELS]
    columns = min(len(studies), _PANELS_ACROSS)
    rows = -(-len(studies) // columns)
    figure = Figure((5.2, max(3.7, 1.8 * rows)), layout="constrained")
    lines: dict[str, Any] = {}
    for place, study in enumerate(studies):
        axes = figure.add_subplot(rows, columns, place + 1)
        lines |= _draw_groups(axes, {name: cells[part["study"] == study] for name, cells in part.items()})
        axes.set(title=label(study, 18), xlabel=label(run.summary.reading["time"]))
        axes.set(ylabel="" if place % columns else "Share without the event")
    legend(figure, list(lines.values()), list(lines))
    return figure


def _draw_groups(axes: Any, part: dict[str, Array]) -> dict[str, Any]:
    lines = {}
    for code, name in enumerate(RISK_GROUPS):
        members = part["prediction"] == name
        if not members.any():
            continue
        times = part["time"][members].astype(float)
        events = part["truth"][members].astype(float)
        risk_sets = RiskSets(times, events, np.ones(len(times)))
        curve = risk_sets.kaplan_meier()
        censored = np.unique(np.searchsorted(curve.times, times[events == 0]))[:: 1 + len(times) // MOST_POINTS]
        axes.fill_between(
            curve.times, *risk_sets.kaplan_meier_band(), step="post", color=colour(code), alpha=0.12, linewidth=0
        )
        axes.plot(curve.times[censored], curve.values[censored], "|", color=colour(code), markersize=4)
        lines[name.capitalize()] = axes.step([0, *curve.times], [1, *curve.values], where="post", color=colour(code))[0]
    axes.set(xlim=(0, None), ylim=(0, 1.02))
    axes.grid(axis="y")
    return lines
