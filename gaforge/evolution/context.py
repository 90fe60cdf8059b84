"""What a search gets from its surroundings: random streams, threads, a watcher, a stop signal and checkpoints."""

import contextlib
import threading
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gaforge.config import Config
from gaforge.evolution.checkpoints import Checkpoints
from gaforge.parallel import usable_cores


class Progress(NamedTuple):
    stage: str
    done: int
    total: int
    note: str = ""


class Abandoned(KeyboardInterrupt):
    """Ends work of which a part is worth nothing."""


class Stop(threading.Event):
    """A search sees it between generations, and returns its best so far."""

    _at_once = False

    def request(self) -> None:
        """From a signal handler."""
        self.set()
        if self._at_once:
            raise Abandoned

    @contextlib.contextmanager
    def at_once(self) -> Iterator[None]:
        """Inside this block a request raises `Abandoned`."""
        self._at_once = True
        try:
            if self.is_set():
                raise Abandoned
            yield
        finally:
            self._at_once = False


@dataclass(frozen=True)
class Context:
    seed: int = 0
    threads: int = 1
    path: tuple[str | int, ...] = ()
    """Names the job, and so its random streams."""
    stop: Stop = field(default_factory=Stop)
    checkpoints: Checkpoints | None = None
    watch: Callable[[Progress], None] | None = None
    nested: bool = False
    """Whether the job runs beside others, and so must start no workers of its own."""

    @classmethod
    def of(cls, config: Config) -> "Context":
        return cls(config.general.seed, config.general.thread_number or usable_cores())

    def rng(self, *name: str | int) -> np.random.Generator:
        """The stream of that name. It does not depend on what else was drawn, or in which order."""
        key = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in (*self.path, *name)]
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def child(self, *name: str | int) -> "Context":
        return replace(self, path=(*self.path, *name))

    def alone(self) -> "Context":
        """For a job that runs beside others: one thread, and no progress of its own."""
        return replace(self, threads=1, watch=None, nested=True)

    def report(self, stage: str, done: int, total: int, note: str = "") -> None:
        if self.watch:
            self.watch(Progress(stage, done, total, note))
