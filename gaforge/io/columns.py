"""What the cells of a column are: numbers, numbers with a unit, dates or categories."""

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Data
from gaforge.data import dates
from gaforge.data.categories import are_genotypes, case_variants
from gaforge.data.cells import is_missing, is_unit, parse_number, split_unit
from gaforge.data.dates import DateOrder
from gaforge.data.serial import BEYOND_CHANCE
from gaforge.errors import InputError
from gaforge.io.raw import RawTable

_FEW_VALUES = 10


def holds_dates(table: RawTable, column: int) -> bool:
    if table.words[:, column].any():
        return dates.are_dates(table.text(column))
    values = table.values[:, column]
    return dates.are_packed_dates(values) or (
        dates.names_a_date(table.header[column]) and dates.are_serial_dates(values)
    )


def days(table: RawTable, column: int, usual: DateOrder) -> Array:
    """A column of dates in days since 1970."""
    cells = table.text(column)
    if not table.words[:, column].any() and dates.are_serial_dates(table.values[:, column]):
        return table.values[:, column] - dates.SERIAL_OF_1970
    orders = dates.possible_orders(cells)
    found = dates.days_since_1970(cells, orders[0] if len(orders) == 1 else usual)
    for row in np.flatnonzero(np.isnan(found)).tolist():
        if not is_missing(cells[row]):
            raise InputError(
                f"{table.place(row, column)}: '{cells[row][:80]}' is not a date. Write it as 2024-01-31, or empty it."
            )
    return found


def date_order(cells: list[str], title: str, settings: Data) -> DateOrder:
    if settings.dates != "auto":
        return settings.dates
    orders = dates.possible_orders(cells)
    if len(orders) > 1:
        # Where one reading leaves the file in order and the other scrambles it, the first is meant.
        orders = [order for order in orders if not (np.diff(dates.days_since_1970(cells, order)) < 0).any()]
    if not orders:
        raise InputError(
            f"The dates of '{title}', such as {cells[0]}, may start with the day or with the month. "
            "Pass --set data.dates=day_first or --set data.dates=month_first."
        )
    return orders[0]


def shared_affix(table: RawTable, column: int) -> str | None:
    """The unit that all of a column's words carry, such as #kg. A bound, such as <5, is none."""
    affixes = set()
    words = distinct_words(table, column)
    for word in words:
        if not (parts := split_unit(word)) or np.isnan(parse_number(parts[0], table.source.comma)):
            return None
        affixes.add(parts[1].casefold())
    if len(affixes) != 1 or len(words) < 3 or not is_unit(affix := affixes.pop()):
        return None
    return affix


def distinct_words(table: RawTable, column: int) -> set[str]:
    cells = table.text(column)
    rows = np.flatnonzero(table.words[:, column])
    return set(cells) if len(rows) == len(cells) else {cells[row] for row in rows.tolist()}


def is_text(table: RawTable, column: int) -> bool:
    """Whether a column with words holds categories, and not measurements with some cells amiss."""
    values = table.values[:, column]
    numbers = np.unique(values[~np.isnan(values)])
    words = distinct_words(table, column)
    decorated = sum(split_unit(word) is not None for word in words)
    plain = len(words) - decorated
    if len(numbers) + decorated > max(_FEW_VALUES, plain):
        return False
    only_a_mark = len(words) == 1 and len(numbers) > 2
    return not only_a_mark and bool(np.count_nonzero(table.words[:, column]) > np.count_nonzero(~np.isnan(values)))


def refuse_words(table: RawTable, column: int, advice: str) -> None:
    for row in np.flatnonzero(table.words[:, column])[:1].tolist():
        raise InputError(
            f"{table.place(row, column)}: '{table.text(column)[row][:80]}' is not a usable number. {advice}"
        )


def without_affix(table: RawTable, column: int, affix: str) -> Array:
    cells = table.text(column)
    values = table.values[:, column].copy()
    for row in np.flatnonzero(table.words[:, column]).tolist():
        number, found = split_unit(cells[row]) or ("", "")
        values[row] = parse_number(number, table.source.comma)
        if found.casefold() != affix or np.isnan(values[row]):
            raise InputError(
                f"{table.place(row, column)}: '{cells[row][:80]}' is not written like the training table's "
                f"{affix.replace('#', '12')}. Convert it."
            )
    return values


def case_counts(cells: list[str], y: Array, settings: Data) -> bool:
    """Whether spellings that differ in letter case are different categories: alleles are, and those whose targets differ."""
    if settings.letter_case != "auto":
        return settings.letter_case == "keep"
    variants = case_variants(cells)
    if not variants or are_genotypes(variants):
        return bool(variants)
    texts = np.array(cells, dtype=object)
    for spellings in (spellings for spellings in variants if len(spellings[0]) <= 3 and not is_missing(spellings[0])):
        targets = [y[(texts == spelling) & ~np.isnan(y)] for spelling in spellings]
        pooled = np.concatenate(targets)
        if min(map(len, targets)) >= 5 and any(
            abs(part.mean() - pooled.mean())
            > BEYOND_CHANCE * pooled.std() * np.sqrt(1 / len(part) - 1 / len(pooled))
            > 0
            for part in targets
        ):
            return True
    return False
