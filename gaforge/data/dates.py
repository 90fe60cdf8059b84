"""Columns of dates."""

import re
from collections.abc import Collection, Sequence
from typing import Literal

import numpy as np

from gaforge.arrays import Array
from gaforge.data.cells import is_missing

DateOrder = Literal["day_first", "month_first"]

SERIAL_OF_1970 = 25_569
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_DAY = r"[0-3]?\d"
_TIME = r"(?:(?:T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?)?"
_IN_NUMBERS = re.compile(rf"({_DAY})([-/.]) ?({_DAY})\2 ?(?:{_YEAR}|\d\d){_TIME}", re.IGNORECASE)
_UNAMBIGUOUS = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_YEAR}[-/.][01]?\d[-/.]{_DAY}|{_YEAR}[-/](?:0\d|1[012])|(?:0?\d|1[012])/{_YEAR}|{_YEAR}[- ]?Q[1-4]|{_YEAR}M[01]?\d"
    rf"|{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*(?:{_YEAR}|\d\d)|{_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}"
    rf"|{_MONTH}[- ]{_YEAR}){_TIME}",
    re.IGNORECASE,
)


def is_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_UNAMBIGUOUS.fullmatch(cell) or _IN_NUMBERS.fullmatch(cell))


def are_dates(cells: Sequence[str]) -> bool:
    """A few cells such as `unknown` do not make dates into text."""
    first = [cell for cell in cells[:200] if not is_missing(cell)][:20]
    if first and not any(map(is_date, first)):
        return False
    distinct = [cell for cell in set(cells) if not is_missing(cell)]
    return sum(map(is_date, distinct)) > 0.7 * len(distinct)


def are_packed_dates(values: Array) -> bool:
    """Whole numbers such as 20240131."""
    values = values[~np.isnan(values)]
    if len(values) < 5 or not 19000101 <= values.min() <= values.max() <= 21001231:
        return False
    months = values // 100 % 100
    days = values % 100
    return bool(((values % 1 == 0) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def names_a_date(title: str) -> bool:
    return bool(re.search(r"(?:^|[\W_])(?i:dat(?:e|um))(?:$|[\W_])|[a-z]Date$", title))


def names_a_time(title: str) -> bool:
    return names_a_date(title) or title.casefold() in ("time", "year", "month", "week", "day", "hour")


def are_years(values: Array) -> bool:
    """Whether they are the years of rows in time order, whole or with decimals."""
    steps = np.diff(values)
    return bool(
        ((values >= 1600) & (values < 2200)).all() and steps.any() and ((steps >= 0).all() or (steps <= 0).all())
    )


def are_serial_dates(values: Array) -> bool:
    """Whether they could be Excel's days since 1900, from 1941 to 2091."""
    return bool(np.fmin.reduce(values) >= 15_000 and np.fmax.reduce(values) <= 70_000)


def possible_orders(cells: Collection[str]) -> list[DateOrder]:
    """How 01/02/2024 may be meant, to judge by the other cells. One order stands for both where none is in doubt."""
    fields = [(int(found[1]), int(found[3])) for found in map(_IN_NUMBERS.fullmatch, set(cells)) if found]
    if any(first > 12 for first, _ in fields):
        return ["day_first"]
    if any(second > 12 for _, second in fields) or all(first == second for first, second in fields):
        return ["month_first"]
    return ["day_first", "month_first"]


def days_since_1970(cells: Sequence[str], order: DateOrder) -> Array:
    """NaN for a cell that is no date."""
    import pandas as pd

    distinct, places = np.unique(np.array(cells, dtype=object), return_inverse=True)
    dated = np.array([is_date(cell) or (len(cell) == 8 and cell.isdigit()) for cell in distinct])
    # The day's place is in question only where the year comes last.
    day_first = np.array([order == "day_first" and bool(_IN_NUMBERS.fullmatch(cell)) for cell in distinct])
    distinct = np.array(
        [re.sub(r"^(\d{4})(?:M(?=\d)| (?=Q))", r"\1-", cell, flags=re.I) for cell in distinct], dtype=object
    )
    days = np.full(len(distinct), np.nan)
    for flag in (False, True):
        chosen = dated & (day_first == flag)
        if chosen.any():
            moments = pd.to_datetime(distinct[chosen], format="mixed", dayfirst=flag, errors="coerce", utc=True)
            days[chosen] = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return days[places]
