"""A RawTable -> one with a row per sample, and nothing else in its rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from gaforge.data import sums, units
from gaforge.data.names import TARGET_NAMES, positions, refuse_duplicates
from gaforge.data.taxonomy import has_prefix, lineage_texts
from gaforge.errors import InputError
from gaforge.io import ids
from gaforge.io.layouts import Layout
from gaforge.io.metadata import Metadata
from gaforge.io.raw import RawTable
from gaforge.io.reading import Aside

_ABOUT_FEATURES = re.compile(r"(ncbi|clade)?_?tax(onomy)?_?ids?|start|end|length|entrez\w*|confidence", re.IGNORECASE)
_NAMES_FEATURES = re.compile(
    r"#? ?(feature|taxon|taxa|otu|asv|gene|probe|species|genus|protein|metabolite)s?([ _.-]?(id|name))?", re.I
)


@dataclass
class Sheet:
    table: RawTable
    layout: Layout
    lineages: dict[str, str] = field(default_factory=dict)
    """Feature -> its lineage, where the table gives one beside the name."""
    left_out: list[Aside] = field(default_factory=list)
    """The rows that are no samples."""

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def titles(self) -> list[str]:
        """Of the columns that may be features."""
        return self.table.matrix.names if self.table.matrix else self.table.header

    @property
    def has_header_ids(self) -> bool:
        """Whether the samples are named by the file's header, which is now the first column."""
        return self.table.is_transposed and not self.layout.header_is_variable


@dataclass(frozen=True)
class Orientation:
    features_in_rows: bool
    reason: str


def names_column(table: RawTable) -> int:
    """The column that names the rows: the first, unless that holds numbers and another holds distinct words."""
    first = table.values[:, 0]
    if table.words[:, 0].any():
        return 0
    for column in np.flatnonzero(table.words.all(axis=0)).tolist()[:10]:
        if len(set(table.text(column))) == len(table):
            is_named = bool(_NAMES_FEATURES.fullmatch(table.header[0])) or ids.names_samples(table.header[0])
            is_row_names = not table.header[0] and not ids.is_consecutive(first)
            return 0 if is_named or is_row_names else column
    return 0


def orientation_by_evidence(layout: Layout, labels: Metadata | None, target: str, id_name: str) -> Orientation | None:
    table = layout.table
    if layout.features_in_rows is not None:
        return Orientation(layout.features_in_rows, "that is how such a file lies")
    down = table.text(names_column(table))
    if labels is not None:
        return _by_sample_ids(table, down, labels)
    for wanted, what in (([target] if target else TARGET_NAMES, "target"), ([id_name] if id_name else [], "id")):
        if _count(table.header, wanted):
            return Orientation(False, f"the {what} is a column")
        if wanted and table.words[:, names_column(table)].any() and _count(down, wanted):
            return Orientation(True, f"the {what} is a row")
    return None


def _count(names: Sequence[str], wanted: Collection[str]) -> int:
    return len(set(map(str.casefold, wanted)).intersection(map(str.casefold, names)))


def _by_sample_ids(table: RawTable, down: list[str], labels: Metadata) -> Orientation | None:
    across = table.header[1:]
    for loosely in (False, True):
        in_header = labels.overlap(across, loosely)
        in_column = labels.overlap(down, loosely)
        if max(in_header / max(len(across), 1), in_column / len(down)) >= 0.5:
            break
    by_ids = Orientation(in_header > in_column, f"the ids of {labels.name} say so")
    if 2 * min(in_header, in_column) <= max(in_header, in_column) or min(in_header, in_column) < 3:
        return by_ids if in_header != in_column else None
    # Samples and features are both numbered.
    if (in_header == len(across)) != (in_column == len(down)) and in_header == in_column:
        return Orientation(in_header == len(across), by_ids.reason)
    if found := orientation_by_resemblance(table):
        return found
    raise InputError(
        f"The ids of {labels.name} fit both the rows and the columns of {table.name}. Pass "
        "--set data.features_in_rows=true if each column is a sample, or --set data.features_in_rows=false if each row is."
    )


def orientation_by_resemblance(table: RawTable) -> Orientation | None:
    """For a table whose samples nothing names."""
    names = names_column(table)
    numbers = np.delete(table.values, names, axis=1)
    if min(numbers.shape) > 2:
        rows_close, columns_close = (units.closed_at(units.totals(X)) is not None for X in (numbers, numbers.T))
        if rows_close != columns_close:
            return Orientation(columns_close, f"each {'column' if columns_close else 'row'} has the same total")
    corner = table.header[names]
    if _NAMES_FEATURES.fullmatch(corner) or corner.casefold().lstrip("#").startswith("sample"):
        return Orientation(bool(_NAMES_FEATURES.fullmatch(corner)), f"the names stand under '{corner}'")
    in_header, in_column = (
        np.mean(list(map(has_prefix, cells[:200]))) > 0.5 for cells in (table.header, table.text(names))
    )
    return Orientation(bool(in_column), "that is where the lineages are") if in_header != in_column else None


def make_sheet(layout: Layout, features_in_rows: bool, ignore: Sequence[str], keep_vacant: bool = False) -> Sheet:
    table = layout.table
    vacant = table.vacant_rows()
    if keep_vacant and not features_in_rows:
        vacant = vacant[vacant - np.arange(len(vacant)) == len(table) - len(vacant)]  # those at the end
    sheet = Sheet(table.without_rows(vacant), layout, dict(layout.lineages))
    if features_in_rows:
        _transpose(sheet, ignore)
    titles = sheet.table.header[sheet.has_header_ids :]
    refuse_duplicates([*filter(None, titles)], "feature or column names", table.name)
    if layout.annotations is None:
        _drop_summaries(sheet)
    return sheet


def _transpose(sheet: Sheet, ignore: Sequence[str]) -> None:
    """Columns that describe the features are left out."""
    table = sheet.table
    names = names_column(table)
    others = [column for column in range(len(table.header)) if column != names]
    wordy = set(
        np.flatnonzero(table.words.sum(axis=0) > 9 * np.count_nonzero(~np.isnan(table.values), axis=0)).tolist()
    )
    wordy = wordy - {names} if len(wordy - {names}) < len(others) else set()
    ignored = set(positions(ignore, table.header))
    samples = []
    for column in others:
        title = table.header[column]
        if column in ignored:
            sheet.left_out.append(Aside(name=title, role="ignored", reason="--ignore names it", is_row=True))
        elif title in sheet.layout.aside:
            sheet.left_out.append(Aside(name=title, role="bookkeeping", reason=sheet.layout.aside[title], is_row=True))
        elif column in wordy or _ABOUT_FEATURES.fullmatch(title) or (column == 0 and not title):
            sheet.left_out.append(
                Aside(name=title, role="bookkeeping", reason="it describes the features", is_row=True)
            )
        else:
            samples.append(column)
    if not samples:
        raise InputError(f"{table.name} has one column only. Separate the cells with tabs, commas or semicolons.")
    if lineages := lineage_texts({table.header[column]: table.text(column) for column in sorted(wordy - ignored)[:20]}):
        sheet.lineages = {name: text for name, text in zip(table.text(names), lineages, strict=True) if text}
    sheet.table = table.transposed(names, samples)


def _drop_summaries(sheet: Sheet) -> None:
    table = sheet.table
    wordy = table.words.any(axis=0)
    named: dict[int, str] = {}
    certain = set()
    for column in np.flatnonzero(wordy)[:5].tolist():
        cells = table.text(column)
        for name, is_certain in list(sums.summary_names(cells).items())[:20]:
            if cells.count(name) == 1:
                named[cells.index(name)] = name
                others = [cell for row, cell in enumerate(cells) if cell and table.words[row, column]]
                if is_certain and len(set(others)) == len(others):
                    certain.add(cells.index(name))
    numeric = np.flatnonzero(~wordy)
    block = table.values[:, numeric[0] : numeric[-1] + 1] if len(numeric) else table.values[:, :0]
    found = sorted({*sums.summary_rows(block, sorted(named)), *certain})
    for row in found:
        name = named.get(row) or table.text(0)[row] or f"row {row + 1}"
        sheet.left_out.append(Aside(name=name, role="summary", reason="a row that sums up the others", is_row=True))
    sheet.table = table.without_rows(found)
