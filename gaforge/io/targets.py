"""Label cells and follow-up times -> a Target. This is the one place that settles the kind of outcome."""

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data import events
from gaforge.data.cells import is_missing, looks_numeric
from gaforge.data.labels import TargetKind, are_several_numbers, find_classes, is_measurement
from gaforge.data.names import positions, require
from gaforge.errors import InputError
from gaforge.io.outcomes import Labels
from gaforge.io.raw import RawTable
from gaforge.io.reading import Reading
from gaforge.io.roles import Roles
from gaforge.targets import Continuous, Survival, Target, of_classes

Annotations = dict[str, list[str]]
_FEWEST_TIMES = 5
_NO_DURATION = "and --time needs numbers: how long each sample was followed, in one unit."


def follow_up(name: str, table: RawTable, annotations: Annotations) -> Labels:
    """That column of the label file or the annotations, or else of the table."""
    titles = [*table.header, *annotations]
    place = require([name], titles, "--time", f"{table.name}, with its labels,")[0]
    title = titles[place]
    if place >= len(table.header):
        return Labels(annotations[title], title, f"The time '{title}'", if_text=_NO_DURATION)
    source = f"{table.name}, time '{title}',"
    return Labels(table.text(place), title, source, numbers=table.values[:, place], if_text=_NO_DURATION)


def settle_outcome(reading: Reading, labels: Labels, times: Labels | None, kind: TargetKind, config: Config) -> None:
    """Fill in the reading's classes, or its events and time. `labels` are those of all tables."""
    settings = config.data
    reading.target = labels.name
    if times is not None:
        sets = events.censored_and_events(labels.cells, labels.name, settings, labels.source)
        reading.label_sets = [found.labels for found in sets]
        reading.time = times.name
        reading.reasons["time"] = "--time names it"
        return
    names_classes = bool(settings.positive_class or settings.negative_class)
    are_numbers = {"any": is_measurement, "numbers_if_several": are_several_numbers}.get(kind)
    if kind == "continuous" or (are_numbers and not names_classes and are_numbers(labels.cells)):
        return
    is_resc = config.general.task == "resc"
    sets = find_classes(labels.cells, "rare_class" if is_resc else kind, settings, labels.source)
    reading.classes = [found.name for found in sets]
    if any(found.labels != [found.name] for found in sets):
        reading.label_sets = [found.labels for found in sets]


def read_target(
    reading: Reading, labels: Labels | None, times: Labels | None, samples: list[str], decimal: str, comma: bool | None
) -> Target:
    """`comma` says whether the table's own numbers have decimal commas."""
    if labels is None:
        return unknown_target(reading, len(samples))
    sets = reading.label_sets or [[label] for label in reading.classes or ()]
    y = labels.values(sets, samples, decimal, comma)
    if times is None:
        return _target(reading, y)
    durations = times.values(None, samples, decimal, comma)
    for row in np.flatnonzero(durations < 0)[:1].tolist():
        raise InputError(
            f"{times.source} is negative for sample {samples[row]} ({times.cells[row]}). A follow-up time is 0 or "
            "more: correct the cell, or empty it."
        )
    return Survival(np.where(np.isnan(durations), np.nan, y), reading.target, times=durations)


def unknown_target(reading: Reading, samples: int) -> Target:
    unknown = np.full(samples, np.nan)
    return Survival(unknown, reading.target, times=unknown) if reading.time else _target(reading, unknown)


def _target(reading: Reading, y: Array) -> Target:
    return of_classes(y, reading.classes, reading.target) if reading.classes else Continuous(y, reading.target)


def set_aside_endpoints(reading: Reading, roles: Roles, annotations: Annotations, config: Config) -> Annotations:
    """Follow-up gives an event away, so no column of it may predict one. Returns the annotations that stay."""
    if not reading.time and not _is_named_like_events(reading):
        _ask_if_censored(reading, roles, config)
        return annotations
    table = roles.table
    named = [*config.data.adjust, config.data.weight, config.cv.study, config.select.exposure]
    kept = {title: cells for title, cells in annotations.items() if positions([title], named)[0] >= 0}
    if reading.time:
        for column in roles.open:
            if _is_endpoint(table.header[column], table, column):
                roles.set_aside(column, "stand-in", "it is named like another endpoint or its time")
        return kept | {title: cells for title, cells in annotations.items() if not _is_endpoint(title, cells)}
    in_table = [column for column in roles.open if events.names_a_follow_up(table.header[column])]
    timed = {table.header[column]: table.text(column) for column in in_table}
    answered = [config.cv.order_by, config.cv.group_by, *kept]
    timed |= {title: cells for title, cells in annotations.items() if positions([title], answered)[0] < 0}
    titles = [title for title, cells in timed.items() if events.names_a_follow_up(title) and _are_durations(cells)]
    if titles and not config.data.time:
        quoted = " or ".join(f"'{title}'" for title in titles)
        command = "" if config.general.task in ("signature", "select") else "use `gaforge signature` and "
        raise InputError(
            f"'{reading.target}' is named like an event, and {quoted} like its follow-up time. For survival, "
            f"{command}pass --time {' or --time '.join(titles)}. To compare two classes without that time, pass --time none"
            + (f"; if it is known beforehand and may predict, --use {titles[0]}." if titles[0] in table.header else ".")
        )
    roles.set_aside_named(titles, "stand-in", "it is named like the event's time")
    return {title: cells for title, cells in annotations.items() if title not in titles}


def _ask_if_censored(reading: Reading, roles: Roles, config: Config) -> None:
    if reading.classes or config.data.time or not events.names_survival(reading.target):
        return
    table = roles.table
    for column in roles.open:
        title = table.header[column]
        if events.names_an_event(title) and column not in roles.used and len(_distinct(table.text(column))) == 2:
            raise InputError(
                f"'{reading.target}' is named like a follow-up time, and '{title}' like its event. For survival, pass "
                f"--target {title} --time {reading.target}. If no time is censored, pass --time none."
            )


def _is_named_like_events(reading: Reading) -> bool:
    return events.names_an_event(reading.target) and events.may_be_events(reading.classes or [])


def _is_endpoint(title: str, source: RawTable | list[str], column: int = 0) -> bool:
    is_event = events.names_an_event(title)
    is_time = events.names_a_follow_up(title)
    if not (is_event or is_time):
        return False
    cells = source.text(column) if isinstance(source, RawTable) else source
    return (is_time and _are_durations(cells)) or (is_event and len(_distinct(cells)) == 2)


def _distinct(cells: list[str]) -> set[str]:
    return {cell for cell in set(cells) if not is_missing(cell)}


def _are_durations(cells: list[str]) -> bool:
    distinct = _distinct(cells)
    unsigned = sum(looks_numeric(cell) and not cell.startswith("-") for cell in distinct)
    return unsigned >= max(_FEWEST_TIMES, 0.9 * len(distinct))
