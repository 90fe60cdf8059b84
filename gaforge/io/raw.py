"""What a reader gives: a header and typed cells, with nothing decided about their meaning."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from gaforge.arrays import Array, take
from gaforge.data.cells import clean_all, number_text
from gaforge.errors import InputError
from gaforge.files import MAX_FILE_BYTES
from gaforge.matrices import Matrix, copy_in_tiles, dense, is_sparse

MAX_CELLS = 500_000_000
MAX_COLUMNS = 2_000_000
MAX_NON_ZERO = 250_000_000
MAX_SPARSE_SAMPLES = 20_000_000
DENSE_CELLS = 2_000_000
"""A sparse matrix up to this size is quicker as a dense one."""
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
class FeatureMatrix:
    """The features of a file that holds them apart from its other columns."""

    X: Matrix
    """Samples x features."""
    names: list[str]
    lineages: dict[str, str]
    of_taxa: bool


@dataclass(frozen=True)
class RawTable:
    source: Source
    header: list[str]
    values: Array
    """Rows x columns; NaN where a cell is no number."""
    words: Array
    """Rows x columns; true where a cell is neither a number nor missing."""
    rows: Array
    """Each row's number in the file; of a transposed table, the number of its column there."""
    columns: Array
    is_transposed: bool = False
    matrix: FeatureMatrix | None = None

    @classmethod
    def of(cls, source: Source, values: Array, words: Array) -> "RawTable":
        return cls(source, source.header, values, words, np.arange(len(values)), np.arange(len(source.header)))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return self.source.name

    def text(self, column: int) -> list[str]:
        if self.columns[column] >= len(self.source.header) and not self.is_transposed:  # it came from the matrix
            return ["" if value != value else number_text(value) for value in self.values[:, column].tolist()]
        cells = self.source.text(int(self.columns[column]), across=self.is_transposed)
        return cells if len(cells) == len(self) else [cells[row] for row in self.rows.tolist()]

    def place(self, row: int, column: int) -> str:
        if self.columns[column] >= len(self.source.header) and not self.is_transposed:
            return f"{self.name}, sample '{self.text(0)[row]}', feature '{self.header[column]}'"
        if not self.is_transposed:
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
        matrix = self.matrix and replace(self.matrix, X=self.matrix.X[kept])
        return replace(
            self,
            values=take(self.values, kept, 0),
            words=take(self.words, kept, 0),
            rows=self.rows[kept],
            matrix=matrix,
        )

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

    def settled(self, may_stay_sparse: bool) -> "RawTable":
        """With the matrix as ordinary columns, unless it is large, sparse and without gaps."""
        if self.matrix is None:
            return self
        X = self.matrix.X
        if may_stay_sparse and is_sparse(X) and math.prod(X.shape) > DENSE_CELLS and not np.isnan(X.data).any():
            return self
        refuse_oversize(self.name, *X.shape)
        values = np.hstack([self.values, dense(X)])
        words = np.zeros(values.shape, dtype=bool)
        words[:, : len(self.header)] = self.words
        header = [*self.header, *self.matrix.names]
        return replace(self, header=header, values=values, words=words, columns=np.arange(len(header)), matrix=None)

    def transposed(self, names: int, samples: Sequence[int]) -> "RawTable":
        """The `samples` columns become rows, and the column `names` the header. The old header is the first column."""
        values = np.empty((len(self) + 1, len(samples)))
        values[0] = np.nan
        copy_in_tiles(take(self.values, samples, 1), values[1:])
        words = np.ones(values.shape, dtype=bool)
        words[1:] = take(self.words, samples, 1)
        header = [self.header[names], *self.text(names)]
        columns = np.append(_HEADER, self.rows)
        return RawTable(
            self.source, header, values.T, words.T, self.columns[list(samples)], columns, is_transposed=True
        )


def refuse_oversize(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}.")


def refuse_oversize_unpacked(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")


def refuse_oversize_sparse(name: str, samples: int, features: int, non_zero: int) -> None:
    refuse_oversize(name, 1, features)
    if samples > MAX_SPARSE_SAMPLES:
        raise InputError(f"{name} has more samples than the limit of {MAX_SPARSE_SAMPLES:,}.")
    if non_zero > MAX_NON_ZERO:
        raise InputError(f"{name} has more non-zero cells than the limit of {MAX_NON_ZERO:,}.")
