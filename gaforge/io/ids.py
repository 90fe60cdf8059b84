"""Which columns name or number the rows."""

import re

import numpy as np

from gaforge.arrays import Array, in_columns
from gaforge.data.cells import split_unit
from gaforge.data.dates import are_dates
from gaforge.io.raw import RawTable

_ID_WORD = r"(?:[ _.-]?(?:id|no|nr|num|number|code|name|key)s?\.?)"
_SAMPLE = re.compile(
    rf"unnamed: ?\d+|\.\.\.1|#? ?(?:(?:sample|specimen){_ID_WORD}?|(?:row|record|case){_ID_WORD}|ids?|names?|uuid|mrn)",
    re.I,
)
_SUBJECT = re.compile(
    rf"#? ?(?:host[ _.-])?(?:subject|subj|patient|participant|donor|individual|volunteer){_ID_WORD}?"
    rf"|(?:pat|pt|host|u?subj){_ID_WORD}|pid",
    re.I,
)
_UNIT = re.compile(
    rf"(?:person|customer|client|user|student|employee|animal|mouse|family|household|litter|cage|twin|pair){_ID_WORD}?",
    re.I,
)
"""Such a column may also hold a kind or a size, so only many values make it an id."""
_ID_SUFFIX = re.compile(r".*(?:[ _.-](?i:id)|[a-z]I[dD])")
_ROW_NUMBER = re.compile(r"#|n[or]?\.?|x|obs|index|idx|row|record|case|number|serial|level_0", re.I)
MANY_VALUES = 10


def names_samples(title: str) -> bool:
    return bool(_SAMPLE.fullmatch(title))


def names_subjects(table: RawTable, column: int) -> bool:
    return is_subject(table.header[column], table.text(column)) if may_be_id(table.header[column]) else False


def is_subject(title: str, cells: list[str]) -> bool:
    if _SUBJECT.fullmatch(title):
        return True
    if _SAMPLE.fullmatch(title):
        return not title.casefold().startswith("name") or len(set(cells)) > MANY_VALUES
    if not _UNIT.fullmatch(title):
        return False
    distinct = set(cells)
    return len(distinct) > min(MANY_VALUES, len(cells) / 2) and not any(
        re.fullmatch(r"\d+[.,]\d*[1-9]", cell) for cell in distinct
    )


def may_be_id(title: str) -> bool:
    """By its title alone."""
    if title[-1:].isdigit() and not title.startswith(("Unnamed", "...", "level_")):
        return False
    return not title or any(pattern.fullmatch(title) for pattern in (_SAMPLE, _SUBJECT, _UNIT, _ID_SUFFIX, _ROW_NUMBER))


def id_reason(table: RawTable, column: int) -> str:
    """Why a column is an id; empty if nothing says so."""
    title = table.header[column]
    values = table.values[:, column]
    has_words = bool(table.words[:, column].any())
    if not (has_words or may_be_id(title) or column == 0):
        return ""
    if not title:
        return "the first column has no name" if column == 0 and not are_dates(table.text(column)) else ""
    if names_subjects(table, column):
        return "it is named like one"
    if has_words:
        return "its words are all different" if _are_distinct_words(table, column) else ""
    if (values > np.floor(values)).any() or len(np.unique(values)) < len(table):
        return ""
    if _ID_SUFFIX.fullmatch(title):
        return "it is named like one"
    if _ROW_NUMBER.fullmatch(title) and is_increasing(values) and (len(title) > 1 or is_consecutive(values)):
        return "it numbers the rows"
    return "its numbers start with zeros" if any(re.match(r"0\d", cell) for cell in table.text(column)) else ""


def _are_distinct_words(table: RawTable, column: int) -> bool:
    cells = table.text(column)
    if len(set(cells[:1000])) < len(cells[:1000]) or len(set(cells)) < len(cells) or are_dates(cells):
        return False
    words = [cells[row] for row in np.flatnonzero(table.words[:, column])[:50]]
    units = {parts[1] if parts else None for parts in map(split_unit, words)}
    if None not in units and len(units) <= 3:  # measurements with their unit
        return False
    if _ID_SUFFIX.fullmatch(table.header[column]):
        return True
    mostly_words = 2 * int(np.count_nonzero(table.words[:, column])) > len(table)
    return mostly_words and (len(table) >= 5 or column == 0)


def is_increasing(values: Array) -> bool:
    return bool((np.diff(values) > 0).all())


def is_consecutive(values: Array) -> bool:
    """Whole numbers without a gap or a repeat, in any order."""
    return bool(values[0] % 1 == 0 and np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all())


def id_candidates(table: RawTable, columns: list[int]) -> dict[int, str]:
    """Those of the columns that are ids, each with the reason. The likeliest to name the samples comes first."""
    wordy = in_columns(table.words).tolist()
    possible = (column for column in columns if column == 0 or wordy[column] or may_be_id(table.header[column]))
    found = {column: reason for column in possible if (reason := id_reason(table, column))}
    if len(found) < 2:
        return found

    def rank(column: int) -> tuple[bool, bool, bool, int]:
        repeats = len(set(table.text(column))) < len(table)
        named = bool(table.header[column]) and names_samples(table.header[column])
        return repeats, not named, not wordy[column], column

    return {column: found[column] for column in sorted(found, key=rank)}
