"""The saved Re-SC model against its baselines: the same network on the same 2 x 5 folds."""

import numpy as np

from benchmarks.harness import header, real, row, run

METHODS = ("saved_model", "smote", "balanced_bagging", "tuned_threshold", "no_resampling", "GA1")


def main():
    header("Balanced accuracy / AUC", *METHODS, "Seconds")
    figures = []
    for path in sorted(real("imbalanced").glob("*.csv")):
        timing = run("resc", path, "--variants", "GA1")
        compared = timing.summary["comparison"]
        figures.append([(compared[name]["balanced_accuracy"], compared[name]["auc"]) for name in METHODS])
        row(path.stem, *(f"{a:.3f} / {b:.3f}" for a, b in figures[-1]), timing.seconds)
    row("Mean", *(f"{a:.3f} / {b:.3f}" for a, b in np.mean(figures, axis=0)), "")
