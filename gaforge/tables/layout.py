"""Which way a table lies, and which of its columns hold ids."""

import logging
import re
from collections.abc import Collection

import numpy as np

from gaforge.errors import InputError, listing
from gaforge.tables.annotations import Annotations
from gaforge.tables.names import TARGET_NAMES, positions
from gaforge.tables.table import Table, transposed

log = logging.getLogger(__name__)

_ID_NAME = re.compile(
    r"(?i:unnamed: ?\d+|\.\.\.1|#? ?(sample|row|subject|patient)?[ _.-]?(id|names?)|sample|index|row|)"
)
_ID_SUFFIX = re.compile(r".*([ _.-](?i:id)|[a-z]I[dD])")
_ABOUT_FEATURES = re.compile(r"(ncbi|clade)?_?tax_?ids?|taxonomy|taxon|consensus ?lineage", re.IGNORECASE)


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
    return transposed(table, samples)


def id_columns(table: Table, candidates: list[int]) -> list[int]:
    """The columns that name or number the rows, and so predict nothing."""
    return [column for column in candidates if _is_id(table, column)]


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
    all_words = rows >= 5 and len(table.strays(column)) * 2 > rows
    padded = any(re.match(r"0[0-9]", cell) for cell in table.spelled.get(column, ()))
    return counts_rows or all_words or padded or bool(_ID_SUFFIX.fullmatch(title))
