"""Rows of cells -> a RawTable, under the decimal mark that its numbers show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from gaforge.config.common import Data
from gaforge.data.cells import parse_number
from gaforge.io.dialect import DecimalMark, doubt_about, find_decimal_mark, first_columns
from gaforge.io.raw import RawTable, Source
from gaforge.io.readers.delimited import Delimited
from gaforge.io.readers.grid import Parsed, Spelling
from gaforge.io.readers.rows import Row, Split

_MARKED_COLUMNS = 30


class Grid(Protocol):
    """A file that is rows of cells."""

    name: str
    format: str
    sheet: str

    @property
    def split(self) -> Split: ...

    def rows(self) -> Iterator[Row]: ...

    def typed_cells(self) -> list[list[str]]: ...

    def parse(self, spelling: Spelling) -> Parsed: ...


def table_of(grid: Grid, settings: Data) -> RawTable:
    cells = grid.typed_cells()
    in_percent = sum("%" in "".join(column) for column in first_columns(cells))
    marks = frozenset(mark.casefold() for mark in settings.missing_marks)
    point = Spelling(False, marks, percent=2 * in_percent > min(len(grid.split.header.cells), 5000) > 4)
    comma = replace(point, comma=True)
    if settings.decimal != "auto":
        return _parsed(grid, comma if settings.decimal == "comma" else point)
    mark = find_decimal_mark(first_columns(cells))
    table = _parsed(grid, comma if mark.comma else point)
    if not mark.settled and isinstance(grid, Delimited):
        mark = _mark_of_whole_table(table)
        table = _parsed(grid, comma) if mark.comma else table
    if mark.open:
        table.source.with_other_mark = lambda: _parsed(grid, comma)
    if mark.doubtful:
        table.source.doubt = doubt_about(mark.doubtful, _place_of(mark.doubtful, table))
    return table


def _marked_columns(table: RawTable) -> list[int]:
    """Under a decimal point, a cell with a mark is a word, has decimals or is at least 1,000."""
    marked = table.words.any(axis=0)
    for start in range(0, len(table), 256):
        rows = table.values[start : start + 256]
        marked |= (rows > np.floor(rows)).any(axis=0)
    large = (np.fmax.reduce(table.values, axis=0) >= 1000) | (np.fmin.reduce(table.values, axis=0) <= -1000)
    return [*np.flatnonzero(marked)[:_MARKED_COLUMNS].tolist(), *np.flatnonzero(large & ~marked)[:3].tolist()]


def _mark_of_whole_table(table: RawTable) -> DecimalMark:
    return find_decimal_mark(map(table.text, _marked_columns(table)))


def _place_of(cell: str, table: RawTable) -> str:
    columns = (column for column in _marked_columns(table) if cell in table.text(column))
    column = next(columns, None)
    return table.name if column is None else table.place(table.text(column).index(cell), column)


def _parsed(grid: Grid, spelling: Spelling) -> RawTable:
    parsed = grid.parse(spelling)
    for mark in spelling.missing_marks:
        parsed.values[parsed.values == parse_number(mark, spelling.comma)] = np.nan
    source = Source(grid.name, grid.format, grid.split.header.cells, parsed.lines, parsed.cells, spelling.comma)
    source = replace(source, sheet=grid.sheet, missing_marks=spelling.missing_marks)
    table = RawTable.of(source, parsed.values, parsed.words)
    unnamed = [column for column, title in enumerate(table.header) if not title]
    blank = {
        column for column in unnamed if not table.words[:, column].any() and np.isnan(table.values[:, column]).all()
    }
    return (
        table.with_columns([column for column in range(len(table.header)) if column not in blank]) if blank else table
    )
