"""A GEO series matrix: lines about the series and its samples, and then a table with a row per probe."""

import csv
from collections import defaultdict

from gaforge.config.common import Data
from gaforge.errors import InputError
from gaforge.io.raw import RawTable
from gaforge.io.readers.delimited import Delimited
from gaforge.io.readers.spelled import table_of
from gaforge.io.readers.typed import matrix_table

START = b"!Series_"
_BEGIN = b"!series_matrix_table_begin"
_END = b"!series_matrix_table_end"
_KEPT_LINES = {"!Sample_title": "title", "!Sample_source_name_ch1": "source name", "!Sample_platform_id": "platform"}


def read(content: bytes, name: str, settings: Data) -> RawTable:
    preamble, _, rest = content.partition(_BEGIN)
    body, ending, _ = rest.partition(_END)
    if not ending:
        raise InputError(f"{name} is a GEO series matrix that is cut short. Download it again.")
    if body.strip().count(b"\n") < 1:
        raise InputError(
            f"{name} describes its samples but holds no values, as is usual for sequencing. Use the series' supplementary table."
        )
    # The empty lines keep the numbers of the others.
    table = table_of(
        Delimited(b"\n" * preamble.count(b"\n") + body, name), settings.model_copy(update={"decimal": "point"})
    )
    for row, column in zip(*table.words[:, 1:].nonzero(), strict=True):
        raise InputError(
            f"{table.place(row, column + 1)}: '{table.text(column + 1)[row][:80]}' is not a usable number."
        )
    samples = table.header[1:]
    annotations = _annotations(preamble.decode().splitlines(), len(samples))
    return matrix_table(name, "GEO series matrix", samples, table.text(0), table.values[:, 1:].T, annotations)


def _annotations(lines: list[str], samples: int) -> dict[str, list[str]]:
    """A characteristic is `name: value`, and need not stand on the same line for every sample."""
    found: dict[str, list[str]] = defaultdict(lambda: [""] * samples)
    for title, *cells in csv.reader((line for line in lines if line.startswith("!Sample_")), delimiter="\t"):
        for sample, cell in enumerate(cells[:samples]):
            if title in _KEPT_LINES:
                found[_KEPT_LINES[title]][sample] = cell.strip()
            elif title.startswith("!Sample_characteristics") and cell.strip():
                key, colon, value = cell.partition(":")
                channel = " (channel 2)" * title.endswith("ch2")
                found[(key.strip() if colon else "characteristics") + channel][sample] = (
                    value if colon else cell
                ).strip()
    return dict(found)
