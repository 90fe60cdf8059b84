"""A text or spreadsheet file -> its rows of cells."""

import csv
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gaforge.errors import InputError
from gaforge.files import decode, display_name, read_bytes

SEPARATORS = "\t;,| "
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Quoted stretches and the joints of a lineage (k__A; p__B) hold separators that part no cells.
_NOT_STRUCTURE = re.compile(r'"[^"]*"|[;|] ?(?=\w__)')
_GUARDED = re.compile(r"'+[=+\-@]")


class Row(NamedTuple):
    line: int
    """Where the row ends in its file, counted from 1."""
    cells: list[str]
    height: int = 1
    """How many lines it spans."""


def clean(cell: str) -> str:
    """Without stray spaces, and without the apostrophe that keeps a spreadsheet from running the text."""
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip()
    return cell[1:] if _GUARDED.match(cell) else cell


def read_rows(path: str) -> Iterator[Row]:
    """The rows that hold anything."""
    content, name = read_bytes(path), display_name(path)
    return _sheet_rows(content, name) if content.startswith(_WORKBOOK_MAGIC) else text_rows(decode(content, name), name)


def text_rows(text: Iterable[str], name: str) -> Iterator[Row]:
    lines = iter(text)
    head = list(itertools.islice(lines, 60))
    separator = _separator(head)
    lines = itertools.chain(head, lines)
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    csv.field_size_limit(2**26)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    previous = 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(reader.line_num, cells, reader.line_num - previous)
            previous = reader.line_num
    except (csv.Error, UnicodeError) as error:
        raise InputError(f"{name}, line {reader.line_num}: this cannot be read as a table ({error}).") from None


def _separator(head: list[str]) -> str:
    # The sniffer gives up on titles and ragged rows, so it sees only the commonest pattern of separators.
    patterns = [
        re.sub(r"[^\t;,| ]+", "x", _NOT_STRUCTURE.sub("x", " ".join(line[:2000].strip("\r\n ").split(" "))))
        for line in head
        if line.strip(SEPARATORS + "\r\n")
    ]
    marks = [frozenset(pattern) - {"x", " "} for pattern in reversed(patterns)]
    if not marks:
        return ","
    typical = patterns[-1 - marks.index(Counter(marks).most_common(1)[0][0])]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    return sniffer.sniff(typical, SEPARATORS).delimiter if typical != "x" else ","


def _sheet_rows(content: bytes, name: str) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {title: sheet for title in book.sheet_names if (sheet := book.get_sheet_by_name(title)).height}
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}). Save it as .xlsx or CSV.") from None
    if len(sheets) > 1:
        raise InputError(f"{name} has several sheets with content: {', '.join(sheets)}. Save the one to use by itself.")
    for sheet in sheets.values():
        for line, values in enumerate(sheet.to_python(skip_empty_area=False), 1):
            cells = [_spelled(value) for value in values]
            if any(map(str.strip, cells)):
                yield Row(line, cells)


def _spelled(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
