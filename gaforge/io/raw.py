"""What a reader gives: a header and typed cells, with nothing decided about their meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from gaforge.arrays import Array, take
from gaforge.data.cells import clean_all
from gaforge.errors import InputError

MAX_CELLS = 500_000_000
MAX_COLUMNS = 2_000_000
_HEADER = -1
"""The header's number among the rows of a file."""


class Cells(Protocol):
    """A file's cells as they were written. Few are ever needed as text, so they are fetched on demand."""

    def column(self, column: int) -> list[str]: ...

    def row(self, row: int) -> list[str]: ...


@dataclass
class Source:
    name: str
    format: str
    header: list[str]
    lines: Array
    """The line of each row, counted from 1."""
    cells: Cells
    comma: bool = False
    """Whether the decimal mark is a comma."""
    doubt: str = ""
    """Why the decimal mark is in doubt, if it is."""
    with_other_mark: Callable[[], "RawTable"] | None = None
    """The table under the other decimal mark, if no number rules that out."""
    sheet: str = ""
    missing_marks: frozenset[str] = frozenset()
    _texts: dict[tuple[int, bool], list[str]] = field(default_factory=dict)

    def text(self, number: int, across: bool) -> list[str]:
        """Of a column or, `across`, of a row."""
        if (number, across) not in self._texts:
            if number == _HEADER:
                return self.header
            cells = clean_all(self.cells.row(number) if across else self.cells.column(number))
            if self.missing_marks:
                cells = ["" if cell.casefold() in self.missing_marks else cell for cell in cells]
            self._texts[number, across] = cells
        return self._texts[number, across]


@dataclass(frozen=True)
class RawTable:
    source: Source
    header: list[str]
    values: Array
    """Rows x columns; NaN where a cell is no number."""
    words: Array
    """Rows x columns; true where a cell is neither a number nor missing."""
    rows: Array
    """Each row's number in the file; of a turned table, the number of its column there."""
    columns: Array
    turned: bool = False

    @classmethod
    def of(cls, source: Source, values: Array, words: Array) -> "RawTable":
        return cls(source, source.header, values, words, np.arange(len(values)), np.arange(len(source.header)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return self.source.name

    def text(self, column: int) -> list[str]:
        cells = self.source.text(int(self.columns[column]), across=self.turned)
        return cells if len(cells) == len(self) else [cells[row] for row in self.rows.tolist()]

    def place(self, row: int, column: int) -> str:
        if not self.turned:
            return f"{self.name}, line {self.source.lines[self.rows[row]]}, column '{self.header[column]}'"
        line = "header" if column == 0 else f"line {self.source.lines[self.columns[column]]}"
        return f"{self.name}, {line} ('{self.header[column]}'), column '{self.source.header[self.rows[row]]}'"

    def vacant_rows(self) -> Array:
        """The rows that hold nothing but separators."""
        rows = np.flatnonzero(np.isnan(self.values[:, 0]) & ~self.words[:, 0])
        rows = rows[np.isnan(self.values[rows]).all(axis=1) & ~self.words[rows].any(axis=1)]
        return np.array([row for row in rows if not any(self.source.text(int(self.rows[row]), across=True))], np.int64)

    def without_rows(self, rows: Sequence[int] | Array) -> "RawTable":
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self)), rows)
        if not len(kept):
            raise InputError(f"{self.name} has a header but no rows.")
        return replace(self, values=take(self.values, kept, 0), words=take(self.words, kept, 0), rows=self.rows[kept])

    def with_columns(self, kept: Sequence[int]) -> "RawTable":
        if not len(kept):
            raise InputError(f"{self.name} is empty.")
        return replace(
            self,
            header=[self.header[column] for column in kept],
            values=take(self.values, kept, 1),
            words=take(self.words, kept, 1),
            columns=self.columns[list(kept)],
        )

    def turn(self, names: int, samples: Sequence[int]) -> "RawTable":
        """The `samples` columns become rows, and the column `names` the header. The old header is the first column."""
        values = np.full((len(self) + 1, len(samples)), np.nan)
        values[1:] = take(self.values, samples, 1)
        words = np.ones(values.shape, dtype=bool)
        words[1:] = take(self.words, samples, 1)
        header = [self.header[names], *self.text(names)]
        columns = np.append(_HEADER, self.rows)
        return RawTable(self.source, header, values.T, words.T, self.columns[list(samples)], columns, turned=True)


def refuse_oversize(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}.")
