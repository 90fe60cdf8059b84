"""Rows of cells -> a header and a matrix. Finds the header under titles and comments."""

import itertools
import logging
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.files import display_name
from gaforge.tables.cells import Row, clean, read_rows
from gaforge.tables.numbers import LARGEST, is_missing, looks_numeric, number_text, parse_number, uses_decimal_comma

log = logging.getLogger(__name__)

MAX_CELLS = 500_000_000
MAX_COLUMNS = 2_000_000
_HEAD_ROWS = 100


@dataclass
class Table:
    name: str
    header: list[str]
    lines: list[int]
    values: Array
    """Rows x columns; NaN where a cell is no number."""
    words: dict[int, dict[int, str]]
    """Column -> row -> each cell that is neither a number nor blank."""
    spelled: dict[int, list[str]]
    """Columns kept exactly as written: the first, and those asked for."""
    comma: bool
    """Whether the decimal mark is a comma."""
    turned: bool = False
    """Whether the file has these rows as its columns."""

    def __len__(self) -> int:
        return len(self.values)

    def text(self, column: int) -> list[str]:
        if column in self.spelled:
            return self.spelled[column]
        words = self.words.get(column, {})
        numbers = self.values[:, column].tolist()
        return [words.get(row, "") if math.isnan(value) else number_text(value) for row, value in enumerate(numbers)]

    def strays(self, column: int) -> dict[int, str]:
        """The words of a column that do not mean "missing"."""
        return {row: word for row, word in self.words.get(column, {}).items() if not is_missing(word)}

    def is_text(self, column: int) -> bool:
        """Mostly words. Words among measurements, and numbers with a unit or a sign such as <, are mistakes."""
        if column not in self.words:
            return False
        strays, values = self.strays(column).values(), self.values[:, column]
        decorated = {word for word in strays if looks_numeric(word.strip("<>≤≥~$€£¥% "))}
        measured = len(decorated) + len(np.unique(values[values % 1 > 0]))
        return len(strays) > int(np.count_nonzero(~np.isnan(values))) and measured <= 10

    def place(self, row: int, column: int) -> str:
        if self.turned:
            return (
                f"{self.name}, line {self.lines[column - 1]} ('{self.header[column]}'), column '{self.spelled[0][row]}'"
            )
        return f"{self.name}, line {self.lines[row]}, column '{self.header[column]}'"


def read_table(path: str, spelled: Collection[str] = (), decimal: str = "auto", usual: bool | None = None) -> Table:
    """`spelled` names the columns, such as ids and labels, whose exact text matters.

    `usual` says whether the training table had decimal commas, for a table that does not tell by itself.
    """
    name = display_name(path)
    header, rows = split_header(read_rows(path), name)
    head = list(itertools.islice(rows, _HEAD_ROWS))
    comma = uses_decimal_comma(head, decimal, name, usual)
    wanted = {title.casefold() for title in spelled}
    kept = [column for column, title in enumerate(header.cells) if column == 0 or title.casefold() in wanted]
    table = _parse(name, header.cells, itertools.chain(head, rows), kept, comma)
    return _without_blank_columns(table)


def split_header(rows: Iterator[Row], name: str) -> tuple[Row, Iterator[Row]]:
    """The header, with a name or "" for every column, and the rows below it, all of its width."""
    head = list(itertools.islice(rows, _HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    width = Counter(len(row.cells) for row in reversed(head) if not _is_comment(row) or row is head[-1]).most_common(1)[
        0
    ][0]
    used = max(_filled(row) for row in head if len(row.cells) == width)
    position = next(place for place in range(len(head)) if _is_header(head[place:], width, used))
    header = [clean(cell) for cell in head[position].cells]
    body = head[position + 1 :]
    if len(header) == width - 1:
        ends_in_separator = all(not row.cells[-1].strip() for row in body if len(row.cells) == width)
        header = [*header, ""] if ends_in_separator else ["", *header]  # R writes no corner cell
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")
    return head[position]._replace(cells=header), _body(itertools.chain(body, rows), header, name)


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row.cells)))


def _is_comment(row: Row) -> bool:
    first = row.cells[0].lstrip()
    return first.startswith("#q2:") or (first.startswith("#") and not any(map(looks_numeric, row.cells[1:50])))


def _is_remark(row: Row) -> bool:
    """Such as `Source: land registry` below a table."""
    return (
        _filled(row) == 1
        and bool(re.search(r"\S\s+\S|:|^```", row.cells[0]))
        and not re.search(r"\d[\t;,|]\d", row.cells[0])
    )


def _has_numbers(row: Row) -> bool:
    return any(map(looks_numeric, row.cells[:50]))


def _is_header(rows: list[Row], width: int, used: int) -> bool:
    first, rest = rows[0], [row for row in rows[1:] if not row.cells[0].startswith("#q2:")]
    if not rest:
        return True
    cornerless = len(first.cells) == 2 and not first.cells[0].strip() and bool(rest[0].cells[0].strip())
    if (_filled(first) < min(2, used) and not cornerless) or _filled(first) * 2 < used:
        return False
    fits = len(first.cells) in (width - 1, width) or not any(first.cells[width:])
    if fits and _filled(first) >= used and not first.cells[0].startswith("#"):
        return True
    # A short, long or commented line is a title if the line below it would make a header.
    below = rest[0]
    below_is_header = len(rest) > 1 and not _has_numbers(below) and any(map(_has_numbers, rest[1:5]))
    if first.cells[0].startswith("#") and not fits:
        return False
    return not (below_is_header or _is_comment(below))


def _body(rows: Iterator[Row], header: list[str], name: str) -> Iterator[Row]:
    width = len(header)
    named = max((column + 1 for column, title in enumerate(header) if title), default=width)
    for row in rows:
        cells = row.cells
        if (
            cells[0].startswith("#")
            and width > 1
            and (cells[0].startswith("#q2:") or _filled(row) == 1 or (len(cells) != width and _is_comment(row)))
        ):
            continue
        if width > 2 and not any(cells[1:3]) and _is_remark(row):
            log.info(f"{name}, line {row.line} is read as a remark: {cells[0][:60]}")
        elif len(cells) == width:
            yield row
        elif len(cells) >= named and not any(map(str.strip, cells[width:])):
            yield row._replace(cells=(cells + [""] * width)[:width])
        else:
            raise InputError(
                f"{name}, line {row.line} has {len(cells)} cells and the header has {width}. "
                "Complete or remove the line, and quote any cell that holds the separator."
            )


def _parse(name: str, header: list[str], rows: Iterator[Row], kept: list[int], comma: bool) -> Table:
    width = len(header)
    spelled: dict[int, list[str]] = {column: [] for column in kept}
    words: dict[int, dict[int, str]] = {}
    lines: list[int] = []
    values = np.empty((0, width))
    wordy = set(kept)  # parsed cell by cell, which lets the rest of a row go through NumPy in one call
    known: dict[str, float] = {}

    def number(row: int, column: int, cell: str) -> float:
        value = known.get(cell)
        if value is None:
            value = parse_number(cell, comma)
            if len(known) < 100_000:
                known[cell] = value
        if math.isnan(value) and (word := clean(cell)):
            words.setdefault(column, {})[row] = word
        return value

    for row, (line, cells, _) in enumerate(rows):
        if row == len(values):
            if row * width >= MAX_CELLS:
                raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}.")
            values.resize((row + row // 4 + 8, width), refcheck=False)
        lines.append(line)
        for column in kept:
            spelled[column].append(clean(cells[column]))
        plain = cells.copy()
        for column in wordy:
            plain[column] = "0"
        if _store_plain(values[row], plain, comma):
            for column in wordy:
                values[row, column] = number(row, column, cells[column])
        else:
            values[row] = [number(row, column, cell) for column, cell in enumerate(cells)]
            if len(wordy) < 50:
                wordy.update(np.flatnonzero(np.isnan(values[row]))[:50].tolist())
    if not lines:
        raise InputError(f"{name} has a header but no rows.")
    values.resize((len(lines), width), refcheck=False)
    for row, column in zip(*np.nonzero((values > LARGEST) | (values < -LARGEST)), strict=True):
        words.setdefault(int(column), {})[int(row)] = str(values[row, column])
        values[row, column] = np.nan
    return Table(name, header, lines, values, words, spelled, comma)


def _store_plain(out: Array, cells: list[str], comma: bool) -> bool:
    """Convert a row of plain numbers. Python's float() also takes 1_0, nan and inf, which are words here."""
    joined = "\n".join(cells)
    if "_" in joined or "n" in joined or "N" in joined or (comma and "." in joined):
        return False
    try:
        out[:] = joined.replace(",", ".").split("\n") if comma else cells
    except ValueError:
        return False
    return True


def _without_blank_columns(table: Table) -> Table:
    blank = {
        column
        for column, title in enumerate(table.header)
        if not title and column not in table.words and np.isnan(table.values[:, column]).all()
    }
    return (
        with_columns(table, [column for column in range(len(table.header)) if column not in blank]) if blank else table
    )


def with_columns(table: Table, kept: list[int]) -> Table:
    if not kept:
        raise InputError(f"{table.name} is empty.")
    return Table(
        table.name,
        [table.header[column] for column in kept],
        table.lines,
        table.values[:, kept],
        {new: table.words[old] for new, old in enumerate(kept) if old in table.words},
        {new: table.spelled[old] for new, old in enumerate(kept) if old in table.spelled},
        table.comma,
    )


def transposed(table: Table, sample_columns: list[int]) -> Table:
    """A table whose rows are the given columns, and whose columns are named by the first one."""
    row_of = {column: row for row, column in enumerate(sample_columns)}
    words: dict[int, dict[int, str]] = {}
    for column, cells in table.words.items():
        if column in row_of:
            for row, word in cells.items():
                words.setdefault(row + 1, {})[row_of[column]] = word
    values = np.full((len(table.lines) + 1, len(sample_columns)), np.nan)
    np.take(table.values, sample_columns, axis=1, out=values[1:], mode="clip")
    samples = [table.header[column] for column in sample_columns]
    return Table(table.name, ["", *table.text(0)], table.lines, values.T, words, {0: samples}, table.comma, turned=True)
