"""The look that all figures share."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.figure import Figure

from gaforge.report.stored import StoredRun
from gaforge.runs.display import class_names, shown
from gaforge.targets import OutcomeKind

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE = "#0072B2"
RED = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#777777"
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gaforge",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 8,
}


class Drawn(NamedTuple):
    title: str
    caption: str
    figure: Figure


Drawing = Callable[[StoredRun], Drawn | None]


def serves(*kinds: OutcomeKind) -> Callable[[Drawing], Drawing]:
    """The figure is left out for any other kind of outcome."""

    def restrict(draw: Drawing) -> Drawing:
        return functools.wraps(draw)(lambda run: draw(run) if run.summary.outcome in kinds else None)

    return restrict


def held_out_only(draw: Drawing) -> Drawing:
    """The figure is left out where it would have to show training samples."""
    return functools.wraps(draw)(lambda run: draw(run) if run.held_out_split else None)


def split_words(run: StoredRun) -> str:
    return "Out of fold: each sample by a model that never saw it." if run.summary.cv else "Held-out test samples."


def canvas(panels: int = 1, rows: int = 0, **sharing: Any) -> tuple[Figure, Any]:
    """One column of a journal wide. `rows` makes room for so many labelled rows."""
    figure = Figure((5.2, max(3.7, 1.2 + 0.175 * rows)), layout="constrained")
    return figure, figure.subplots(1, panels, **sharing)


def colour(code: int) -> Any:
    palette = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY)
    return palette[code] if code < len(palette) else colormaps["tab20b"](code * 3 % 20)


def label(name: object, most: int = 40) -> str:
    text = " ".join(shown(name).split())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def class_labels(run: StoredRun) -> list[str]:
    names = [label(name, 20) for name in class_names(run.summary.classes, run.config)]
    return [f"class {name}" if name.isdigit() else name for name in names]


def name_rows(axes: Any, names: Iterable[object]) -> None:
    labels = [label(name) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int = 4) -> None:
    figure.legend(
        handles, [f" {text}" for text in labels], loc="outside upper center", ncols=columns, handletextpad=0.3
    )


def bars(names: Sequence[object], values: Sequence[float], chosen: Sequence[bool], axis: str) -> Figure:
    figure, axes = canvas(rows=len(names))
    axes.barh(range(len(names)), values, 0.72, color=[BLUE if flag else "#bbbbbb" for flag in chosen])
    name_rows(axes, names)
    axes.set(xlabel=axis)
    axes.grid(axis="x")
    return figure
