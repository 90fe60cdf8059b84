"""One cell's text -> a number, or a gap."""

import math
import re
import unicodedata

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
LARGEST = 1e100
_GAPS = "' "
_GUARDED = re.compile(r"'+[=+\-@]")
_WITH_UNIT = re.compile(r"([<>≤≥~=$€£¥ ]*)([+\-−]?[.,]?\d(?:[\d.,' ]*\d)?)\s*([^\d\s.,][^\d]{0,14}[23]?)?")


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping}{_GAPS}][0-9]{{3}})+)"
    return re.compile(rf"[+-]?(?=[{mark}]?[0-9]){whole}(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]+)?")


_WITH_POINT = _pattern(".", ",")
_WITH_COMMA = _pattern(",", ".")
_TO_PLAIN = {
    False: str.maketrans("", "", "," + _GAPS),
    True: str.maketrans(",", ".", "." + _GAPS),
}


def clean(cell: str) -> str:
    """Without stray spaces, and without the apostrophe that keeps a spreadsheet from running the text."""
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    return cell[1:] if _GUARDED.match(cell) else cell


def clean_all(cells: list[str]) -> list[str]:
    joined = "".join(cells)
    if joined.isascii() and joined.isprintable() and " " not in joined and "'" not in joined:
        return cells
    cleaned = {cell: clean(cell) for cell in set(cells)}
    return [cleaned[cell] for cell in cells]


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


def split_unit(cell: str) -> tuple[str, str] | None:
    """`83 kg` -> `83` and `#kg`, and `$5` -> `5` and `$#`. None unless the cell is one number amid such text."""
    found = _WITH_UNIT.fullmatch(cell) if len(cell) < 60 else None
    if found is None or not looks_numeric(found[2]):
        return None
    return found[2], f"{found[1].strip()}#{found[3] or ''}"


def is_unit(affix: str) -> bool:
    """A bound, as in <5, is none. Nor is the sign that some ledgers put last."""
    return set("<>≤≥+").isdisjoint(affix) and not affix.endswith(("-", "−"))


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")
