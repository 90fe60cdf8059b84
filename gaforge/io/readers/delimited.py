"""Text with a separator between its cells."""

import csv
import functools
import itertools
from collections.abc import Iterable, Iterator

from gaforge.errors import InputError
from gaforge.files import as_utf8
from gaforge.io.dialect import SEPARATORS, find_separator
from gaforge.io.raw import MAX_CELLS, refuse_oversize
from gaforge.io.readers.content import LARGE_BYTES, Content
from gaforge.io.readers.grid import Parsed, Spelling, parse_rows
from gaforge.io.readers.rows import Row, Split, split_header

_HEAD_LINES = 60
_HEAD_CHARACTERS = 2_000_000
_BULK_ROWS = 100
"""polars spends as long on setting up a column as Python does on this many cells."""


class Delimited:
    def __init__(self, content: bytes | Content, name: str) -> None:
        self.content = content if isinstance(content, Content) else Content(as_utf8(content, name))
        self.name = name
        self.sheet = ""
        head: list[str] = []
        for line in itertools.islice(filter(str.strip, self.content.lines()), _HEAD_LINES):
            head.append(line)
            if len(head) > 4 and sum(map(len, head)) > _HEAD_CHARACTERS:
                break
        self.separator = find_separator(head)
        self.format = f"{SEPARATORS[self.separator]}-separated text"

    def rows(self) -> Iterator[Row]:
        return self._tokenise(self.content.lines())

    @functools.cached_property
    def split(self) -> Split:
        return split_header(self.rows(), self.name)

    def typed_cells(self) -> list[list[str]]:
        """The first rows, as evidence of the decimal mark."""
        return [row.cells for row in self.split.head]

    def parse(self, spelling: Spelling) -> Parsed:
        split = self.split
        width = len(split.header.cells)
        if len(self.content.data) > MAX_CELLS:
            refuse_oversize(self.name, len(self.content.line_ends()) - split.header.line, width)
        if len(self.content.data) >= LARGE_BYTES and split.head and self._has_many_rows(split.head[-1]):
            from gaforge.io.readers.bulk import parse_bulk

            parsed = parse_bulk(self.content, split, self.separator, self._tokenise, spelling, self.name)
            if parsed is not None:
                return parsed
        below = (row for row in self.rows() if row.line > split.header.line)
        return parse_rows(Split(split.header, [], below).body(self.name), width, spelling, self.name)

    def _has_many_rows(self, typical: Row) -> bool:
        return len(self.content.data) >= _BULK_ROWS * (sum(map(len, typical.cells)) + len(typical.cells))

    def _tokenise(self, lines: Iterable[str]) -> Iterator[Row]:
        """All rows but the empty lines."""
        if self.separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        csv.field_size_limit(2**26)
        lines = iter(lines)
        number = 0
        for line in lines:
            height = 1
            if '"' in line or " " in line:
                cells, height = self._quoted_row(itertools.chain([line], lines), number)
            else:  # three times as quick
                cells = line.rstrip("\r\n").split(self.separator)
            number += height
            if len(cells) > 1 or (cells and (cells[0].strip() or (not cells[0] and line.strip("\r\n")))):
                yield Row(number, cells, height)

    def _quoted_row(self, lines: Iterator[str], lines_before: int) -> tuple[list[str], int]:
        """Its cells, and how many of the lines it took."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            return next(reader), reader.line_num
        except csv.Error as error:
            line = lines_before + reader.line_num
            raise InputError(f"{self.name}, line {line}: this cannot be read as a table ({error}).") from None
