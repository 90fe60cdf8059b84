"""Columns -> CSV text in which no cell can run as a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gaforge.arrays import Columns
from gaforge.tables.numbers import looks_numeric

_RUNNABLE = re.compile(r"'*[=+\-@]")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _RUNNABLE.match(value) and not looks_numeric(value) else value
    return None if value != value else value


def csv_text(columns: Columns, header: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(map(_cell, columns))
    cells = [map(_cell, column.tolist() if isinstance(column, np.ndarray) else column) for column in columns.values()]
    writer.writerows(zip(*cells, strict=True))
    return text.getvalue()


def from_records(records: Iterable[Mapping[str, Any]]) -> Columns:
    rows = list(records)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def stacked(tables: list[Columns]) -> Columns:
    """Tables with the same columns, one below the other."""
    return {name: np.concatenate([np.asarray(table[name], dtype=object) for table in tables]) for name in tables[0]}
