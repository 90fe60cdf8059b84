"""Which way a table lies, and which of its columns hold ids."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gaforge.errors import InputError, listing
from gaforge.tables.annotations import Annotations
from gaforge.tables.names import TARGET_NAMES, positions
from gaforge.tables.table import Table, transposed, with_columns
from gaforge.tables.units import scale_of

log = logging.getLogger(__name__)

_ID_NAME = re.compile(
    r"(?i:unnamed: ?\d+|\.\.\.1|#? ?(sample|row|subject|patient)?[ _.-]?(id|names?)|sample|index|row|)"
)
_ID_SUFFIX = re.compile(r".*([ _.-](?i:id)|[a-z]I[dD])")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
_ABOUT_SAMPLES = re.compile(
    r"(age|sex|gender|bmi|batch|year|day|week|visit|time|plate|run|site|weight|height|depth|(total|n|num)?[ _]?reads)"
    r"([ _.(]\D*)?",
    re.IGNORECASE,
)
_ABOUT_FEATURES = re.compile(
    r"(ncbi|clade)?_?tax_?ids?|start|end|length|taxonomy|taxon|consensus ?lineage", re.IGNORECASE
)


def without_totals(table: Table) -> Table:
    """A last row that is named as a total and holds its columns' sums or means is no sample."""
    last = len(table) - 1
    names = [words[last] for words in table.words.values() if last in words] + [
        cells[last] for cells in table.spelled.values()
    ]
    if last < 2 or not any(map(_TOTAL.fullmatch, names)):
        return table
    given, sums = table.values[last], np.nansum(table.values[:last], axis=0)
    adds_up = np.isclose(given, sums, rtol=0.01) | np.isclose(given, sums / last, rtol=0.01)
    if adds_up.sum() * 2 < np.count_nonzero(~np.isnan(given)):
        return table
    log.info(f"{table.name}: the totals in the last {'column' if table.turned else 'row'} are left out.")
    words = {
        column: kept for column, cells in table.words.items() if (kept := {r: w for r, w in cells.items() if r != last})
    }
    spelled = {column: cells[:last] for column, cells in table.spelled.items()}
    return replace(
        table,
        values=table.values[:last],
        words=words,
        spelled=spelled,
        lines=table.lines if table.turned else table.lines[:last],
    )


def with_names_first(table: Table) -> Table:
    """Where the first column holds measurements and another names the rows."""
    named = [column for column, words in table.words.items() if len(set(words.values())) == len(table)]
    if 0 in table.words or not named or _is_id(table, 0):
        return table
    return with_columns(table, [min(named), *(column for column in range(len(table.header)) if column != min(named))])


def features_in_rows(
    table: Table, labels: Annotations | None, target: str, features: Collection[str], otherwise: bool
) -> bool:
    """Follow the names that are known: those of features, else of samples, else of the target."""
    down, across = table.text(0), table.header[1:]

    def known(names: list[str], wanted: Collection[str]) -> int:
        return len({name.casefold() for name in names} & {name.casefold() for name in wanted})

    targets = [target] if target else TARGET_NAMES
    evidence = (
        known(down, features) - known(table.header, features),
        labels.overlap(across) - labels.overlap(down) if labels else 0,
        0 if labels else known(down, targets) - 2 * known(table.header, targets),
    )
    return next((lead > 0 for lead in evidence if lead), otherwise)


def with_samples_in_rows(table: Table, ignore: list[str]) -> Table:
    """Turn a table that has a row per feature, leaving out the columns that describe features."""
    ignored = set(positions(ignore, table.header))
    others = [column for column in range(1, len(table.header)) if column not in ignored]
    wordy = {column for column in table.words if np.isnan(table.values[:, column]).all() and table.strays(column)}
    described = {column for column in others if _ABOUT_FEATURES.fullmatch(table.header[column])}
    described |= wordy - {0} if len(wordy - {0}) < len(others) else set()
    if described:
        log.info(f"{table.name}: not read as samples: {listing(table.header[column] for column in sorted(described))}.")
    samples = [column for column in others if column not in described]
    if not samples:
        raise InputError(f"{table.name} has one column only. Separate the cells with tabs, commas or semicolons.")
    return without_totals(transposed(table, samples))


def id_columns(table: Table, candidates: list[int]) -> list[int]:
    """The columns that name or number the rows, and so predict nothing."""
    return [column for column in candidates if _is_id(table, column)]


def names_subjects(title: str) -> bool:
    return bool(title and (_ID_NAME.fullmatch(title) or _ID_SUFFIX.fullmatch(title)))


def about_samples(table: Table, candidates: list[int]) -> list[int]:
    """Numeric columns such as age or batch beside abundances, where they would count in each sample's total."""
    named = [column for column in candidates if _ABOUT_SAMPLES.fullmatch(table.header[column])]
    if not named or len(candidates) - len(named) < 20:
        return []
    return named if scale_of(table.values[:, sorted(set(candidates) - set(named))]) != "other" else []


def _is_id(table: Table, column: int) -> bool:
    title, rows = table.header[column], len(table)
    if _ID_NAME.fullmatch(title) and (title or column == 0):
        return bool(not (table.values[:, column] % 1 > 0).any())
    if column != 0 and column not in table.words and not _ID_SUFFIX.fullmatch(title):
        return False
    values = table.values[:, column]
    if len(set(table.text(column))) < rows or (values % 1 > 0).any():
        return False
    counts_rows = rows >= 10 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    all_words = rows >= 5 and table.is_text(column)
    padded = any(re.match(r"0[0-9]", cell) for cell in table.spelled.get(column, ()))
    return counts_rows or all_words or padded or bool(_ID_SUFFIX.fullmatch(title))
