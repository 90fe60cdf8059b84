"""Large, regular text -> a RawTable, with polars. It takes longer to load than a small table takes to read."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import polars as pl

from gaforge.arrays import Array
from gaforge.data.cells import MISSING
from gaforge.data.names import TARGET_NAMES
from gaforge.io.readers.content import Content
from gaforge.io.readers.grid import Parsed, Spelling, disown_huge
from gaforge.io.readers.rows import Row, Split, data_rows

_NUMBER_LIKE = r"^[\s\d.,'+\-−eE%]*$"
Tokenise = Callable[[Iterable[str]], Iterable[Row]]


class _Body:
    """The lines below the header. polars gives a row for each, so long as no cell spans lines."""

    def __init__(self, content: Content, split: Split, separator: str, tokenise: Tokenise) -> None:
        self.content = content
        self.separator = separator
        self.tokenise = tokenise
        self.skipped = split.header.line
        self.titles = [str(column) for column in range(len(split.header.cells))]
        self.texts: dict[int, pl.Series] = {}
        self.kept: Array | None = None
        """The rows that hold data, if not all do."""

    def read(self, as_text: Iterable[int], only: int | None = None) -> pl.DataFrame:
        types = dict.fromkeys(self.titles, pl.Float64()) | {str(column): pl.String() for column in as_text}
        return pl.read_csv(
            self.content.path or bytes(self.content.data),
            glob=False,
            has_header=False,
            skip_lines=self.skipped,
            separator=self.separator,
            schema=types,
            columns=None if only is None else [only],
        )

    @cached_property
    def line_ends(self) -> Array:
        ends = self.content.line_ends()[self.skipped - 1 :]
        return ends if self.content.data[-1:] == b"\n" else np.append(ends, len(self.content.data))

    def line(self, row: int) -> Row | None:
        text = self.content.data[self.line_ends[row] + 1 : self.line_ends[row + 1]].decode()
        return next((found._replace(line=self.skipped + row + 1) for found in self.tokenise([text])), None)

    def column(self, column: int) -> list[str]:
        cells = self.texts[column] if column in self.texts else self.read([column], only=column).to_series()
        return (cells if self.kept is None else cells.gather(self.kept)).fill_null("").to_list()

    def row(self, row: int) -> list[str]:
        found = self.line(row if self.kept is None else int(self.kept[row]))
        return ((found.cells if found else []) + [""] * len(self.titles))[: len(self.titles)]


def parse_bulk(
    content: Content, split: Split, separator: str, tokenise: Tokenise, spelling: Spelling, name: str
) -> Parsed | None:
    """None if the lines are not regular. Reading them one by one then names the fault, or gets past it."""
    body = _Body(content, split, separator, tokenise)
    try:
        frame = _read(body, split, spelling)
    except pl.exceptions.PolarsError:
        return None
    has_quotes = content.data.find(b'"') >= 0
    content.release()
    if not frame.height or (has_quotes and frame.height != len(body.line_ends) - 1):
        return None
    values = np.empty(frame.shape, order="F")
    words = np.zeros(frame.shape, dtype=bool, order="F")
    columns = frame.get_columns()
    for column, cells in enumerate(columns):
        if cells.dtype == pl.String:
            body.texts[column] = cells
        else:
            values[:, column] = cells.to_numpy()
    _read_texts(body.texts, spelling, values, words)
    disown_huge(values, words)

    # polars pads a short line, and knows no comments.
    suspect = columns[-1].is_null()
    if 0 in body.texts:
        suspect |= columns[0].str.starts_with("#").fill_null(False)
    suspects = suspect.arg_true().to_list()
    checked = data_rows(filter(None, map(body.line, suspects)), split.header.cells, name)
    dropped = set(suspects) - {row.line - body.skipped - 1 for row in checked}
    rows = np.arange(len(values))
    if dropped:
        rows = body.kept = np.delete(rows, list(dropped))
        values = values[rows]
        words = words[rows]
    return Parsed(values, words, rows + body.skipped + 1, body) if len(rows) else None


def _read(body: _Body, split: Split, spelling: Spelling) -> pl.DataFrame:
    """Columns whose first cells are plain numbers are parsed as such, unless a later cell is none."""
    everything = range(len(body.titles))
    if spelling.comma:
        return body.read(everything)
    as_text = {0, *(column for column, title in enumerate(split.header.cells) if title.casefold() in TARGET_NAMES)}
    for row in split.head[: 12 if len(everything) < 1000 else 3]:
        as_text.update(
            column for column, cell in enumerate(row.cells[: len(everything)]) if cell.strip("0123456789.-e")
        )
    try:
        return body.read(as_text)
    except pl.exceptions.ComputeError:
        return body.read(everything)


def _read_texts(texts: dict[int, pl.Series], spelling: Spelling, values: Array, words: Array) -> None:
    """Many columns at a time, as one. What polars cannot convert but may be a number is read by our own rules."""
    columns = list(texts)
    step = max(1, 2_000_000 // len(values))
    for start in range(0, len(columns), step):
        chosen = columns[start : start + step]
        cells = pl.concat([texts[column] for column in chosen])
        plain = (
            cells.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True) if spelling.comma else cells
        )
        numbers = plain.cast(pl.Float64, strict=False)
        failed = (numbers.is_null() & cells.is_not_null()).arg_true()
        found = numbers.to_numpy(writable=True)
        is_word = np.zeros(len(found), dtype=bool)
        strays = cells.gather(failed)
        bare = strays.str.strip_chars().str.to_lowercase()
        is_word[failed] = ~bare.is_in([*MISSING, *spelling.missing_marks]).to_numpy()
        number_like = strays.str.contains(_NUMBER_LIKE)
        doubtful = strays.filter(number_like).to_list()
        read = {cell: spelling.read(cell) for cell in set(doubtful)}
        places = failed.filter(number_like).to_numpy()
        found[places] = [read[cell][0] for cell in doubtful]
        is_word[places] = [read[cell][1] for cell in doubtful]
        values[:, chosen] = found.reshape(len(chosen), -1).T
        words[:, chosen] = is_word.reshape(len(chosen), -1).T
