"""Results as text: JSON, and CSV in which no cell can run as a spreadsheet formula."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gaforge.arrays import Columns
from gaforge.data.cells import looks_numeric

_RUNNABLE = re.compile(r"'*[=+\-@]")


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    if _RUNNABLE.match(value) and not looks_numeric(value):
        value = "'" + value
    # The csv module takes ten times as long over long formulas, and leaves ; and tab bare, at which spreadsheets split.
    if "," in value or '"' in value or "\n" in value or "\r" in value or ";" in value or "\t" in value:
        return '"' + value.replace('"', '""') + '"'
    return value


def _cells(column: Any) -> Iterable[str]:
    if not isinstance(column, np.ndarray):
        return map(_cell, column)
    is_plain = column.dtype.kind in "iu" or (column.dtype.kind == "f" and not np.isnan(column).any())
    return map(str if is_plain else _cell, column.tolist())


def csv_lines(columns: Columns) -> list[str]:
    cells = map(_cells, columns.values())
    return [",".join(map(_cell, columns)), *map(",".join, zip(*cells, strict=True))]


def csv_text(columns: Columns) -> str:
    return "\n".join([*csv_lines(columns), ""])


def from_records(records: Iterable[Mapping[str, Any]]) -> Columns:
    rows = list(records)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def stacked(tables: list[Columns]) -> Columns:
    """Tables one below the other; a column that one lacks is empty there."""
    blanks = [[None] * len(next(iter(table.values()))) for table in tables]
    return {
        name: np.concatenate(
            [np.asarray(table.get(name, blank), dtype=object) for table, blank in zip(tables, blanks, strict=True)]
        )
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def json_text(value: Any) -> str:
    return json.dumps(plain_data(value), indent=2, ensure_ascii=False) + "\n"


def plain_data(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: plain_data(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
