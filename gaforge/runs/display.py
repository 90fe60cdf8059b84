"""Users' text and our numbers, as people read them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.taxonomy import short_name
from gaforge.errors import printable
from gaforge.stats.metrics import METRICS

_IN_BACKTICKS = re.compile(r"`(?:[^`]|``)+`")


@dataclass
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]


def shown(value: Any) -> str:
    """Numbers rounded, and text that cannot act on a terminal."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if 0.01 <= abs(value) < 1e7 or value == 0 else f"{value:.3g}"
    return printable(str(value))


def with_short_names(value: Any, namesakes: Mapping[str, str]) -> Any:
    """Text, or nested data, with each lineage by its last rank. `namesakes` has those that need more to be told apart."""

    def short(name: str) -> str:
        return namesakes.get(name) or short_name(name)

    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: with_short_names(item, namesakes) for name, item in vars(value).items()})
    if isinstance(value, dict):
        return {with_short_names(key, namesakes): with_short_names(item, namesakes) for key, item in value.items()}
    if isinstance(value, list):
        return [with_short_names(item, namesakes) for item in value]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.array(with_short_names(value.tolist(), namesakes), dtype=object)
    if not isinstance(value, str) or "__" not in value:
        return value
    return _IN_BACKTICKS.sub(lambda found: f"`{short(found[0][1:-1])}`", value) if "`" in value else short(value)


def metric_name(metric: str) -> str:
    return METRICS[metric].label if metric in METRICS else metric.replace("_", " ")


def class_names(classes: list[str] | None, config: Config) -> list[str]:
    names = config.data.classes
    return [
        shown(f"{names[int(label)]} ({label})" if label in ("0", "1") and int(label) < len(names) else label)
        for label in classes or ()
    ]


def columns_grid(columns: Columns, title: str = "", most: int | None = None) -> Grid:
    """The first rows of a table, without its empty columns."""
    cells = {
        name: [shown(cell) for cell in np.asarray(column[:most], dtype=object)] for name, column in columns.items()
    }
    cells = {shown(name): column for name, column in cells.items() if any(column) or name == "prediction"}
    return Grid(title, list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def results_grid(results: Columns, long_column: str, config: Config) -> Grid:
    """The first rows of results.csv, with one column cut short."""
    most = config.general.n_model_to_display or None
    columns = {name: cells for name, cells in results.items() if name != "n_samples"}
    columns[long_column] = [cut_short(text) for text in columns[long_column][:most]]
    return columns_grid(columns, "Best first; fit is the search's own score, not performance", most)


def cut_short(text: str) -> str:
    return text[:59] + "…" if len(text) > 60 else text
