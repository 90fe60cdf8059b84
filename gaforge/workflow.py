"""A whole run: files -> fit -> validation -> all that the run folder holds."""

import time
from typing import Any

import numpy as np

from gaforge import __version__
from gaforge.config import Config
from gaforge.evolution.context import Context
from gaforge.protocol import task_named
from gaforge.results.outcome import Outcome, prediction_table
from gaforge.results.saved import FORMAT_VERSION, SavedModel
from gaforge.stats.metrics import measure
from gaforge.tables.dataset import Dataset
from gaforge.tables.loading import load_matching, load_training
from gaforge.tables.writing import from_records, stacked
from gaforge.validation.splitting import holdout


def run(config: Config, context: Context) -> Outcome:
    started = time.perf_counter()
    task = task_named(config.general.task)
    data, form = load_training(config, task.target_kind(config))
    unknown = data.take(np.flatnonzero(np.isnan(data.y)))
    if config.data.Xtest:
        train = data.labelled()
        test: Dataset | None = load_matching(
            config.data.Xtest,
            config.data.ytest,
            form.needing(train.features, train),
            absent_as_zero=config.data.absent_features == "zero",
        )
    else:
        train, test = holdout(data.labelled(), config, context)
    del data

    fitted = task.fit(train, config, context)
    described = fitted.describe(test)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "gaforge_version": __version__,
        "task": config.general.task,
        "seed": config.general.seed,
        "target": train.target,
        "classes": train.classes,
        "n_train": len(train),
        "n_test": 0 if test is None else len(test.labelled()),
        "n_features": len(train.features),
        "n_preselected": len(train.features),
        "fbm": None,
        "jury": None,
        "cv": None,
    } | described.summary
    parts = {"train": train, "test": test, "unknown": unknown}
    predictions = []
    for name, model in fitted.models.items():
        section = summary[name] = {"features": model.used_features(), "test": None} | (summary[name] or {})
        for split, part in parts.items():
            if part is not None and len(part):
                prediction = model.predict(part)
                if split != "unknown":
                    section[split] = measure(part.y, prediction, model.n_classes()) or None
                if name == "best":
                    predictions.append(prediction_table(part, prediction, split))
    tables = {
        "results.csv": described.results,
        "predictions.csv": stacked(predictions),
        "history.csv": from_records(described.history),
    } | described.tables
    summary |= {"interrupted": context.stop.is_set(), "seconds": round(time.perf_counter() - started, 3)}
    return Outcome(config, summary, tables, SavedModel.of(config.general.task, form, fitted.models, train))
