"""Files that say something about each sample or feature: labels, metadata and annotations."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from gaforge.errors import InputError, listing
from gaforge.files import display_name
from gaforge.tables.cells import clean, read_rows
from gaforge.tables.names import default_target, positions, refuse_duplicates, require

log = logging.getLogger(__name__)


@dataclass
class Annotations:
    """The cells of such a file. The ids that it should hold tell its header, id column and orientation."""

    name: str
    rows: list[list[str]]

    @classmethod
    def read(cls, path: str) -> "Annotations":
        rows = [[clean(cell) for cell in row.cells] for row in read_rows(path)]
        if not rows:
            raise InputError(f"{display_name(path)} is empty.")
        return cls(display_name(path), [row for row in rows if not row[0].startswith("#q2:")])

    def overlap(self, ids: Sequence[str]) -> int:
        return max(_best_column(self.rows, ids)[0], _best_column(self._transposed(), ids)[0])

    def _transposed(self) -> list[list[str]]:
        rows = self.rows[:1000]
        width = max(map(len, rows), default=0)
        rows = [[""] * (width - len(row)) + row for row in rows if len(row) >= width - 1]
        return [list(column) for column in zip(*rows, strict=True)]

    def columns_for(self, ids: Sequence[str], what: str) -> dict[str, list[str]]:
        """Each column but the ids, in the order of `ids`; "" where the file lacks one."""
        rows = self.rows
        matches, id_column = _best_column(rows, ids)
        if matches < len(ids) and (across := _best_column(transposed := self._transposed(), ids))[0] > matches:
            rows, (matches, id_column) = transposed, across
        if not matches:
            raise InputError(
                f"{self.name} has no {what} in common with the table. The table has {listing(ids, 3)}; "
                f"this file has {listing((row[0] for row in self.rows[:4]), 4)}. Both need a column of the same ids."
            )
        keys = [row[id_column] if len(row) > id_column else "" for row in rows]
        found = positions(ids, keys)
        used = {keys[place] for place in found if place >= 0}
        matched = [place for place, key in enumerate(keys) if key in used]
        refuse_duplicates([keys[place] for place in matched], f"{what} ids", self.name)
        width = max(len(rows[place]) for place in matched)
        header = _header(rows[: matched[0]], width)
        columns = {}
        for column, title in enumerate(header):
            cells = [rows[place][column] if place >= 0 and column < len(rows[place]) else "" for place in found]
            if column != id_column and (any(cells) or title) and (title or column > id_column or width == 2):
                columns[title if title and title not in columns else f"column {column + 1}"] = cells
        return columns


def _best_column(rows: list[list[str]], ids: Sequence[str]) -> tuple[int, int]:
    """How many ids the column with the most holds, and that column."""
    wanted = {name.casefold() for name in ids}
    width = min(50, max(map(len, rows), default=0))
    counts = [len(wanted & {row[column].casefold() for row in rows if len(row) > column}) for column in range(width)]
    return (max(counts), counts.index(max(counts))) if counts else (0, 0)


def _header(above: list[list[str]], width: int) -> list[str]:
    """The first full row above the first known id; what stands before it is a title."""
    full = [row for row in above if len(row) == width and sum(map(bool, row)) >= min(2, width)]
    if plain := [row for row in full if not row[0].startswith("# ")]:
        return plain[0]
    if not above:
        return [""] * width
    return ["", *above[-1]] if len(above[-1]) == width - 1 else (above[-1] + [""] * width)[:width]


def label_column(columns: dict[str, list[str]], target: str, source: str, insist: bool) -> str:
    """Without `insist`, as for a later file, the target's name is only a preference."""
    names = list(columns)
    if not names:
        raise InputError(f"{source} has ids but no labels. Add a column of labels.")
    headerless = len(names) == 1 and names[0].startswith("column ")
    if target and (positions([target], names)[0] >= 0 or (insist and not headerless)):
        return names[require([target], names, "data.target", source)[0]]
    found = default_target(names, source)
    if found is None and len(names) > 1 and not set(columns[names[0]]) <= {"0", "1", "2", "0.0", "1.0", "2.0", ""}:
        raise InputError(f"{source} has several columns: {listing(names, 30)}. Pick the labels with --target.")
    return names[found or 0]
