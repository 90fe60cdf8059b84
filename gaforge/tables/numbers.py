"""Cells -> numbers, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable

from gaforge.errors import InputError
from gaforge.tables.cells import Row

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
LARGEST = 1e100
_GAPS = "' "


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping}{_GAPS}][0-9]{{3}})+)"
    return re.compile(rf"[+-]?(?=[{mark}]?[0-9]){whole}(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?")


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")
_TO_PLAIN = {
    False: str.maketrans("", "", "," + _GAPS),
    True: str.maketrans(",", ".", "." + _GAPS),
}


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def parse_number(cell: str, comma: bool = False) -> float:
    """NaN if the cell is no number, or one too large to compute with."""
    cell = (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2212", "-")).strip()
    if len(cell) > 400 or not (_WITH_COMMA if comma else _WITH_POINT).fullmatch(cell):
        return math.nan
    value = float(cell.translate(_TO_PLAIN[comma]))
    return value if abs(value) <= LARGEST else math.nan


def looks_numeric(cell: str) -> bool:
    return not (math.isnan(parse_number(cell)) and math.isnan(parse_number(cell, comma=True)))


def uses_decimal_comma(rows: Iterable[Row], setting: str, name: str, usual: bool | None = None) -> bool:
    """Settled by the first number that can be read in one way only, else by what is `usual`."""
    if setting != "auto":
        return setting == "comma"
    doubtful: dict[int, tuple[int, str]] = {}
    hundreds = set()
    for line, cells, _ in rows:
        for column, cell in enumerate(cells[:5000]):
            if "," in cell or "." in cell:
                point, comma = (not math.isnan(parse_number(cell, mark)) for mark in (False, True))
                if point != comma:
                    return comma
                if point:
                    doubtful.setdefault(column, (line, cell))
            elif len(cell) == 3 and cell.isdigit():
                hundreds.add(column)
    # 1.234 is taken at its word, unless a number such as 987 stands in the same column.
    for line, cell in (found for column, found in doubtful.items() if "," in found[1] or column in hundreds):
        if usual is None:
            raise InputError(
                f"{name}, line {line}: '{cell}' may have a decimal mark or a thousands separator. "
                "Set data.decimal to comma or to point."
            )
    return bool(usual and doubtful)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def category_key(cell: str) -> str:
    """What the spellings of one label share: `Case` and `case`, `1` and `1.0`."""
    if re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,14})([.,]0{1,2})?", cell):
        return number_text(float(cell.replace(",", ".")))
    words = unicodedata.normalize("NFKC", cell).casefold().split()
    return " ".join(words).removesuffix(".") or cell
