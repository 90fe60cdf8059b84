"""Signatures of every outcome on the suite's own folds. SUITE_SEEDS sets the seeds, and SUITE_SET further keys."""

import itertools
import logging
import os

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import logit

from benchmarks.harness import header, real, row
from gaforge.config import make_config
from gaforge.evolution.context import Context
from gaforge.io.training import load_training
from gaforge.signature import task
from gaforge.stats.logistic import logistic_fit
from gaforge.validation.baselines import lasso_prediction

SEEDS = range(int(os.environ.get("SUITE_SEEDS", 3)))
KEYS = dict(pair.split("=") for pair in os.environ.get("SUITE_SET", "").split())
ABUNDANCES = ("colorectal", "crohn_genera", "gevers_ileum", "kostic_tumour", "morgan_cd", "qin2014", "t2d")
KINDS = {"binary": "Two classes, AUC", "multiclass": "Several classes, AUC", "survival": "Survival, concordance"}


def tables():
    return [folder.name for folder in sorted(real("suite").iterdir()) if folder.name != "crc_studies"]


def load(name, **keys):
    """The table as the command reads it, its configuration, and each fold's held-out rows."""
    logging.disable()
    folder = real(f"suite/{name}")
    is_survival = "event" in pd.read_csv(folder / "meta.tsv", sep="\t", nrows=0)
    outcome = {"data.target": "event", "data.time": "time"} if is_survival else {"data.target": "target"}
    files = {"data.X": str(folder / "X.tsv.gz"), "data.y": str(folder / "meta.tsv")}
    config = make_config({"general.task": "signature", "general.algo": "stable"} | files | outcome | KEYS | keys)
    data, reading = load_training(config, task.target_kind(config))
    splits = pd.read_csv(folder / "folds.tsv", sep="\t", index_col=0, dtype={"sample": str}).loc[data.samples]
    folds = [np.flatnonzero(split == fold) for _, split in splits.items() for fold in np.unique(split)]
    return data, config.for_values(reading.has_negatives, reading.missing), folds


def fitted_folds(name, **keys):
    """Each fold's training samples, held-out samples and fit."""
    data, config, folds = load(name, **keys)
    for seed in SEEDS:
        for number, rows in enumerate(folds):
            train = data.take(np.delete(np.arange(len(data)), rows))
            yield train, data.take(rows), task.fit(train, config, Context(seed).child(number))


def figures(name, **keys):
    found = []
    for _, held_out, fitted in fitted_folds(name, **keys):
        card, target = fitted.models["best"], held_out.target
        models = (card, card.at_size(10), card.at_size(5), fitted.models["jury"])
        measured = [target.measure(model.predict(held_out)) for model in models]
        found.append(
            [*(metrics.get("auc", metrics.get("concordance")) for metrics in measured), card.k, len(fitted.confirmed)]
        )
    return target.kind, np.mean(found, axis=0)


def calibration(name):
    """Slope and Brier score of the pooled out-of-fold probabilities: of the card, the jury and a lasso."""
    found = []
    for train, held_out, fitted in itertools.islice(fitted_folds(name), 5):
        predictions = [fitted.models[model].predict(held_out) for model in ("best", "jury")]
        predictions.append(lasso_prediction(train, held_out, as_logs=True, seed=0))
        found.append([held_out.y, *(prediction.probabilities[:, 1] for prediction in predictions)])
    y, *probabilities = np.hstack(found)
    logits = (logit(np.clip(own, 1e-6, 1 - 1e-6))[:, None] for own in probabilities)
    return [logistic_fit(own, y, 1e-6)[0][0] for own in logits], [np.mean((own - y) ** 2) for own in probabilities]


def main():
    results = dict(zip(tables(), Parallel(-1)(map(delayed(figures), tables())), strict=True))
    for kind, title in KINDS.items():
        header(title, "Signature", "Size 10", "Size 5", "Jury", "Features", "Confirmed")
        of_kind = {name: found for name, (own, found) in results.items() if own == kind}
        for name, found in of_kind.items():
            row(name, *found)
        row("Mean", *np.mean(list(of_kind.values()), axis=0))

    balances = Parallel(-1)(delayed(figures)(name, **{"general.language": "balance"}) for name in ABUNDANCES)
    header("The abundance tables", "Points", "Balance")
    row("Mean AUC", np.mean([results[name][1][0] for name in ABUNDANCES]), np.mean([found[0] for _, found in balances]))

    two_classes = [name for name, (kind, _) in results.items() if kind == "binary"]
    slopes, briers = np.swapaxes(Parallel(-1)(map(delayed(calibration), two_classes)), 0, 1)
    header("Calibration", "Median slope", "Lowest", "Highest", "Mean Brier score")
    for title, own, brier in zip(("Signature", "Jury", "Lasso"), slopes.T, briers.T, strict=True):
        row(title, np.median(own), own.min(), own.max(), brier.mean())
