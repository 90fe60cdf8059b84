"""Covariates and studies: on simulated cohorts with a known answer, and on seven real studies."""

import logging
import tempfile
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import header, real, row
from gaforge import workflow
from gaforge.config import make_config
from gaforge.evolution.context import Context
from gaforge.io.writing import csv_text
from gaforge.simulate.designs import AGED, REAL, aged_cohort, batched_studies

SEEDS = range(100)


def summary_of(table, seed, keys):
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        if table:
            Path(folder, "X.csv").write_text(csv_text(table))
        usual = {"general.task": "signature", "general.algo": "stable", "general.thread_number": 1, "general.cv": False}
        config = make_config(usual | {"general.seed": seed, "data.X": f"{folder}/X.csv"} | keys)
        return workflow.run(config, Context.of(config)).summary


def with_age(seed, keys):
    chosen = set(summary_of(aged_cohort(seed), seed, keys).best.features)
    aged = len(chosen & set(AGED))
    return chosen >= set(REAL) and aged <= 1, len(chosen & set(REAL)), aged, len(chosen)


def false_gain(seed):
    return (
        summary_of(aged_cohort(seed, effect=0), seed, {"data.adjust": "age", "general.cv": True}).adjusted.gain.low > 0
    )


def takes_the_batch(seed, keys):
    return "shifted" in summary_of(batched_studies(seed), seed, keys).best.features


def over_seeds(work, *arguments):
    return np.mean(Parallel(-1)(delayed(work)(seed, *arguments) for seed in SEEDS), axis=0)


def main():
    header("Age drives ten features", "The four, and at most one of the ten", "Of the four", "Of the ten", "Features")
    row("--adjust age", *over_seeds(with_age, {"data.adjust": "age"}))
    row("Unadjusted", *over_seeds(with_age, {}))
    header("Share of the runs in which", "")
    row("the gain's interval lies above 0 without real signal", over_seeds(false_gain))
    row("the card holds a batch feature, with --study", over_seeds(takes_the_batch, {"cv.study": "cohort"}))
    row("the card holds it without --study", over_seeds(takes_the_batch, {}))

    crc = real("suite/crc_studies")
    keys = {"data.X": str(crc / "X.tsv.gz"), "data.y": str(crc / "meta.tsv"), "cv.study": "study", "general.cv": True}
    header("crc_studies, mean AUC of a study left out", "Signature", "Jury")
    for title, more in {"Score card": {}, "Gpredomics' languages": {"general.language": "bin,ter,ratio,pow2"}}.items():
        summaries = Parallel(-1)(delayed(summary_of)(None, seed, keys | more) for seed in range(3))
        row(title, *np.mean([(summary.cv["auc"], summary.jury.cv["auc"]) for summary in summaries], axis=0))
