"""A whole run: files -> fit -> validation -> all that the run folder holds."""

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
from gaforge.errors import InputError, listing
from gaforge.evolution.checkpoints import digest_of
from gaforge.evolution.context import Context
from gaforge.files import display_name
from gaforge.io import account
from gaforge.io.grouping import is_off
from gaforge.io.reading import Reading
from gaforge.io.replay import LaterTable
from gaforge.io.training import load_training
from gaforge.io.writing import from_records, stacked
from gaforge.parallel import Workers, connected
from gaforge.protocol import Description, Folds, task_named
from gaforge.runs.model import Model
from gaforge.runs.outcome import Outcome, prediction_table, report_table
from gaforge.runs.saved import FORMAT_VERSION, SavedModel
from gaforge.runs.summary import Adjusted, Assessment, Summary
from gaforge.validation import intervals, studies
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
    train = loaded.train
    test = loaded.test
    unknown = loaded.unknown
    reading = loaded.reading
    config = config.for_values(reading.has_negatives, reading.missing)
    task.check(train, test, config)
    studies.refuse_confounded(train)
    folds = plan_folds(train, config, context) if config.general.cv else []
    fingerprint = _fingerprint(config, train, test)
    if context.checkpoints:
        context.checkpoints.bind(fingerprint)

    with connected(config.general.scheduler if folds else "") as cluster:
        fit_started = time.perf_counter()
        fitted = task.fit(train, config, context)
        untested = _unserved_models(loaded.test_table, fitted.models)
        lengthy = (time.perf_counter() - fit_started) * len(folds) > _SECONDS_WORTH_PROCESSES
        workers = Workers(context.threads, config.cv.baselines or (lengthy and fitted.holds_gil), cluster)
        results = run_jobs(train, folds, config, context, workers) if folds else None
    validation = Validation(train, folds, results) if results else None
    preferred = [
        name for name in (*fitted.leading_metrics, *task.leading_metrics(config)) if name in train.target.headlines
    ]
    leading = list(dict.fromkeys([*preferred, *train.target.headlines]))
    described = fitted.describe(test, validation.for_task(leading) if validation else Folds())

    summary = _summary(config, loaded, described, leading)
    summary.fingerprint = digest_of(fingerprint)
    predictions = _assess(fitted.models, {"train": train, "test": test, "unknown": unknown}, untested, summary, context)
    tables = {"results.csv": described.results, "history.csv": from_records(described.history)} | described.tables
    if test and "combined" in fitted.models:
        summary.adjusted = _adjusted_on_test(fitted.models, test, summary, context)
    if validation:
        validation.fill_in(summary)
        tables |= validation.tables()
        described.plots |= {"roc": curves} if (curves := validation.mean_curves()) else {}
        predictions.append(prediction_table(*validation.out_of_fold(), "out-of-fold"))
    if predictions:
        tables["predictions.csv"] = stacked(predictions)
    summary.interrupted = context.stop.is_set()
    summary.seconds = round(time.perf_counter() - started, 3)
    if config.general.csv_report:
        tables["report.csv"] = report_table(summary, described.findings)
    saved = SavedModel.of(config.general.task, reading, fitted.models, train)
    return Outcome(config, summary, described.findings, tables, saved, described.streams, described.plots)


def _unserved_models(table: LaterTable | None, models: dict[str, Model]) -> list[str]:
    """Those whose features the test table cannot give. If the best model is among them, the table is refused."""
    if table is None:
        return []
    unserved: list[str] = []
    for name, model in ((name, models[name]) for name in ("best", "jury") if name in models):
        try:
            table.dataset(model.used_features(), "none")
        except InputError as reason:
            if name == "best":
                raise
            log.warning(f"The {name} model gets no test figures. {reason}")
            unserved.append(name)
    return unserved


def _fingerprint(config: Config, train: Dataset, test: Dataset | None) -> dict[str, Any]:
    """All that the results depend on."""
    data = " ".join(part.fingerprint() for part in (train, test) if part)
    ignored = {*INCIDENTAL_KEYS, *(f"data.{name}" for name in FILE_KEYS)}
    keys = {f"{section}.{name}": value for section, values in config.plain().items() for name, value in values.items()}
    return {"the data": data, "gaforge's version": __version__} | {k: v for k, v in keys.items() if k not in ignored}


def _load(config: Config, context: Context) -> _Loaded:
    settings = config.data
    data, reading = load_training(config, task_named(config.general.task).target_kind(config))
    for line in account.opening_lines(
        reading, data, listing(map(display_name, [settings.X, *settings.more_tables]), 3)
    ):
        log.info(line)
    described = account.as_plain(reading, data)
    data = data.in_id_order() if reading.omics else data
    train = data.labelled()
    unknown = data.take(np.flatnonzero(np.isnan(data.y)))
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


def _summary(config: Config, loaded: _Loaded, described: Description, leading: list[str]) -> Summary:
    """Without the figures of any model."""
    train = loaded.train
    test = loaded.test
    target = loaded.train.target
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return Summary(
        format_version=FORMAT_VERSION,
        versions={"gaforge": __version__, "Python": platform.python_version()} | libraries,
        task=config.general.task,
        seed=config.general.seed,
        target=target.name,
        outcome=target.kind,
        classes=target.classes,
        n_train=len(train),
        n_test=0 if test is None else len(test.target.known),
        n_unlabelled=len(loaded.unknown),
        n_imputed=train.count_missing_numbers(),
        n_features=len(train.features),
        n_preselected=described.n_preselected or len(train.features),
        evaluations=described.evaluations,
        leading_metrics=leading,
        chance=target.chance_levels(),
        best=Assessment(train.features),
        baselines=dict(described.baselines),
        depth=depth_signal(train),
        reading=loaded.account,
        namesakes=namesakes(train.features),
    )


def _assess(
    models: dict[str, Model], parts: dict[str, Dataset | None], untested: list[str], summary: Summary, context: Context
) -> list[Columns]:
    """Put each model's metrics into the summary, and return the best one's predictions."""
    tables = []
    for name in (name for name in ("best", "jury") if name in models):
        model = models[name]
        assessment = Assessment(model.used_features())
        setattr(summary, name, assessment)
        for split, part in parts.items():
            if not part or (split == "test" and name in untested):
                continue
            part = part.take(np.argsort(part.rows))  # as the file has them
            prediction = model.predict(part)
            metrics = part.target.measure(prediction)
            if split == "train":
                assessment.train = metrics
            elif split == "test" and metrics:
                assessment.test = metrics
                rng = context.rng("test intervals")
                assessment.test_intervals = intervals.of_test_set(part.target, prediction, metrics, rng, part.design)
            if name == "best":
                tables.append(prediction_table(part, prediction, split))
                summary.breakdown = intervals.breakdown(split, part, prediction) if metrics else summary.breakdown
    return tables


def _adjusted_on_test(models: dict[str, Model], test: Dataset, summary: Summary, context: Context) -> Adjusted | None:
    if test.covariates is None:
        log.warning("The test table has no covariates, so it cannot show what the signature adds to them.")
        return None
    before, after = (models[name].predict(test) for name in ("covariates", "combined"))
    alone = test.target.measure(before)
    combined = test.target.measure(after)
    metric = summary.leading(combined)
    gain = intervals.gain_of_test_set(test, before, after, metric, context.rng("test gain"))
    return Adjusted(test.covariates.features, "test", alone, combined, metric, gain) if metric else None
