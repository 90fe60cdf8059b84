"""QIIME 2's metadata files, by its specification."""

import csv
from collections.abc import Iterable

from gaforge.data.labels import INSDC_MISSING
from gaforge.errors import InputError

_IN_ANY_CASE = frozenset({"id", "sampleid", "sample id", "sample-id", "featureid", "feature id", "feature-id"})
_AS_WRITTEN = frozenset({"#SampleID", "#Sample ID", "#OTUID", "#OTU ID", "sample_name"})


def is_id_title(cell: str) -> bool:
    return cell.casefold() in _IN_ANY_CASE or cell in _AS_WRITTEN


def metadata_rows(lines: Iterable[str], name: str) -> list[list[str]] | None:
    """The header and the rows, all of its width. None unless the first row has a title that QIIME 2 takes for the ids."""
    rows: list[list[str]] = []
    schemes: list[str] = []
    reader = csv.reader(lines, dialect="excel-tab")
    try:
        for cells in ([cell.strip() for cell in row] for row in reader):
            if rows and cells[:1] == ["#q2:missing"]:
                schemes = cells
            elif not rows and cells and is_id_title(cells[0]):
                rows.append(cells[: max(place for place, title in enumerate(cells) if title) + 1])
            elif any(cells) and not cells[0].startswith("#"):
                if not rows or len(rows[0]) < 2:
                    return None
                width = len(rows[0])
                if any(cells[width:]):
                    raise InputError(f"{name}, line {reader.line_num} has more cells than the header's {width}.")
                rows.append((cells + [""] * width)[:width])
    except csv.Error:
        return None
    for column in (
        place for place, scheme in enumerate(schemes[: len(rows[0]) if rows else 0]) if scheme == "INSDC:missing"
    ):
        for cells in rows[1:]:
            cells[column] = "" if cells[column] in INSDC_MISSING else cells[column]
    return rows if len(rows) > 1 else None
