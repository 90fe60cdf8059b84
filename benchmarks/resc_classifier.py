"""The saved Re-SC model against its baselines on the same 2 x 5 folds, for three seeds."""

import numpy as np

from benchmarks.harness import header, real, row, run

METHODS = ("saved_model", "smote", "unpaired", "weighted_boosting", "weighted_logistic", "balanced_bagging", "GA1")
SEEDS = ([], ["--seed=1"], ["--seed=2"])


def main():
    header("Balanced accuracy / AUC", *METHODS)
    figures = []
    for path in sorted(real("imbalanced").glob("*.csv")):
        runs = [run("resc", path, "--variants=GA1", *seed).summary["comparison"] for seed in SEEDS]
        figures.append([[(found[name]["balanced_accuracy"], found[name]["auc"]) for name in METHODS] for found in runs])
        row(path.stem, *(f"{a:.3f} / {b:.3f}" for a, b in np.mean(figures[-1], axis=0)))
    row("Mean", *(f"{a:.3f} / {b:.3f}" for a, b in np.mean(figures, axis=(0, 1))))
    leads = np.mean(figures, axis=0)[:, :2, 0] @ [1, -1]
    print(f"\nLead over SMOTE in balanced accuracy, by seed: {', '.join(f'{lead:.4f}' for lead in leads)}")
