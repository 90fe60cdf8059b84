"""Drawing a run's figures: its task's, and those of its validation."""

import importlib
import io
import warnings

import matplotlib
import numpy as np

from gaforge.report.drawing import STYLE
from gaforge.report.performance import permutations, studies
from gaforge.report.stored import StoredRun


def draw_all(run: StoredRun) -> list[tuple[str, str, str, str]]:
    """Each figure's name, title, caption and SVG text."""
    of_task = importlib.import_module(f"gaforge.{run.summary.task}.figures").FIGURES
    figures = []
    # Text stays text in the SVG, so a glyph that matplotlib's font lacks is the viewer's to draw.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for draw in (studies, *of_task, permutations):
            if drawn := draw(run):
                svg = io.StringIO()
                drawn.figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
                figures.append((draw.__name__, drawn.title, drawn.caption, svg.getvalue()))
    return figures
