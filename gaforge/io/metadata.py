"""Files that say something about each sample or feature: labels, metadata and annotations."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gaforge.data.cells import clean_all
from gaforge.data.matching import Match, match_names
from gaforge.data.names import default_target, positions, refuse_duplicates, require
from gaforge.errors import InputError, listing
from gaforge.files import display_name
from gaforge.io.readers import read_cells

log = logging.getLogger(__name__)

Rows = list[list[str]]
_ID_COLUMNS = 50
"""The ids stand in one of so many first columns."""


class Keys(NamedTuple):
    """A column that may hold the ids."""

    rows: Rows
    column: int
    cells: list[str]
    folded: frozenset[str]


@dataclass
class Metadata:
    """The cells of such a file. The ids that it should hold tell its sheet, header, id column and orientation."""

    name: str
    keys: list[Keys]

    @classmethod
    def read(cls, path: str, without_sheet: str = "") -> "Metadata":
        sheets = [rows for sheet in read_cells(path, without_sheet) if (rows := _cells(sheet))]
        if not sheets:
            raise InputError(f"{display_name(path)} is empty.")
        return cls(display_name(path), [keys for rows in (*sheets, *map(_turned, sheets)) for keys in _keys(rows)])

    def overlap(self, ids: Sequence[str], loosely: bool = False) -> int:
        """How many of the ids the file holds; `loosely` counts changed spellings too."""
        if loosely:
            return self._match(ids)[1].count
        wanted = set(map(str.casefold, ids))
        return max((len(wanted & keys.folded) for keys in self.keys), default=0)

    def _match(self, ids: Sequence[str]) -> tuple[Keys, Match]:
        wanted = set(map(str.casefold, ids))
        best = max(self.keys, key=lambda keys: len(wanted & keys.folded))
        match = match_names(ids, best.cells)
        if 2 * match.count >= len(ids):
            return best, match
        distinct = [keys for keys in self.keys if 2 * len(keys.folded) > len(keys.cells)][:8]
        found = [(best, match), *((keys, match_names(ids, keys.cells)) for keys in distinct)]
        return max(found, key=lambda pair: pair[1].count)

    def columns_for(self, ids: Sequence[str], what: str) -> dict[str, list[str]]:
        """Each column but the ids, in the order of `ids`; "" where the file lacks one."""
        keys, match = self._match(ids)
        if match.ambiguous:
            raise InputError(
                f"{self.name} spells its {what} ids otherwise than the table, and the match is not one-to-one for "
                f"{listing(match.ambiguous, 4)}. Give both the same ids."
            )
        if not match.count:
            raise InputError(
                f"{self.name} has no {what} in common with the table. The table has {listing(ids, 3)}; "
                f"this file has {listing(self.keys[0].cells[:4], 4)}. Both need a column of the same ids."
            )
        if match.changed:
            log.info(f"{self.name}: {match.remark(f'{what} ids')}")
        rows = keys.rows
        used = {keys.cells[place] for place in match.places if place >= 0}
        matched = [place for place, key in enumerate(keys.cells) if key in used]
        refuse_duplicates([keys.cells[place] for place in matched], f"{what} ids", self.name)
        width = max(len(rows[place]) for place in matched)
        header = _header(rows[: matched[0]], width)
        columns = {}
        for column, title in enumerate(header):
            cells = [rows[place][column] if place >= 0 and column < len(rows[place]) else "" for place in match.places]
            is_row_number = not title and column < keys.column and len(header) > 2
            if column != keys.column and (title or any(cells)) and not is_row_number:
                columns[title if title and title not in columns else f"column {column + 1}"] = cells
        return columns


def _cells(rows: Rows) -> Rows:
    """Without empty rows, QIIME 2's directives, and the empty columns that trailing separators make."""
    filled = [clean_all(cells) for cells in rows if any(map(str.strip, cells))]
    filled = [cells for cells in filled if not cells[0].startswith("#q2:")]
    width = max((len(cells) for cells in filled), default=0)
    while width and not any(len(cells) >= width and cells[width - 1] for cells in filled):
        width -= 1
    return [cells[:width] for cells in filled]


def _turned(rows: Rows) -> Rows:
    if len(rows) > 1000:
        return []
    width = max(map(len, rows))
    padded = [[""] * (width - len(row)) + row for row in rows if len(row) >= width - 1]
    return [list(column) for column in zip(*padded, strict=True)]


def _keys(rows: Rows) -> list[Keys]:
    width = min(_ID_COLUMNS, max(map(len, rows), default=0))
    columns = ([row[column] if column < len(row) else "" for row in rows] for column in range(width))
    return [Keys(rows, column, cells, frozenset(map(str.casefold, cells))) for column, cells in enumerate(columns)]


def _header(above: Rows, width: int) -> list[str]:
    """The first full row above the first known id; what stands before it is a title."""
    if not above:
        return [""] * width
    for row in above:
        if len(row) >= width and sum(map(bool, row)) >= min(2, width) and not row[0].startswith("# "):
            return row
        lacks_corner = width > 2 and len(row) == width - 1  # R writes no corner cell
        if lacks_corner and all(row) and not row[0].startswith("#"):
            return ["", *row]
    return ["", *above[-1]] if len(above[-1]) == width - 1 else (above[-1] + [""] * width)[:width]


def label_column(columns: dict[str, list[str]], target: str, source: str, insist: bool, first: bool = False) -> str:
    """Without `insist`, the target's name is only a preference. With `first`, the first column needs no name."""
    names = list(columns)
    if not names:
        raise InputError(f"{source} has ids but no labels. Add a column of labels.")
    headerless = len(names) == 1 and names[0].startswith("column ")
    if target and (positions([target], names)[0] >= 0 or (insist and not headerless)):
        return names[require([target], names, "--target", source)[0]]
    found = default_target(names, source)
    if found is None and len(names) > 1 and not first:
        raise InputError(f"{source} has several columns: {listing(names, 30)}. Pick the labels with --target.")
    return names[found or 0]
