"""Independent jobs on threads or processes. No result depends on how many run at once."""

import functools
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def map_processes(work: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """For work that holds the GIL."""
    if workers == 1 or len(items) < 2:
        return [work(item) for item in items]
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1, initializer=_leave_signals_to_the_parent):
        return Parallel(workers)(delayed(work)(item) for item in items)


def _leave_signals_to_the_parent() -> None:
    """Ctrl-C reaches every process of a job, and the parent needs its workers' last results to save the best."""
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.SIG_IGN)
