"""Which rows of a table belong together, and whether they follow one another in time."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from gaforge.arrays import Array, take
from gaforge.config import Config
from gaforge.config.common import Data
from gaforge.data import abundances, dates, groups, serial
from gaforge.data.categories import encode_levels
from gaforge.data.cells import is_missing, looks_numeric, parse_number
from gaforge.data.names import positions, require
from gaforge.errors import InputError, listing
from gaforge.io import columns, ids
from gaforge.io.reading import Reading
from gaforge.io.roles import Roles
from gaforge.stats.design import Design
from gaforge.targets import Target

log = logging.getLogger(__name__)

Annotations = dict[str, list[str]]
_FEWEST_GROUPS = 5


def is_off(setting: str) -> bool:
    return setting.casefold() == "none"


def cell_codes(cells: list[str]) -> Array:
    """In the sorted order of the values. Each empty cell is a group of its own."""
    return groups.codes_of(encode_levels(cells)[0])


def named_column(name: str, annotations: Annotations, flag: str, samples: list[str]) -> tuple[str, list[str]]:
    """An annotation that a setting names, with its title as the file spells it."""
    titles = list(annotations)
    if not titles:
        raise InputError(
            f"{flag}: there is no column '{name}'. Add it to the table, the label file or data.sample_annotations."
        )
    title = titles[require([name], titles, flag, "the table or its annotations")[0]]
    if lacking := [sample for sample, cell in zip(samples, annotations[title], strict=True) if not cell]:
        raise InputError(f"{flag}: '{name}' is empty for {listing(lacking)}. Fill it in.")
    return title, annotations[title]


@dataclass
class Grouping:
    """The groups found so far, and the columns that gave them."""

    rows: int
    codes: Array | None = None
    reasons: dict[str, str] = field(default_factory=dict)
    duplicates: int = 0

    @property
    def count(self) -> int:
        return self.rows if self.codes is None else len(np.unique(self.codes))

    def join(self, codes: Array) -> bool:
        """Not if that joins nothing, or would merge the groups so far into a handful."""
        merged = codes if self.codes is None else groups.joined(self.codes, codes)
        count = len(np.unique(merged))
        if count == self.count or count < (2 if self.codes is None else _FEWEST_GROUPS):
            return False
        self.codes = merged
        return True

    def join_subjects(self, annotations: Annotations) -> None:
        for title, cells in sorted(annotations.items()):
            if title and title not in self.reasons and ids.is_subject(title, cells) and self.join(cell_codes(cells)):
                self.reasons[title] = "it repeats, and is named like a subject"

    def join_duplicates(self, X: Array, y: Array | None = None) -> None:
        codes = groups.duplicate_codes(X, y)
        if codes is not None and self.join(codes):
            self.duplicates = len(codes) - len(np.unique(codes))

    def in_words(self) -> str:
        found = [f"'{title}': {reason}" for title, reason in self.reasons.items()]
        found += [f"{self.duplicates:,} rows duplicate another"] * (self.duplicates > 0)
        return "; ".join(found) or "no column names subjects or carries the target, and no sample is there twice"


def read_design(
    reading: Reading, roles: Roles, annotations: Annotations, samples: list[str], target: Target, config: Config
) -> Design:
    """`annotations` are those of other files. The columns that give groups are set aside."""
    everything = roles.annotations(with_ids=True) | annotations
    spoken_for = [
        name
        for name in (config.cv.study, config.data.weight, config.select.exposure)
        if name.casefold() != config.cv.group_by.casefold()
    ]
    everything = {
        title: cells for title, cells in everything.items() if not title or positions([title], spoken_for)[0] < 0
    }
    grouping = _grouping(reading, roles, everything, samples, target, config)
    for title, reason in grouping.reasons.items():
        roles.make_group(title, reason)
    reading.group_by = next(iter(grouping.reasons), None)
    reading.group_columns = list(grouping.reasons)
    reading.reasons["group_by"] = "--group-by says so" if is_off(config.cv.group_by) else grouping.in_words()
    codes = None if grouping.codes is None else _in_any_row_order(grouping.codes, samples, bool(grouping.reasons))
    times = _times(reading, _years(roles) | everything, samples, target, codes, config)
    if (
        codes is None
        and times is None
        and not (is_off(config.cv.order_by) or config.has_studies)
        and target.runs_like_a_series()
    ):
        doubt = (
            "Neighbouring rows have far more alike targets than chance gives, and random folds flatter a series. If the "
            "rows are in time order, name a column of their times or numbers with --order-by; if not, pass --order-by none."
        )
        if config.general.cv or config.data.holdout_ratio:
            raise InputError(doubt)
        log.warning(doubt)
    return Design(codes, times)


def _years(roles: Roles) -> Annotations:
    """Features that are the years of a series. They stay features."""
    table = roles.table
    titled = [] if table.matrix else [column for column in roles.open if dates.names_a_time(table.header[column])]
    return {table.header[column]: table.text(column) for column in titled if dates.are_years(table.values[:, column])}


def _in_any_row_order(codes: Array, samples: list[str], keep_order: bool) -> Array:
    """Groups numbered by their column's values, or else by their first ids, so that no fold depends on the file's order."""
    codes = np.unique(codes, return_inverse=True)[1]
    if keep_order:
        return codes
    by_id = np.array(sorted(range(len(samples)), key=lambda row: (len(samples[row]), samples[row])))
    return np.argsort(np.argsort(np.unique(codes[by_id], return_index=True)[1]))[codes]


def _grouping(
    reading: Reading, roles: Roles, annotations: Annotations, samples: list[str], target: Target, config: Config
) -> Grouping:
    stated = config.cv.group_by
    grouping = Grouping(len(samples))
    if is_off(stated):
        return grouping
    if stated:
        title, cells = named_column(stated, annotations, "--group-by", samples)
        grouping.codes = cell_codes(cells)
        grouping.reasons[title] = "--group-by names it"
        if config.cv.leave_one_group_out:
            return grouping
    grouping.join_subjects(annotations)
    X = roles.feature_cells()
    duplicates = Grouping(len(samples))
    y = target.numbers
    duplicates.join_duplicates(X, y)
    for title, values, place in _candidates(roles, annotations, X, reading.omics):
        # One row stands for each group so far: a subject's age or a duplicate's value is no new evidence.
        known = [part for part in (grouping.codes, duplicates.codes) if part is not None]
        units = groups.joined(known[0], known[-1]) if known else np.arange(len(y))
        rows = np.unique(np.where(np.isnan(y), -1, units), return_index=True)[1]
        rows = np.sort(rows[~np.isnan(y[rows])])[:20_000]
        is_number = values.dtype == float
        others = np.delete(np.arange(X.shape[1]), [] if place is None else place)[:: 1 + X.shape[1] // 100]
        if title in grouping.reasons or not len(rows):
            continue
        carries = groups.carries_target(values[rows], target.take(rows), X[np.ix_(rows, others)], is_number)
        if is_number and not carries and not dates.names_a_time(title) and title != config.cv.order_by:
            carries = _numbers_subjects(title, values[rows], target.take(rows), place is not None)
        if carries and grouping.join(groups.codes_of(values)):
            grouping.reasons[title] = "its rows share their target, value by value"
    if duplicates.codes is not None and grouping.join(duplicates.codes):
        grouping.duplicates = duplicates.duplicates
    return grouping


def _numbers_subjects(title: str, values: Array, target: Target, is_feature: bool) -> bool:
    alike = groups.numbering_agreement(values, target)
    if alike and is_feature and not (target.is_discrete and alike == 1):
        raise InputError(
            f"'{title}' numbers {len(np.unique(values)):,} groups of rows, and the target follows it. If they are "
            f"subjects, whose rows must stay together, pass --group-by {title}. If it is a measurement, pass --use {title}."
        )
    return alike > 0


def _candidates(
    roles: Roles, annotations: Annotations, X: Array, omics: bool
) -> Iterator[tuple[str, Array, int | None]]:
    """Each column's title, its numbers or codes, and its place among the features. Those with most values come first."""
    table = roles.table
    features = roles.features
    found: list[tuple[str, Array, int | None]] = []
    for title, cells in annotations.items():
        if groups.MANY_GROUPS <= len(distinct := set(cells)) < len(cells) and not dates.are_dates(cells):
            is_number = all(looks_numeric(cell) or is_missing(cell) for cell in distinct)
            found.append((title, _numbers(cells) if is_number else cell_codes(cells), None))
    names = [table.header[column] for column in features]
    places = list(range(len(features)))
    if omics and len(features) > 200:
        places = sorted(abundances.odd_names(names))
    repeating = groups.repeating_columns(take(X, places, 1)) if places else []
    for place in (places[found] for found in repeating):
        if features[place] not in roles.used - roles.categorical:
            values = groups.codes_of(X[:, place]) if names[place] in roles.levels else X[:, place]
            found.append((names[place], values, place))

    def likeliest(candidate: tuple[str, Array, int | None]) -> tuple[bool, bool, int, str]:
        title, values, _ = candidate
        return values.dtype == float, bool((values > np.floor(values)).any()), -len(np.unique(values[:5000])), title

    yield from sorted(found, key=likeliest)


def _numbers(cells: list[str]) -> Array:
    numbers = {cell: parse_number(cell, "," in cell and "." not in cell) for cell in set(cells)}
    return np.array([numbers[cell] for cell in cells])


def moments(title: str, cells: list[str], settings: Data) -> Array:
    """Dates in days, or numbers as they are; NaN for any other cell."""
    if dates.are_dates(cells):
        return dates.days_since_1970(cells, columns.date_order(cells, title, settings))
    return _numbers(cells)


def _times(
    reading: Reading, annotations: Annotations, samples: list[str], target: Target, codes: Array | None, config: Config
) -> Array | None:
    stated = config.cv.order_by
    if is_off(stated):
        reading.reasons["order_by"] = "--order-by says so"
        return None
    if stated:
        title, cells = named_column(stated, annotations, "--order-by", samples)
        times = moments(title, cells, config.data)
        for row in np.flatnonzero(np.isnan(times))[:1].tolist():
            raise InputError(
                f"--order-by: '{cells[row][:80]}' of sample {samples[row]} is neither a date nor a number."
            )
        reading.order_by = title
        reading.reasons["order_by"] = "--order-by names it"
        return times
    dated = {title: cells for title, cells in sorted(annotations.items()) if _holds_dates(title, cells)}
    reading.reasons["order_by"] = "the target does not follow the dates" if dated else "there are no dates"
    if config.cv.leave_one_group_out or config.has_studies:
        return None
    best: tuple[float, str] = (serial.FOLLOWS_ORDER, "")
    for title, cells in dated.items():
        # Either order of day and month serves as evidence; the question is asked only if it matters.
        orders = dates.possible_orders(cells) if config.data.dates == "auto" else [config.data.dates]
        readings = (
            [dates.days_since_1970(cells, order) for order in orders] if dates.are_dates(cells) else [_numbers(cells)]
        )
        best = max(best, *((_follows(times, target, codes), title) for times in readings))
    if not best[1]:
        return None
    reading.order_by = best[1]
    reading.reasons["order_by"] = "the target is autocorrelated in the order of these dates"
    times = moments(best[1], dated[best[1]], config.data)
    return np.where(np.isnan(times), np.nanmin(times), times)  # an undated row is only learned from


def _holds_dates(title: str, cells: list[str]) -> bool:
    if not looks_numeric(next((cell for cell in cells if cell), "")):
        return dates.are_dates(cells)
    numbers = _numbers(cells)
    if dates.names_a_time(title) and dates.are_years(numbers):
        return True
    return dates.are_packed_dates(numbers) or (dates.names_a_date(title) and dates.are_serial_dates(numbers))


def _follows(times: Array, target: Target, codes: Array | None) -> float:
    """The evidence of autocorrelation, among one row of each group. Rows of one moment come in a fixed random order."""
    y = target.numbers
    rows = np.flatnonzero(~np.isnan(times) & ~np.isnan(y))
    rows = rows[np.argsort(y[rows], kind="stable")][np.random.default_rng(0).permutation(len(rows))]
    rows = rows[np.argsort(times[rows], kind="stable")]
    if codes is not None:
        rows = rows[np.sort(np.unique(codes[rows], return_index=True)[1])]
    return serial.serial_evidence(target.take(rows)) if len(np.unique(times[rows])) > 5 else 0.0


def later_design(reading: Reading, annotations: Annotations, samples: list[str], X: Array, group_by: str) -> Design:
    """A later table's own groups and times, for its intervals."""
    grouping = Grouping(len(samples))
    if group_by and not is_off(group_by):
        grouping.codes = cell_codes(named_column(group_by, annotations, "--group-by", samples)[1])
    elif not group_by:
        titles = list(annotations)
        for place in positions(reading.group_columns, titles):
            if place >= 0:
                grouping.join(cell_codes(annotations[titles[place]]))
        grouping.join_subjects(annotations)
        grouping.join_duplicates(X)
    times = None
    if reading.order_by in annotations:
        cells = annotations[reading.order_by]
        times = (
            dates.days_since_1970(cells, dates.possible_orders(cells)[0]) if dates.are_dates(cells) else _numbers(cells)
        )
    return Design(grouping.codes, times)
