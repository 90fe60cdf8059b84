"""What two classes and several have in common."""

import logging
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.errors import InputError, listing
from gaforge.stats.design import Design, Folding, Split
from gaforge.stats.intervals import rate_interval
from gaforge.stats.metrics import Intervals, Metrics
from gaforge.targets import copies
from gaforge.targets.base import Target, as_labels
from gaforge.targets.prediction import Prediction

if TYPE_CHECKING:
    from gaforge.targets.rules import Rule

log = logging.getLogger(__name__)

_MOST_SIGNALS = 30
_ABSENT_SHARE = 1e-4
"""Stands in for the share of a class that some samples lack."""
_NEVER = -1e30


@dataclass(frozen=True, eq=False)
class Classes(Target):
    classes: list[str] = field(kw_only=True)

    least_group_agreement: ClassVar[float] = 0.75
    is_discrete: ClassVar[bool] = True
    has_formula_intervals: ClassVar[bool] = True
    ratio_name: ClassVar[str] = "odds ratio"

    @property
    def n_events(self) -> float:
        """The samples outside the commonest class."""
        return float(self.counts.sum() * (1 - self.shares.max()))

    @property
    def strata(self) -> Array:
        return self.y.astype(np.int64)

    @property
    def stratum_sizes(self) -> Array:
        return np.bincount(self.y[self.known].astype(np.int64), minlength=len(self.classes))

    @property
    def shares(self) -> Array:
        """Of each class."""
        return np.bincount(self.strata, self.counts, len(self.classes)) / self.counts.sum()

    @property
    def log_shares(self) -> Array:
        return np.log(np.where(self.shares > 0, self.shares, _ABSENT_SHARE))

    def sizes(self) -> dict[str, int]:
        return dict(zip(self.classes, self.stratum_sizes.tolist(), strict=True))

    def class_masks(self) -> dict[str, Array]:
        return {label: self.y == code for code, label in enumerate(self.classes)}

    def in_words(self) -> str:
        return listing((f"{label} ({size:,})" for label, size in self.sizes().items()), 20)

    def refuse_unlearnable(self) -> None:
        if not self.varies:
            raise InputError("The training samples all have the same class, so there is nothing to tell apart.")

    def as_labels(self, values: Array) -> Array:
        return as_labels(values, self.classes)

    def prediction_columns(self, prediction: Prediction) -> Columns:
        columns = super().prediction_columns(prediction)
        if prediction.probabilities is not None:
            columns |= {f"p_{label}": prediction.probabilities[:, code] for code, label in enumerate(self.classes)}
        return columns

    def check_folds(self, held_out: list[Array], is_forward: bool) -> None:
        if not is_forward and any(np.ptp(np.delete(self.y, rows)) == 0 for rows in held_out):
            raise InputError(
                "Holding out a group leaves one class only to train on: class and group are confounded, so no estimate "
                "is possible. If the groups are not real, pass --group-by none."
            )
        if any(np.ptp(self.y[rows]) == 0 for rows in held_out):
            log.warning(
                "Some folds hold one class only, so they count only towards accuracy, sensitivity and specificity."
            )

    def unshuffled_folds(self, count: int) -> Folding:
        from sklearn.model_selection import StratifiedKFold

        folds = np.empty(len(self), np.int64)
        splitter = StratifiedKFold(min(count, self.stratum_sizes.max()))
        for fold, (_, rows) in enumerate(splitter.split(self.strata, self.strata)):
            folds[rows] = fold
        return Folding(folds)

    def signals(self) -> Array:
        return (self.y[:, None] == np.unique(self.y)[:_MOST_SIGNALS]).astype(float)

    def rare_share(self) -> float:
        return float(1 - self.signals().mean(axis=0).max())

    def copies(self, X: Array) -> list[int]:
        return copies.class_copies(X, self.y)

    def is_recoded_by(self, codes: Array) -> bool:
        return copies.recodes(codes, self.y, finer=True)

    def may_leak_through(self, counter: Array, consecutive: bool, in_order: bool) -> bool:
        known = self.known
        ordered = self.y[known][np.argsort(counter[known], kind="stable")]
        in_blocks = np.count_nonzero(np.diff(ordered)) < len(np.unique(ordered))
        return consecutive or bool(in_blocks)

    def confusion(self, predicted: Array) -> Array:
        """True classes x predicted classes, without the rejected samples."""
        kept = ~np.isnan(predicted)
        count = len(self.classes)
        cells = (self.y[kept] * count + predicted[kept]).astype(np.int64)
        return np.bincount(cells, self.counts[kept], count**2).reshape(count, count)

    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        covered = sizes[sizes > 0] * metrics.get("coverage", 1.0)
        if not covered.all():
            return {}
        counts = {"accuracy": covered.sum(), "balanced_accuracy": len(covered) ** 2 / (1 / covered).sum()}
        return {name: rate_interval(metrics[name], size) for name, size in counts.items() if name in metrics}

    def chance_levels(self) -> Metrics:
        return super().chance_levels() | {"accuracy": self.shares.max(), "balanced_accuracy": 1 / len(self.classes)}

    def guess(self, count: int) -> Prediction:
        commonest = np.full(count, float(self.shares.argmax()))
        return Prediction(np.zeros(count), commonest, np.tile(self.shares, (count, 1)))

    def for_sklearn(self) -> Array:
        return self.strata

    def usual_scorer(self, splits: list[Split]) -> str:
        return "accuracy"

    def guessing_and_memorising(self) -> tuple[Any, Any]:
        from sklearn.dummy import DummyClassifier
        from sklearn.tree import DecisionTreeClassifier

        return DummyClassifier(), DecisionTreeClassifier()

    def from_estimator(self, fitted: Any, X: Array) -> Prediction:
        if not hasattr(fitted, "predict_proba"):
            return super().from_estimator(fitted, X)
        probabilities = np.zeros((len(X), len(self.classes)))
        probabilities[:, fitted.classes_] = fitted.predict_proba(X)
        return Prediction.of_probabilities(probabilities)

    def linear_rows(self, fitted: Any, coefficients: Array, intercepts: Array) -> tuple[Array, Array]:
        """A class that the training rows lacked is never predicted, and of two the first is the reference."""
        rows = np.zeros((len(self.classes), coefficients.shape[1]))
        offsets = np.full(len(self.classes), _NEVER)
        offsets[fitted.classes_[0]] = 0.0
        scored = fitted.classes_[-len(intercepts) :]
        rows[scored] = coefficients
        offsets[scored] = intercepts
        return rows, offsets

    def estimator_rule(self) -> "Rule":
        from gaforge.targets.rules import Softmax

        return Softmax(slopes=[1.0] * len(self.classes), intercepts=[0.0] * len(self.classes))

    def forest(self, X: Array, unseen: Array, seed: int) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.forest_classifier(seed), X, unseen)

    def lasso(self, X: Array, unseen: Array, design: Design, seed: int) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.lasso_classifier(self, design, seed), X, unseen)

    def ridge(self, X: Array, unseen: Array) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.ridge_classifier(), X, unseen)
