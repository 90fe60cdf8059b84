"""Gpredomics' shipped parameter file, and the scorer beside a plain SciPy one."""

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from benchmarks.harness import fastest, header, real, row, run_shipped, yardstick
from gaforge.config import make_config
from gaforge.evolution.context import Context
from gaforge.io.training import load_training
from gaforge.signature import task

GPREDOMICS_YARDSTICKS = 64.0


def main():
    run_shipped(repeats=1)
    runs = [run_shipped({"general.seed": seed}) for seed in range(5)]
    seconds, unit = float(np.median([run.seconds for run in runs])), yardstick()
    header("Seconds", "Peak MB", "Yardstick", "Times faster", "Mean best fit", "Fewest candidates")
    row(
        seconds,
        max(run.megabytes for run in runs),
        unit,
        GPREDOMICS_YARDSTICKS * unit / seconds,
        f"{np.mean([run.summary['best']['fit'] for run in runs]):.4f}",
        min(run.summary["evaluations"] for run in runs),
    )
    compare_scorers()


def compare_scorers():
    qin = real("omics/qin2014")
    files = {"data.X": str(qin / "Xtrain.tsv"), "data.y": str(qin / "Ytrain.tsv")}
    config = make_config(files | {"general.language": "ter", "general.data_type": "log", "ga.max_epochs": 0})
    fitted = task.fit(load_training(config, "classes")[0], config, Context())
    scorer, models = fitted.scorer, fitted.found.models
    values, positive = np.array(scorer.values.planes[0]), scorer.measure.y == 1
    starts = np.r_[0, models.k.cumsum()]
    matrix = csr_array((models.coefficients[models.used] * 1.0, models.features[models.used], starts))

    def plain():
        ranks = rankdata(matrix @ values[: matrix.shape[1]], axis=1)[:, positive].sum(axis=1)
        return (ranks - positive.sum() * (positive.sum() + 1) / 2) / (positive.sum() * (~positive).sum())

    np.testing.assert_allclose(plain(), scorer.evaluated(models).fit)
    header("Scorer, one thread", "µs per model")
    row("SciPy", fastest(plain) / len(models) * 1e6)
    row("gaforge", fastest(lambda: scorer.evaluated(models)) / len(models) * 1e6)
