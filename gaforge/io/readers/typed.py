"""Columns and matrices that a binary file has typed already -> a RawTable."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.data.cells import LARGEST, number_text
from gaforge.data.names import refuse_duplicates
from gaforge.errors import InputError
from gaforge.io.raw import FeatureMatrix, RawTable, Source, refuse_oversize
from gaforge.io.readers.grid import Spelling, disown_huge
from gaforge.matrices import Matrix, stored

Column = Array | list[str]
"""Numbers, with NaN for a gap, or text."""


@dataclass
class _TypedCells:
    columns: list[Column]

    def column(self, column: int) -> list[str]:
        cells = self.columns[column]
        return cells if isinstance(cells, list) else [_spelled(value) for value in cells.tolist()]

    def row(self, row: int) -> list[str]:
        return [cells[row] if isinstance(cells, list) else _spelled(cells[row].item()) for cells in self.columns]


def _spelled(value: float) -> str:
    return str(value) if isinstance(value, int) else "" if value != value else number_text(value)


def typed_table(name: str, format: str, header: list[str], columns: list[Column], marks: frozenset[str]) -> RawTable:
    rows = len(columns[0]) if columns else 0
    if not rows:
        raise InputError(f"{name} has no rows.")
    if any(len(cells) != rows for cells in columns):
        raise InputError(f"{name} is damaged: its columns differ in length.")
    refuse_oversize(name, rows, len(columns))
    values = np.empty((rows, len(columns)), order="F")
    words = np.zeros(values.shape, dtype=bool, order="F")
    spelling = Spelling(False, marks)
    for place, cells in enumerate(columns):
        if isinstance(cells, list):
            read = {cell: spelling.read(cell) for cell in set(cells)}
            values[:, place], words[:, place] = np.array([read[cell] for cell in cells]).T
        else:
            values[:, place] = cells
    disown_huge(values, words)
    source = Source(name, format, header, np.arange(1, rows + 1), _TypedCells(columns), missing_marks=marks)
    return RawTable.of(source, values, words)


def matrix_table(
    name: str,
    format: str,
    samples: list[str],
    features: list[str],
    X: Matrix,
    annotations: Mapping[str, Column] | None = None,
    lineages: list[str] | None = None,
    of_taxa: bool = False,
) -> RawTable:
    """For a file that holds its features apart from what it says about the samples. X is samples x features."""
    if X.shape != (len(samples), len(features)) or (lineages is not None and len(lineages) != len(features)):
        raise InputError(
            f"{name} is damaged: its matrix is {X.shape}, for {len(samples):,} samples and {len(features):,} features."
        )
    if not features:
        raise InputError(f"{name} has no features.")
    refuse_duplicates(features, "feature names", name)
    cells = stored(X)
    if cells.size and (np.fmax.reduce(cells, axis=None) > LARGEST or np.fmin.reduce(cells, axis=None) < -LARGEST):
        raise InputError(f"{name} holds infinity or a number beyond {LARGEST:g}.")
    taken = set(features)
    about = {f"{title} (sample)" if title in taken else title: cells for title, cells in (annotations or {}).items()}
    table = typed_table(name, format, ["", *about], [samples, *about.values()], frozenset())
    given = {feature: text for feature, text in zip(features, lineages or (), strict=False) if text}
    return replace(table, matrix=FeatureMatrix(X, features, given, of_taxa))
