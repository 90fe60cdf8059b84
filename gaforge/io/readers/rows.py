"""Rows of cells -> the header, under any titles and comments, and the rows that hold data."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gaforge.data.cells import clean_all, looks_numeric
from gaforge.errors import InputError
from gaforge.io.raw import refuse_oversize
from gaforge.io.readers.qiime2 import is_id_title

log = logging.getLogger(__name__)

_HEAD_ROWS = 100
_HEAD_CELLS = 10_000


class Row(NamedTuple):
    line: int
    """Where the row ends in its file, counted from 1."""
    cells: list[str]
    height: int = 1
    """How many lines it spans."""

    @property
    def is_vacant(self) -> bool:
        return not any(map(str.strip, self.cells))


class Split(NamedTuple):
    header: Row
    """With a name or "" for every column."""
    head: list[Row]
    """The first rows below it."""
    rest: Iterator[Row]

    def body(self, name: str) -> Iterator[Row]:
        return data_rows(itertools.chain(self.head, self.rest), self.header.cells, name)


def split_header(rows: Iterator[Row], name: str) -> Split:
    seen: list[Row] = []
    head: list[Row] = []
    cells = 0
    for row in rows:
        seen.append(row)
        if not row.is_vacant:
            head.append(row)
            cells += len(row.cells)
        if len(head) == _HEAD_ROWS or (cells > _HEAD_CELLS and len(head) >= 12):
            break
    if not head:
        raise InputError(f"{name} is empty.")
    widths = Counter(len(row.cells) for row in reversed(head) if not _is_comment(row) or row is head[-1])
    width = widths.most_common(1)[0][0]
    refuse_oversize(name, 1, width)
    used = max(_filled(row) for row in head if len(row.cells) == width)
    header = next(head[place] for place in range(len(head)) if _is_header(head[place:], width, used))
    titles = clean_all(header.cells)
    below = [row for row in seen if row.line > header.line]
    if len(titles) == width - 1:
        ends_in_separator = all(not row.cells[-1].strip() for row in below if len(row.cells) == width)
        titles = [*titles, ""] if ends_in_separator else ["", *titles]  # R writes no corner cell
    return Split(header._replace(cells=titles), below, rows)


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row.cells)))


def _is_comment(row: Row) -> bool:
    first = row.cells[0].lstrip()
    return first.startswith("#q2:") or (first.startswith("#") and not any(map(looks_numeric, row.cells[1:50])))


def _is_remark(row: Row) -> bool:
    """Such as `Source: land registry` below a table."""
    first = row.cells[0]
    return _filled(row) == 1 and bool(re.search(r"\S\s+\S|:|^```", first)) and not re.search(r"\d[\t;,|]\d", first)


def _has_numbers(row: Row) -> bool:
    return any(map(looks_numeric, row.cells[:50]))


def _is_header(rows: list[Row], width: int, used: int) -> bool:
    first = rows[0]
    rest = [row for row in rows[1:] if not row.cells[0].startswith("#q2:")]
    if not rest or (is_id_title(first.cells[0].strip()) and _filled(first) > max(used, 2)):
        return True
    cornerless = len(first.cells) == 2 and not first.cells[0].strip() and bool(rest[0].cells[0].strip())
    if (_filled(first) < min(2, used) and not cornerless) or _filled(first) * 2 < used:
        return False
    fits = len(first.cells) in (width - 1, width) or not any(first.cells[width:])
    lacks_corner = used > 2 and not first.cells[0].strip()
    if fits and _filled(first) + lacks_corner >= used and not first.cells[0].startswith("#"):
        return True
    # A short, long or commented line is a title if the line below it would make a header.
    below = rest[0]
    below_is_header = len(rest) > 1 and not _has_numbers(below) and any(map(_has_numbers, rest[1:5]))
    if first.cells[0].startswith("#") and not fits:
        return False
    return not (below_is_header or _is_comment(below))


def data_rows(rows: Iterable[Row], header: list[str], name: str) -> Iterator[Row]:
    """Each of the header's width. Comments and remarks are left out, and rows of bare separators are kept."""
    width = len(header)
    named = max((column + 1 for column, title in enumerate(header) if title), default=width)
    for row in rows:
        cells = row.cells
        if cells[0].startswith("#") and width > 1:
            if cells[0].startswith("#q2:") or _filled(row) == 1 or (len(cells) != width and _is_comment(row)):
                continue
        elif width > 2 and not any(cells[1:3]) and _is_remark(row):
            log.info(f"{name}, line {row.line} is read as a remark: {cells[0][:60]}")
            continue
        if len(cells) == width:
            yield row
        elif len(cells) >= named and not any(map(str.strip, cells[width:])):
            yield row._replace(cells=(cells + [""] * width)[:width])
        elif not row.is_vacant:
            raise InputError(
                f"{name}, line {row.line} has {len(cells)} cells and the header has {width}. "
                "Complete or remove the line, and quote any cell that holds the separator."
            )
