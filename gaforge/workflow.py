"""A whole run: files -> fit -> validation -> all that the run folder holds."""

import hashlib
import importlib.metadata
import logging
import platform
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge import __version__
from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.config.common import FILE_KEYS, INCIDENTAL_KEYS
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.data.taxonomy import namesakes
from gaforge.evolution.checkpoints import digest_of
from gaforge.evolution.context import Context
from gaforge.files import display_name
from gaforge.io import account
from gaforge.io.grouping import is_off
from gaforge.io.reading import Reading
from gaforge.io.replay import LaterTable
from gaforge.io.training import load_training
from gaforge.io.writing import from_records, stacked
from gaforge.matrices import blocks_of
from gaforge.parallel import Workers, connected
from gaforge.protocol import Folds, Model, task_named
from gaforge.results.outcome import Outcome, prediction_table, report_table
from gaforge.results.saved import FORMAT_VERSION, SavedModel, needed_features
from gaforge.stats.design import Design
from gaforge.stats.metrics import measure
from gaforge.validation import intervals
from gaforge.validation.cross import Validation
from gaforge.validation.depth import depth_signal
from gaforge.validation.jobs import run_jobs
from gaforge.validation.overlap import refuse_unusable_test
from gaforge.validation.splitting import holdout, plan_folds

log = logging.getLogger(__name__)

_SECONDS_WORTH_PROCESSES = 3.0
_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn")


@dataclass
class _Loaded:
    train: Dataset
    test: Dataset | None
    unknown: Dataset
    """The samples whose target is unknown."""
    reading: Reading
    account: dict[str, Any]
    test_table: LaterTable | None = None


def run(config: Config, context: Context) -> Outcome:
    started = time.perf_counter()
    task = task_named(config.general.task)
    with context.stop.at_once():  # before the search there is nothing to save
        loaded = _load(config, context)
    train, test, unknown, reading = loaded.train, loaded.test, loaded.unknown, loaded.reading
    config = config.for_values(reading.has_negatives, reading.missing)
    task.check(train, test, config)
    folds = plan_folds(train, config, context) if config.general.cv else []
    fingerprint = _fingerprint(config, train, test)
    if context.checkpoints:
        context.checkpoints.bind(fingerprint)

    with connected(config.general.scheduler if folds else "") as cluster:
        fit_started = time.perf_counter()
        fitted = task.fit(train, config, context)
        if loaded.test_table and fitted.models:  # refuses the table if it cannot give what the models need
            loaded.test_table.dataset(needed_features(fitted.models), "none")
        lengthy = (time.perf_counter() - fit_started) * len(folds) > _SECONDS_WORTH_PROCESSES
        workers = Workers(context.threads, config.cv.baselines or (lengthy and fitted.holds_gil), cluster)
        results = run_jobs(train, folds, config, context, workers) if folds else None
    validation = Validation(train, folds, results) if results else None
    described = fitted.describe(test, validation.for_task() if validation else Folds())

    summary = (
        _heading(config, train, test)
        | {"reading": loaded.account, "namesakes": namesakes(train.features)}
        | described.summary
    )
    summary |= {"depth": depth_signal(train), "fingerprint": digest_of(fingerprint)}
    predictions = _assess(fitted.models, {"train": train, "test": test, "unknown": unknown}, summary, context)
    tables = {"results.csv": described.results, "history.csv": from_records(described.history)} | described.tables
    if validation:
        summary |= validation.summary() | {"baselines": summary["baselines"] | validation.baselines()}
        if "jury" in fitted.models:
            summary["jury"] |= {"cv": validation.mean("jury"), "cv_intervals": validation.intervals("jury")}
        tables |= validation.tables()
        predictions.append(prediction_table(*validation.out_of_fold(), "out-of-fold"))
    if predictions:
        tables["predictions.csv"] = stacked(predictions)
    summary |= {"interrupted": context.stop.is_set(), "seconds": round(time.perf_counter() - started, 3)}
    if config.general.csv_report:
        tables["report.csv"] = report_table(summary)
    saved = SavedModel.of(config.general.task, reading, fitted.models, train)
    return Outcome(config, summary, tables, saved, described.streams, described.plots)


def _fingerprint(config: Config, train: Dataset, test: Dataset | None) -> dict[str, Any]:
    """All that the results depend on."""
    digest = hashlib.sha256()
    for data in filter(None, (train, test)):
        for block in (data.y, *blocks_of(data.X)):
            digest.update(np.ascontiguousarray(block).data)
        design = [None if part is None else part.tolist() for part in vars(data.design).values()]
        words = [part for part in vars(data).values() if not (isinstance(part, np.ndarray | Design) or part is data.X)]
        digest.update(repr([design, words]).encode())
    ignored = {*INCIDENTAL_KEYS, *(f"data.{name}" for name in FILE_KEYS)}
    keys = {f"{section}.{name}": value for section, values in config.plain().items() for name, value in values.items()}
    return {"the data": digest.hexdigest(), "gaforge's version": __version__} | {
        k: v for k, v in keys.items() if k not in ignored
    }


def _load(config: Config, context: Context) -> _Loaded:
    settings = config.data
    data, reading = load_training(config, task_named(config.general.task).target_kind(config))
    for line in account.opening_lines(reading, data, display_name(settings.X)):
        log.info(line)
    described = account.as_plain(reading, data)
    data = data.in_id_order() if reading.omics else data
    train, unknown = data.labelled(), data.take(np.flatnonzero(np.isnan(data.y)))
    if not settings.Xtest:
        return _Loaded(*holdout(train, config, context), unknown, reading, described)
    table = LaterTable(
        settings.Xtest, settings.ytest, reading.needing(train.features, train), settings.for_later_tables()
    )
    checks_groups = not is_off(config.cv.group_by)
    test = table.usable_part("" if checks_groups else "none")
    refuse_unusable_test(train, test, reading, settings.Xtest, checks_groups)
    if lacking := [title for title in reading.group_columns if positions([title], list(test.annotations))[0] < 0]:
        log.warning(f"{settings.Xtest} has no '{lacking[0]}', so nothing shows that its groups are new.")
    return _Loaded(train, test, unknown, reading, described, table)


def _heading(config: Config, train: Dataset, test: Dataset | None) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "versions": {"gaforge": __version__, "Python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in _LIBRARIES},
        "task": config.general.task,
        "seed": config.general.seed,
        "target": train.target,
        "classes": train.classes,
        "n_train": len(train),
        "n_test": 0 if test is None else int(np.count_nonzero(~np.isnan(test.y))),
        "n_features": len(train.features),
        "n_preselected": len(train.features),
        "fbm": None,
        "jury": None,
        "cv": None,
        "baselines": {},
        "commonest_class_share": np.bincount(train.codes).max() / len(train) if train.classes else None,
    }


def _assess(
    models: dict[str, Model], parts: dict[str, Dataset | None], summary: dict[str, Any], context: Context
) -> list[Columns]:
    """Put each model's metrics into the summary, and return the best one's predictions."""
    predictions = []
    for name, model in models.items():
        summary[name] = {"features": model.used_features(), "test": None} | (summary[name] or {})
        section = summary[name]
        for split, part in parts.items():
            if part is not None and len(part):
                part = part.take(np.argsort(part.rows))  # as the file has them
                prediction = model.predict(part)
                if split != "unknown":
                    section[split] = measure(part.y, prediction, model.n_classes()) or None
                if split == "test" and section[split]:
                    rng = context.rng("test intervals")
                    section["test_intervals"] = intervals.of_test_set(
                        part.y, prediction, section[split], model.n_classes(), rng, part.design
                    )
                if name == "best":
                    predictions.append(prediction_table(part, prediction, split))
    return predictions
