"""How a text table is written: its separator and its decimal mark."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gaforge.data.cells import looks_numeric, parse_number, split_unit
from gaforge.errors import InputError

SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
_QUOTED = re.compile(r'"[^"]*"')
_VOTES = 50


def find_separator(head: list[str]) -> str:
    """The one that cuts the most lines into equally many cells and, of equals, that frees the most numbers."""
    lines = [_QUOTED.sub("x", line).strip(" \r\n") for line in head]
    lines = [line for line in lines if line.strip("".join(SEPARATORS))]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    if len(lines) > 1 and "," not in lines[0] and all(map(looks_numeric, lines[1:])) and len(lines[0].split()) == 1:
        return ";"  # one column, perhaps with decimal commas

    def merit(separator: str) -> tuple[int, int]:
        counts = Counter(len(line.split()) - 1 if separator == " " else line.count(separator) for line in lines)
        del counts[0]
        if not counts:
            return 0, 0
        usual, agreeing = counts.most_common(1)[0]
        cornerless_header = counts[usual - 1] == 1
        if separator == " ":  # spaces also stand inside cells
            return (agreeing + cornerless_header) * (2 * agreeing > len(lines) or len(lines) == 2), -1
        numbers = sum(looks_numeric(cell) for line in lines[-3:] for cell in line[:500].split(separator))
        return agreeing + cornerless_header, numbers

    best = max(SEPARATORS, key=merit)
    return best if merit(best)[0] else ","


@dataclass(frozen=True)
class DecimalMark:
    comma: bool
    settled: bool
    """Whether some number can be read in this way only."""
    doubtful: str = ""
    """A cell whose two readings are both likely."""
    open: bool = False
    """Whether some cell has two readings at all."""


def find_decimal_mark(columns: Iterable[Sequence[str]]) -> DecimalMark:
    """By a vote of the first numbers that can be read in one way only."""
    votes: Counter[bool] = Counter()
    doubtful = ""
    is_open = False
    for cells in columns:
        either = []
        for cell in dict.fromkeys(cell for cell in cells if "," in cell or "." in cell):
            number, _ = split_unit(cell.strip()) or (cell, "")
            point, comma = (not math.isnan(parse_number(number, mark)) for mark in (False, True))
            if point != comma:
                votes[comma] += 1
            elif point:
                either.append(cell)
            if votes.total() >= _VOTES:
                return DecimalMark(votes[True] > votes[False], settled=True)
        # 1.234 is taken at its word, unless a number such as 987 stands in the same column.
        beside_hundreds = bool(either) and any(len(cell) == 3 and cell.isdigit() for cell in cells)
        doubtful = doubtful or next((cell for cell in either if "," in cell or beside_hundreds), "")
        is_open |= bool(either)
    if votes:
        return DecimalMark(votes[True] > votes[False], settled=True)
    return DecimalMark(False, settled=False, doubtful=doubtful, open=is_open)


def first_columns(rows: Iterable[Sequence[str]]) -> Iterable[Sequence[str]]:
    return itertools.islice(itertools.zip_longest(*rows, fillvalue=""), 5000)


def doubt_about(cell: str, place: str) -> str:
    return f"{place}: '{cell}' may have a decimal mark or a thousands separator. Pass --decimal comma or point (data.decimal)."


def uses_decimal_comma(cells: Sequence[str], setting: str, place: str, usual: bool | None = None) -> bool:
    """For one column. `usual` is the mark of the table that it belongs to, if that is known."""
    if setting != "auto":
        return setting == "comma"
    mark = find_decimal_mark([cells])
    if mark.doubtful and usual is None:
        raise InputError(doubt_about(mark.doubtful, place))
    return bool(usual) if mark.doubtful else mark.comma
