"""How far a run is: a bar on a terminal, and a line now and then in a log file."""

import contextlib
import datetime
import sys
import threading
import time
from collections.abc import Callable, Iterator

from gaforge.cli.messages import write_error
from gaforge.errors import printable
from gaforge.evolution.context import Progress

Watch = Callable[[Progress], None]
SECONDS_PER_LINE = 30.0


def watching(quiet: bool, colour: bool) -> contextlib.AbstractContextManager[Watch | None]:
    if quiet:
        return contextlib.nullcontext()
    return _bar(colour) if sys.stderr.isatty() else _lines()


class Pace:
    """Of the current stage. A search that stops early takes less than it foresees."""

    def __init__(self, now: float) -> None:
        self.started = now
        self.first = self.latest = (now, Progress("Working", 0, 0))

    def note(self, state: Progress, now: float) -> None:
        before = self.latest[1]
        if state.stage != before.stage or state.done < before.done:
            self.first = (now, state)
        self.latest = (now, state)

    def line(self, now: float) -> str:
        (begun, first) = self.first
        (noted, state) = self.latest
        parts = [f"{state.stage} {state.done:,} of {state.total:,}" if state.total else state.stage, state.note]
        if state.total and state.done > first.done:
            per_step = (noted - begun) / (state.done - first.done)
            left = max(per_step * (state.total - state.done) - (now - noted), 0)
            parts.append(f"about {_clock(left)} left")
        else:
            parts.append("time left not known yet")
        return f"[{_clock(now - self.started)}] {', '.join(filter(None, parts))}\n"


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


@contextlib.contextmanager
def _lines() -> Iterator[Watch]:
    pace = Pace(time.monotonic())
    ended = threading.Event()

    def write_now_and_then() -> None:
        while not ended.wait(SECONDS_PER_LINE):
            write_error(printable(pace.line(time.monotonic())))

    threading.Thread(target=write_now_and_then, daemon=True).start()
    try:
        yield lambda state: pace.note(state, time.monotonic())
    finally:
        ended.set()


@contextlib.contextmanager
def _bar(colour: bool) -> Iterator[Watch]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(compact=True),
    )
    console = Console(stderr=True, no_color=None if colour else True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        bar = display.add_task("Reading", total=None, note="")

        def watch(state: Progress) -> None:
            if state.stage != display.tasks[0].description:
                display.reset(bar, description=state.stage, note="")
            display.update(bar, completed=state.done, total=state.total or None, note=state.note)

        yield watch
