"""Running a validation's jobs: here or on a cluster, and only those that an earlier run left undone."""

import contextlib
import logging
import logging.handlers
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.evolution.context import Abandoned, Context
from gaforge.parallel import Workers
from gaforge.validation.folds import Fold, Result, run_fold
from gaforge.validation.splitting import shuffled

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Shared:
    data: Dataset
    config: Config
    context: Context | None
    """None for another process, which makes its own."""


def run_jobs(
    data: Dataset, folds: list[Fold], config: Config, context: Context, workers: Workers
) -> list[Result] | None:
    """None if they were interrupted: unfinished folds estimate nothing."""
    checkpoints = context.checkpoints
    results = dict[int, Result]()
    for position, fold in enumerate(folds):
        if checkpoints and (stored := checkpoints.load(fold.name)):
            results[position] = Result.of_plain(stored[0])
    if results:
        log.info(f"Resuming: {len(results):,} of {len(folds):,} folds are done.")
    waiting = [position for position in range(len(folds)) if position not in results]
    elsewhere = workers.cluster is not None or (workers.processes and workers.count > 1)
    shared = _Shared(data, config, None if elsewhere else context.alone())
    # A last fold would leave all threads but one idle, so it has them all.
    is_one_left_over = len(waiting) % workers.count == 1
    last = [waiting.pop()] if is_one_left_over and not elsewhere else []
    threaded = _Shared(data, config, replace(context.alone(), threads=workers.count))

    def finishing() -> Generator[tuple[int, Result], None, None]:
        with contextlib.closing(workers.as_finished(_run, shared, [folds[position] for position in waiting])) as jobs:
            yield from ((waiting[place], result) for place, result in jobs)
        yield from ((position, _run(threaded, folds[position])) for position in last)

    finished = finishing()
    with contextlib.suppress(Abandoned), contextlib.closing(finished), context.stop.at_once():
        context.report("Fold", len(results), len(folds))
        for position, result in finished:
            results[position] = result
            if checkpoints and not context.stop.is_set():
                checkpoints.save(folds[position].name, result.plain())
            for text in result.warnings:
                log.warning(text)
            context.report("Fold", len(results), len(folds))
    return None if context.stop.is_set() else [results[position] for position in range(len(folds))]


def _run(shared: _Shared, fold: Fold) -> Result:
    data = shared.data
    config = shared.config
    context = shared.context or Context.of(config).alone()
    if fold.permutation:
        data = shuffled(data, context.rng("permutation", fold.permutation))
    # Another process has no terminal, so its warnings travel with the result.
    heard: Any = logging.handlers.BufferingHandler(10_000)
    heard.setLevel(logging.WARNING)
    if shared.context is None:
        logging.getLogger("gaforge").addHandler(heard)
    try:
        result = run_fold(data, config, fold, context)
        return replace(result, warnings=[record.getMessage() for record in heard.buffer])
    finally:
        logging.getLogger("gaforge").removeHandler(heard)
