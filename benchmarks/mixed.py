"""partition and resc on business tables, with text columns and a rare class."""

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.harness import header, real, row
from gaforge import PartitionClassifier, ReSCClassifier

TARGETS = {"attrition": "Attrition", "credit": "Status", "churn": "churn", "caravan": "Purchase"}
SEEDS = range(3)
MODELS = {
    "partition": PartitionClassifier(),
    "resc": ReSCClassifier(),
    **{f"resc, {learner}": ReSCClassifier(learner=learner) for learner in ("network", "logistic", "boosting")},
}


def table(name):
    """The features, whether a row is of the rarer class, and the folds: the i-th row of each class is in fold i mod 5."""
    X = pd.read_csv(real(f"mixed/{name}.csv.gz"), keep_default_na=False)
    labels = X.pop(TARGETS[name])
    return X, (labels == labels.value_counts().idxmin()).to_numpy(), labels.groupby(labels).cumcount().to_numpy() % 5


def held_out(model, name):
    """Seeds x folds x AUC, average precision, the share called rare, the columns used and the prototypes."""
    X, y, folds = table(name)
    figures = np.zeros((len(SEEDS), 5, 5))
    for seed, fold in np.ndindex(figures.shape[:2]):
        held = folds == fold
        model.set_params(random_state=seed, n_jobs=-1).fit(X[~held], y[~held])
        scores = model.predict_proba(X[held])[:, 1]
        figures[seed, fold] = (
            roc_auc_score(y[held], scores),
            average_precision_score(y[held], scores),
            model.predict(X[held]).mean(),
            len(model.model_.used_features()),
            len(getattr(model, "prototypes_", ())),
        )
    return figures


def main():
    header("AUC / average precision", *TARGETS, "Mean", "Mean AUC by seed")
    found = {}
    for title, model in MODELS.items():
        found[title] = figures = np.array([held_out(model, name) for name in TARGETS])
        means = figures.mean(axis=(1, 2))
        by_seed = ", ".join(f"{auc:.3f}" for auc in figures[..., 0].mean(axis=(0, 2)))
        row(
            title,
            *(f"{auc:.3f} / {precision:.3f}" for auc, precision in [*means[:, :2], means[:, :2].mean(axis=0)]),
            by_seed,
        )
    header("partition", "Called rare", "In the fold with fewest", "Columns with a weight", "Prototypes")
    for name, figures in zip(TARGETS, found["partition"], strict=True):
        row(name, figures[..., 2].mean(), figures[..., 2].min(), figures[..., 3].mean(), figures[..., 4].mean())
