"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from gaforge.data.names import require
from gaforge.errors import InputError, listing
from gaforge.io.raw import refuse_oversize
from gaforge.io.readers.grid import Parsed, Spelling, parse_rows
from gaforge.io.readers.rows import Row, Split, split_header


class Workbook:
    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        try:
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        except CalamineError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(f"{self.name} cannot be read as a workbook ({error}). Save it as .xlsx or CSV.")

    def _open(self, title: str) -> "Sheet":
        try:
            return Sheet(self.book.get_sheet_by_name(title, load_merged_cells=True), self.name)
        except CalamineError as error:
            raise self._unreadable(error) from None

    def sheets(self) -> list["Sheet"]:
        """Those that a user sees, and that hold anything."""
        visible = [sheet.name for sheet in self.book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return [sheet for sheet in map(self._open, visible) if sheet.grid]

    def sheet(self, title: str, preferred: str = "") -> "Sheet":
        """The one named, else the only one, else the `preferred` one, else the one that the others describe."""
        titles = self.book.sheet_names
        if title:
            return self._open(titles[require([title], titles, "--sheet", self.name)[0]])
        sheets = self.sheets()
        sheets = [sheet for sheet in sheets if sheet.sheet == preferred] or sheets
        sheets = _described_sheet(sheets) or sheets
        if len(sheets) > 1:
            names = listing(sheet.sheet for sheet in sheets)
            raise InputError(f"{self.name} has several sheets with content: {names}. Pick one with --sheet.")
        if not sheets:
            raise InputError(f"{self.name} is empty.")
        return sheets[0]


class Sheet:
    format = "workbook"

    def __init__(self, sheet: Any, name: str) -> None:
        self.name = name
        self.sheet: str = sheet.name
        refuse_oversize(name, sheet.total_height, sheet.total_width)
        self.grid: list[list[Any]] = sheet.to_python(skip_empty_area=False) if sheet.height else []
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            self._fill(top, left, bottom, right)

    @cached_property
    def split(self) -> Split:
        return split_header(self.rows(), self.name)

    def _fill(self, top: int, left: int, bottom: int, right: int) -> None:
        """A merged cell's value holds for all its cells; but a title that fills its row alone stays a title."""
        if top >= len(self.grid) or left >= len(self.grid[top]):
            return
        value = self.grid[top][left]
        if right > left and sum(cell != "" for cell in self.grid[top]) == 1:
            return
        for cells in self.grid[top : bottom + 1]:
            cells[left : right + 1] = [value] * len(cells[left : right + 1])

    def rows(self, comma: bool = False) -> Iterator[Row]:
        for line, values in enumerate(self.grid, 1):
            yield Row(line, [_spelled(value, comma) for value in values])

    def typed_cells(self) -> list[list[str]]:
        """Cells that Excel holds as numbers say nothing about the decimal mark of those it holds as text."""
        return [[value if isinstance(value, str) else "" for value in values] for values in self.grid]

    def parse(self, spelling: Spelling) -> Parsed:
        split = split_header(self.rows(spelling.comma), self.name)
        return parse_rows(split.body(self.name), len(split.header.cells), spelling, self.name)


def _described_sheet(sheets: list[Sheet]) -> list[Sheet]:
    """The one that holds nearly all the numbers, if each other one is about its rows or its columns."""
    if len(sheets) < 2:
        return []
    numbers = [sum(isinstance(cell, float) for cells in sheet.grid for cell in cells) for sheet in sheets]
    main = sheets[numbers.index(max(numbers))]
    sides = [{str(cell) for cells in main.grid[:3] for cell in cells}, {str(cells[0]) for cells in main.grid}]

    def describes(sheet: Sheet) -> bool:
        ids = {str(cells[0]) for cells in sheet.grid} - {""}
        return any(2 * len(ids & side) > len(ids) > 2 for side in sides)

    holds_most = max(numbers) >= 5 * sorted(numbers)[-2]
    return [main] if holds_most and all(describes(sheet) for sheet in sheets if sheet is not main) else []


def _spelled(value: Any, comma: bool) -> str:
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")
    return text.replace(".", ",") if comma else text
