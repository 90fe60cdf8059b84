"""Independent jobs on threads, processes or a Dask cluster. No result depends on where or when one runs."""

import contextlib
import copy
import functools
import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from gaforge.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 4


_QUOTA_FILES = (
    ("/sys/fs/cgroup/cpu.max",),
    ("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)
"""Where a container's CPU quota and its period stand, under cgroups 2 and 1."""


def usable_cores() -> int:
    """joblib.cpu_count knows of quotas too, but takes a tenth of a short run to load."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for paths in _QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):  # no such file, or the word max
            quota, period = map(int, " ".join(Path(path).read_text() for path in paths).split())
            if min(quota, period) > 0:
                return min(cores, -(-quota // period))
    return cores


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a fork inherits the pool without its threads.
    return ThreadPoolExecutor(threads)


def map_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`work` on each item, in order. It should spend its time outside the GIL, and not call this again."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def drain() -> None:
        for position in waiting:
            results[position] = work(items[position])

    helpers = [_pool(threads - 1, os.getpid()).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    drain()
    for future in helpers:
        future.result()
    return [results[position] for position in range(len(items))]


def map_slices(work: Callable[[slice], Result], total: int, size: int, threads: int) -> list[Result]:
    """`work` on consecutive slices of `size` items."""
    size = max(1, size)
    return map_threads(work, [slice(start, min(start + size, total)) for start in range(0, total, size)], threads)


@dataclass(frozen=True)
class Workers:
    """Where longer jobs run."""

    count: int
    processes: bool = False
    """For work that holds the GIL."""
    cluster: Any = None
    """A Dask client."""

    def as_finished(
        self, work: Callable[[Any, Item], Result], shared: Any, items: Sequence[Item]
    ) -> Generator[tuple[int, Result], None, None]:
        """Each item's position and `work(shared, item)`, in the order in which they finish."""
        if self.cluster is not None:
            yield from _on_cluster(self.cluster, work, shared, items)
        elif self.count == 1 or len(items) < 2:
            yield from (_numbered(work, shared, *job) for job in enumerate(items))
        else:
            possible = self.processes and _can_start_processes()
            from joblib import Parallel, delayed, parallel_config

            processes = {
                "backend": "loky",
                "inner_max_num_threads": 1,
                "initializer": _serve_the_parent,
                "initargs": (gc.get_threshold(),),
            }
            with parallel_config(**(processes if possible else {"backend": "threading"})):
                parallel = Parallel(self.count, return_as="generator_unordered", batch_size=1)
            yield from parallel(delayed(_numbered)(work, shared, *job) for job in enumerate(items))


def _can_start_processes() -> bool:
    """They need semaphores and a temporary folder, which a read-only container lacks."""
    import multiprocessing
    import tempfile

    try:
        multiprocessing.Semaphore()
        tempfile.gettempdir()
    except OSError:
        os.environ.setdefault("JOBLIB_MULTIPROCESSING", "0")  # spares joblib's warning about it
        return False
    return True


def _numbered(work: Callable[[Any, Item], Result], shared: Any, position: int, item: Item) -> tuple[int, Result]:
    return position, work(shared, item)


def _serve_the_parent(gc_thresholds: tuple[int, ...]) -> None:
    """Signals reach every process of a job, but only the parent knows what to save. Nor may a worker outlive it."""
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_IGN)
    gc.set_threshold(*gc_thresholds)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at that address, or None if there is no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("general.scheduler needs Dask. Install gaforge with its dask extra.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"general.scheduler: no Dask scheduler answers at {address} ({error}). Check the address."
        ) from None
    with client:
        yield client


def _on_cluster(
    client: Any, work: Callable[..., Result], shared: Any, items: Sequence[Any]
) -> Iterator[tuple[int, Result]]:
    from distributed import as_completed

    # As a task's result the data goes to each worker once and, unlike scattered data, survives the loss of them all.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        held = client.submit(functools.partial(copy.copy, shared), pure=False)
    futures = [
        client.submit(functools.partial(_numbered, work, item=item, position=position), held, pure=False)
        for position, item in enumerate(items)
    ]
    for future in as_completed(futures, loop=client.loop):
        try:
            yield future.result()
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"A job failed on the cluster ({error!r}). Every worker needs this version of gaforge, and enough memory. "
                "--resume keeps the finished jobs."
            ) from None
        future.release()
