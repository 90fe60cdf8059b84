"""The metrics that gaforge reports, and what is known about each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

Metrics = dict[str, float]
"""A metric's name -> its value."""

Intervals = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Metric:
    label: str
    chance: float | None = None
    """What guessing gives, where that does not depend on the samples."""
    lowest: float = 0.0
    highest: float = 1.0
    higher_is_better: bool = True
    in_overview: bool = True
    """Whether the closing view shows it; the files have all."""
    ranks_failures: bool = True
    """Whether, of two values below chance, the higher is any better."""

    def beats(self, value: float, other: float) -> bool:
        """By more than rounding."""
        lead = value - other if self.higher_is_better else other - value
        return lead > 1e-12


METRICS = {
    "auc": Metric("AUC", chance=0.5),
    "concordance": Metric("concordance", chance=0.5),
    "accuracy": Metric("accuracy"),
    "balanced_accuracy": Metric("balanced accuracy"),
    "sensitivity": Metric("sensitivity"),
    "specificity": Metric("specificity"),
    "ppv": Metric("PPV", in_overview=False),
    "npv": Metric("NPV", in_overview=False),
    "f1": Metric("F1"),
    "mcc": Metric("MCC", chance=0.0, lowest=-1.0),
    "g_mean": Metric("G-mean", in_overview=False),
    "coverage": Metric("coverage"),
    "average_precision": Metric("average precision"),
    "brier": Metric("Brier score", highest=2.0, higher_is_better=False),
    "deviance_explained": Metric("deviance explained", chance=0.0, lowest=-math.inf, ranks_failures=False),
    "r2": Metric("R²", chance=0.0, lowest=-math.inf, ranks_failures=False),
    "rmse": Metric("RMSE", highest=math.inf, higher_is_better=False),
    "mae": Metric("MAE", highest=math.inf, higher_is_better=False),
    "pearson": Metric("Pearson r", chance=0.0, lowest=-1.0),
    "spearman": Metric("Spearman rho", chance=0.0, lowest=-1.0),
}


def leading(metrics: Metrics, preferred: Iterable[str]) -> str:
    """The first preferred metric that these samples define."""
    return next((name for name in (*preferred, *METRICS) if name in metrics), "")


def mean_metrics(measured: list[Metrics]) -> Metrics:
    """Each metric's mean over the sets of samples that define it, unless those are under half of the sets.

    Sensitivity and specificity each need one class only, so they serve even when every set has one class.
    """
    measured = [metrics for metrics in measured if metrics]
    rates = ("sensitivity", "specificity")
    means = {}
    for name in METRICS:
        values = [metrics[name] for metrics in measured if name in metrics]
        if values and (2 * len(values) >= len(measured) or name in rates):
            means[name] = float(np.mean(values))
    if "balanced_accuracy" not in means and means.keys() >= set(rates):
        means["balanced_accuracy"] = (means["sensitivity"] + means["specificity"]) / 2
    return means
