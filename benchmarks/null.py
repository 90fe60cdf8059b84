"""How often the 95% interval lies above chance when there is nothing to find. NULL_RUNS sets the runs per design."""

import logging
import os
import tempfile
from pathlib import Path
from typing import get_args

from joblib import Parallel, delayed

from benchmarks.harness import header, row
from gaforge import workflow
from gaforge.config import make_config
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.io.writing import csv_text
from gaforge.resc.task import FittedResampling
from gaforge.simulate.null import NullDesign, null_table

RUNS = int(os.environ.get("NULL_RUNS", 200))
TASKS = os.environ.get("NULL_TASKS", "select signature partition resc").split()
# The search for Set_N has no part in the saved ensemble.
UNESTIMATED = {"general.thread_number": 1, "resc.complexity_sample": 0, "resc.variants": "GA1", "resc.generations": 0}


def above_chance(task, design, seed):
    """By cross-validation and by holdout; None where the run was refused or the figure is undefined."""
    logging.disable()
    FittedResampling.rivals = lambda self: {}  # they take most of the time, and have no bearing on the estimate
    metric, chance = ("r2", 0) if task == "select" else ("auc", 0.5)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "null.csv").write_text(csv_text(null_table(task, design, seed)))
        keys = {"general.task": task, "general.algo": "stable", "general.seed": seed, "data.X": f"{folder}/null.csv"}
        for mode in ({"general.cv": True}, {"general.cv": False, "data.holdout_ratio": 0.25}):
            config = make_config(keys | mode | UNESTIMATED)
            try:
                summary = workflow.run(config, Context.of(config)).summary
            except InputError:
                found.append(None)
                continue
            intervals = summary.cv_intervals or summary.best.test_intervals
            interval = intervals.get(metric) or intervals.get("balanced_accuracy")
            found.append(interval and bool(interval[0] > chance))
    return found


def main():
    header("Task", "Design", "Cross-validation", "Holdout")
    for task in TASKS:
        for design in get_args(NullDesign):
            runs = Parallel(-1)(delayed(above_chance)(task, design, seed) for seed in range(RUNS))
            modes = ([run for run in mode if run is not None] for mode in zip(*runs, strict=True))
            row(task, design, *(f"{sum(mode)} of {len(mode)}" for mode in modes))
