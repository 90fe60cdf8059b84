"""All eight searches: against Gpredomics' fits and times, and on unseen samples."""

import time

import numpy as np

from benchmarks.cohorts import COHORTS, fixed_folds, fractions
from benchmarks.harness import fastest, header, real, row, run_shipped, yardstick
from gaforge.config import load_config, make_config
from gaforge.evolution.context import Context
from gaforge.signature import task
from gaforge.validation.folds import run_fold

# Gpredomics' whole run in yardsticks, its best fit, and whether it searches the first niche only.
GPREDOMICS = {
    "sa": (0.5, 0.874, True),
    "ils": (11.3, 0.918, True),
    "aco": (1.2, 0.942, False),
    "lasso": (0.1, 0.891, True),
    "mcmc": (0.5, 0.600, False),
}


def shipped(algo, **changes):
    return load_config(str(real("../gpredomics/shipped.yaml")), {"general.algo": algo} | changes)


def main():
    unit, qin = yardstick(), fractions("qin2014")
    header("Search", "Best fit", "Gpredomics' fit", "Whole command, s", "Fit alone on its niches, s", "Gpredomics, s")
    for algo, (yardsticks, their_fit, one_niche) in GPREDOMICS.items():
        timing = run_shipped({"general.algo": algo})
        config = shipped(algo, **({"general.language": "bin", "general.data_type": "raw"} if one_niche else {}))
        alone = fastest(lambda config=config: task.fit(qin, config, Context.of(config)), 3)
        row(algo, timing.summary["best"]["fit"], their_fit, timing.seconds, alone, yardsticks * unit)

    header("Held-out AUC (k)", *COHORTS, "Mean", "Seconds per fit")
    cohorts = [fractions(name) for name in COHORTS]
    for algo in ("stable", "ga", "beam", "sa", "ils", "aco", "lasso"):
        config = make_config({"general.task": "signature", "general.algo": algo}) if algo == "stable" else shipped(algo)
        config.cv.fit_on_valid, figures, start = False, [], time.perf_counter()
        for data in cohorts:
            results = [run_fold(data, config, fold, Context.of(config)) for fold in fixed_folds(data)]
            figures.append(np.mean([(r.metrics["best"]["auc"], len(r.features)) for r in results], axis=0))
        seconds = (time.perf_counter() - start) / (5 * len(cohorts))
        row(algo, *(f"{auc:.3f} ({k:.0f})" for auc, k in [*figures, np.mean(figures, axis=0)]), f"{seconds:.2f}")
