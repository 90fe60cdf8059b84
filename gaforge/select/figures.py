"""The figures of a selection."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from gaforge.report import history, performance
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


FIGURES = [
    inclusion,
    performance.predicted,
    performance.roc,
    performance.class_roc,
    performance.confusion,
    performance.kaplan_meier,
    history.convergence,
]
