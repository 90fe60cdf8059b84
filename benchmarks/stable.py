"""The stable search on unseen patients, beside a forest and a lasso on the same folds."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.cohorts import COHORTS, files, fixed_folds, fractions
from benchmarks.harness import header, row, run
from gaforge.config import make_config
from gaforge.evolution.context import Context
from gaforge.simulate.files import simulated_files
from gaforge.validation.folds import run_fold

MODELS = ("best", "jury", "random_forest", "lasso")
TITLES = ("Signature", "Jury", "Forest", "Lasso")


def validated(X, y, repeats):
    summary = run("signature", X, "--labels", y, "--repeats", repeats, "--baselines").summary
    found = {"best": summary["cv"], "jury": summary["jury"]["cv"]} | summary["baselines"]
    return [*(found[name]["auc"] for name in MODELS), summary["stability"]["mean_k"]]


def main():
    X, y = files("qin2014")
    header("qin2014, whole command", "Seconds", "Peak MB")
    for title, options in (("One fit", []), ("10 x 5 folds", ["--repeats", 10])):
        timing = run("signature", X, "--labels", y, *options)
        row(title, timing.seconds, timing.megabytes)

    header("AUC, 10 x 5 random folds", *TITLES, "Features")
    figures = []
    for name in COHORTS:
        figures.append(validated(*files(name), 10))
        row(name, *figures[-1])
    row("Mean", *np.mean(figures, axis=0))

    header("AUC, fixed folds", *TITLES)
    config = make_config({"general.task": "signature", "general.algo": "stable", "cv.baselines": True})
    figures = []
    for name in COHORTS:
        data = fractions(name)
        results = [run_fold(data, config, fold, Context.of(config)).metrics for fold in fixed_folds(data)]
        figures.append([np.mean([result[model]["auc"] for result in results]) for model in MODELS])
        row(name, *figures[-1])
    row("Mean", *np.mean(figures, axis=0))

    header("AUC, 5 folds of 5 simulated cohorts", *TITLES, "Features")
    for planted, effect in ((8, 0.7), (50, 0.35)):
        figures = []
        for seed in range(100, 105):
            with tempfile.TemporaryDirectory() as folder:
                for name, text in simulated_files("signature", planted=planted, effect=effect, seed=seed).items():
                    Path(folder, name).write_text(text)
                figures.append(validated(Path(folder, "X.tsv"), Path(folder, "y.tsv"), 1))
        row(f"{planted} planted, effect {effect}", *np.mean(figures, axis=0))
