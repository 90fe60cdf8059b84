"""The figures of a selection."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from gaforge.report import history, performance, survival
from gaforge.report.drawing import (
    Drawn,
    bars,
)
from gaforge.report.stored import StoredRun


def inclusion(run: StoredRun) -> Drawn:
    features = run.table("features.csv")
    top = slice(min(30, int(np.count_nonzero(features["frequency"]))))
    axis = f"Share of the best {run.findings.inclusion.subsets} subsets"
    figure = bars(
        list(features["feature"][top]), list(features["frequency"][top]), list(features["in_best"][top]), axis
    )
    figure.axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    return Drawn("Inclusion frequency", "Blue features are in the best subset.", figure)


def fit_by_size(run: StoredRun) -> Drawn | None:
    if not (found := run.plots.get("by_size")) or len(found["k"]) < 2:
        return None
    figure = history.size_curve(found["k"], found["fit"], run.findings.best.k, "Features", "Fit (higher is better)")
    caption = "The best subset that the search fitted at each size, by its own criterion on the rows that chose it."
    return Drawn("Fit against size", caption, figure)


FIGURES = [
    performance.predicted,
    performance.roc,
    performance.class_roc,
    survival.kaplan_meier,
    performance.calibration,
    performance.class_calibration,
    performance.confusion,
    inclusion,
    fit_by_size,
    history.convergence,
]
