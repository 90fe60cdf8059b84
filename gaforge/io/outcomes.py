"""A sheet's samples: their ids, and their targets from the table or from a label file."""

import logging
from dataclasses import dataclass, field

import numpy as np

from gaforge.arrays import Array
from gaforge.data.categories import level_codes
from gaforge.data.cells import is_unit, parse_number, split_unit
from gaforge.data.labels import is_unknown
from gaforge.data.names import require
from gaforge.errors import InputError, listing
from gaforge.io import ids
from gaforge.io.dialect import uses_decimal_comma
from gaforge.io.metadata import Metadata
from gaforge.io.sheet import Sheet

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SampleIds:
    column: int | None
    reason: str

    def of(self, sheet: Sheet) -> list[str]:
        return [str(row) for row in range(len(sheet.table))] if self.column is None else sheet.table.text(self.column)


def sample_ids(sheet: Sheet, stated: str, candidates: dict[int, str], labels: Metadata | None) -> SampleIds:
    table = sheet.table
    if stated:
        return SampleIds(require([stated], table.header, "--id", table.name)[0], "--id says so")
    if sheet.has_header_ids:
        return SampleIds(0, "they stand in the header")
    if sheet.layout.id is not None:
        return SampleIds(sheet.layout.id, "that is where such a file has them")
    if labels is not None:
        possible = list(dict.fromkeys([*candidates, 0]))
        for loosely in (False, True):
            if len(possible) == 1:
                break
            overlaps = [labels.overlap(table.text(column), loosely) for column in possible]
            if max(overlaps):
                possible = [possible[overlaps.index(max(overlaps))]]
        return SampleIds(possible[0], f"it has the ids of {labels.name}")
    for column, reason in candidates.items():
        is_sample = ids.names_samples(table.header[column]) or not table.header[column]
        if is_sample or len(set(table.text(column))) == len(table):
            return SampleIds(column, reason)
    return SampleIds(None, "no column names them, so they are numbered from 0")


@dataclass
class Labels:
    cells: list[str]
    name: str
    source: str
    """The file and the column, for messages."""
    annotations: dict[str, list[str]] = field(default_factory=dict)
    """The other columns of a label file."""
    numbers: Array | None = None
    """The cells as their table's reader parsed them."""
    if_text: str = (
        "and a regression needs numbers. Correct the cell, pick another target, or use a classifier, such as select "
        "--model logistic."
    )

    def values(self, sets: list[list[str]] | None, samples: list[str], decimal: str, usual: bool | None) -> Array:
        """Positions among the sets of labels, or numbers; NaN is unknown."""
        y = self._positions(sets) if sets else self.as_numbers(samples, decimal, usual)
        if unknown := np.flatnonzero(np.isnan(y)).tolist():
            found = {"no label" if is_unknown(self.cells[row]) else f"'{self.cells[row]}'" for row in unknown}
            log.warning(
                f"{self.source} leaves the target of {len(unknown):,} samples unknown ({listing(sorted(found), 4)}), "
                f"so they are only predicted: {listing((samples[row] for row in unknown), 4)}."
            )
        return y

    def _positions(self, sets: list[list[str]]) -> Array:
        codes = level_codes(self.cells, [label for labels in sets for label in labels])
        owners = np.append(np.repeat(np.arange(len(sets)), list(map(len, sets))), np.nan)
        return owners[np.nan_to_num(codes, nan=-1).astype(np.int64)]

    def as_numbers(self, samples: list[str], decimal: str, usual: bool | None) -> Array:
        if self.numbers is not None and not np.isnan(self.numbers).any():
            return self.numbers.copy()
        cells = ["" if is_unknown(cell) else cell for cell in self.cells]
        parts = [split_unit(cell) if cell else None for cell in cells]
        affixes = {part[1].casefold() for part in parts if part} - {"#"}
        if len(affixes) == 1 and is_unit(affixes.pop()):
            cells = [part[0] if part else cell for part, cell in zip(parts, cells, strict=True)]
        comma = uses_decimal_comma(cells, decimal, self.source, usual)
        values = np.array([parse_number(cell, comma) for cell in cells])
        for row in np.flatnonzero(np.isnan(values)).tolist():
            if cells[row]:
                raise InputError(
                    f"{self.source} is text ('{self.cells[row]}' for sample {samples[row]}), {self.if_text}"
                )
        return values


def labels_in_table(sheet: Sheet, column: int) -> Labels:
    table = sheet.table
    name = table.header[column]
    return Labels(table.text(column), name, f"{table.name}, target '{name}',", numbers=table.values[:, column])


def labels_in_file(columns: dict[str, list[str]], name: str, file: str) -> Labels:
    others = {title: cells for title, cells in columns.items() if title != name}
    title = "" if name.startswith("column ") else name
    return Labels(columns[name], title, f"{file}, target '{title}'," if title and title != "0" else file, others)


def metadata_columns(path: str, names: list[str], what: str) -> dict[str, list[str]]:
    return Metadata.read(path).columns_for(names, what) if path else {}
