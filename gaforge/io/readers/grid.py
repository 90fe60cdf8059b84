"""Rows of cells -> a RawTable, a row at a time. For workbooks, and text that is small, very wide or irregular."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaforge.arrays import Array
from gaforge.data.cells import LARGEST, is_missing, parse_number
from gaforge.errors import InputError
from gaforge.io.raw import Cells, refuse_oversize
from gaforge.io.readers.rows import Row

_JOINT = "\x1f"
_USUAL_GAPS = frozenset({"", "NA", "NaN", "nan"})
_CELLS_KEPT_APART = 2_000_000


@dataclass(frozen=True)
class Spelling:
    """How a table writes its numbers and its gaps."""

    comma: bool
    missing_marks: frozenset[str] = frozenset()
    percent: bool = False
    """Whether its numbers are written with a percent sign, which is then dropped."""

    def read(self, cell: str) -> tuple[float, bool]:
        """The cell's number or NaN, and whether it is a word."""
        value = parse_number(cell.rstrip("% ") if self.percent else cell, self.comma)
        if not math.isnan(value):
            return value, False
        return value, not (is_missing(cell) or cell.strip().casefold() in self.missing_marks)


@dataclass
class Parsed:
    values: Array
    words: Array
    lines: Array
    cells: Cells


class _JoinedRows:
    """One string a row takes a tenth of the memory of one a cell."""

    def __init__(self, rows: list[str], width: int) -> None:
        self.rows = rows
        self.width = width

    @cached_property
    def _apart(self) -> list[list[str]]:
        return [row.split(_JOINT) for row in self.rows]

    def column(self, column: int) -> list[str]:
        if column > 3 and len(self.rows) * self.width <= _CELLS_KEPT_APART:
            return [cells[column] for cells in self._apart]
        if column < self.width // 2:
            return [row.split(_JOINT, column + 1)[column] for row in self.rows]
        return [row.rsplit(_JOINT, self.width - column)[column - self.width] for row in self.rows]

    def row(self, row: int) -> list[str]:
        return self.rows[row].split(_JOINT)


def parse_rows(rows: Iterable[Row], width: int, spelling: Spelling, name: str) -> Parsed:
    values = np.empty((0, width))
    lines: list[int] = []
    texts: list[str] = []
    word_rows: list[int] = []
    word_columns: list[int] = []
    wordy = {0}  # read cell by cell, which lets the rest of a row go through NumPy in one call
    known: dict[str, tuple[float, bool]] = {}

    def read(row: int, column: int, cell: str) -> float:
        found = known.get(cell) or spelling.read(cell)
        if len(known) < 100_000:
            known[cell] = found
        if found[1]:
            word_rows.append(row)
            word_columns.append(column)
        return found[0]

    for row, (line, cells, _) in enumerate(rows):
        if row == len(values):
            refuse_oversize(name, row + 1, width)
            values.resize((row + row // 4 + 8, width), refcheck=False)
        lines.append(line)
        texts.append(_joined(cells))
        if len(wordy) == 1 and not spelling.comma and _store_rest(values[row], cells, texts[-1]):
            values[row, 0] = read(row, 0, cells[0])
            continue
        plain = cells.copy()
        for column in wordy:
            plain[column] = "0"
        if _store_plain(values[row], plain, spelling.comma) or _store_gappy(values[row], plain, spelling.comma):
            for column in wordy:
                values[row, column] = read(row, column, cells[column])
        else:
            values[row] = [read(row, column, cell) for column, cell in enumerate(cells)]
            if len(wordy) < 50:
                wordy.update(np.flatnonzero(np.isnan(values[row]))[:50].tolist())
    if not lines:
        raise InputError(f"{name} has a header but no rows.")
    values.resize((len(lines), width), refcheck=False)
    words = np.zeros(values.shape, dtype=bool)
    words[word_rows, word_columns] = True
    disown_huge(values, words)
    return Parsed(values, words, np.array(lines), _JoinedRows(texts, width))


def _joined(cells: list[str]) -> str:
    text = _JOINT.join(cells)
    return text if text.count(_JOINT) < len(cells) else _JOINT.join(cell.replace(_JOINT, " ") for cell in cells)


def _store_rest(out: Array, cells: list[str], joined: str) -> bool:
    """The usual row, a name and then plain numbers, without copying it."""
    return _store_numbers(out[1:], itertools.islice(cells, 1, None), joined[len(cells[0]) :])


def _store_plain(out: Array, cells: list[str], comma: bool) -> bool:
    joined = _JOINT.join(cells)
    if not comma:
        return _store_numbers(out, cells, joined)
    return "." not in joined and _store_numbers(out, joined.replace(",", ".").split(_JOINT), joined)


def _store_numbers(out: Array, cells: Iterable[str], joined: str) -> bool:
    """Python's float() also takes 1_0, nan and inf, which are words here."""
    if "_" in joined or "n" in joined or "N" in joined:
        return False
    try:
        out[:] = np.fromiter(map(float, cells), float, len(out))
    except ValueError:
        return False
    return True


def _store_gappy(out: Array, cells: list[str], comma: bool) -> bool:
    gaps = [column for column, cell in enumerate(cells) if cell in _USUAL_GAPS]
    for column in gaps:
        cells[column] = "0"
    is_stored = bool(gaps) and _store_plain(out, cells, comma)
    out[gaps] = np.nan
    return is_stored


def disown_huge(values: Array, words: Array) -> None:
    """Infinity, and numbers too large to compute with, are words."""
    if np.fmax.reduce(values, axis=None) > LARGEST or np.fmin.reduce(values, axis=None) < -LARGEST:
        huge = np.abs(values) > LARGEST
        words |= huge
        values[huge] = np.nan
