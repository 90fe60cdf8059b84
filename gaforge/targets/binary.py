"""Cases against controls."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import ClassFit
from gaforge.stats.agreement import auc, average_precision, ratio, roc_curve
from gaforge.stats.design import Design, Split
from gaforge.stats.intervals import auc_interval, rate_interval
from gaforge.stats.logistic import sigmoid
from gaforge.stats.metrics import Intervals, Metrics
from gaforge.targets.base import OutcomeKind, Target
from gaforge.targets.classes import Classes
from gaforge.targets.prediction import Prediction

if TYPE_CHECKING:
    from gaforge.targets.measures.base import Judging, Measure
    from gaforge.targets.rules import Rule


@dataclass(frozen=True, eq=False)
class Binary(Classes):
    kind: ClassVar[OutcomeKind] = "binary"
    description: ClassVar[str] = "two classes"
    headlines: ClassVar[tuple[str, ...]] = ("auc", "balanced_accuracy", "accuracy")
    fits: ClassVar[tuple[str, ...]] = get_args(ClassFit)

    def introduction(self) -> str:
        negative, positive = (f"'{label}' ({size:,} samples)" for label, size in self.sizes().items())
        return f"Positive class: {positive}. Negative class: {negative}. --positive-class changes that."

    def lack_for_folds(self, count: int) -> str:
        fewest = self.stratum_sizes.min()
        return "" if fewest >= count else f"{count} samples of each class, and one has {fewest}"

    def most_inner_folds(self, design: Design) -> int:
        return design.most_folds(self.strata)

    def association(self, cells: Array, test: str) -> tuple[Array, Array]:
        from gaforge.targets import associations

        return associations.TWO_SAMPLE_TESTS[test](cells, int(self.stratum_sizes[0]))

    def null_predictor(self) -> Array:
        return np.diff(self.log_shares)[None]

    def loss(self, predictor: Array) -> float:
        logits = predictor[0]
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))  # logaddexp is several times slower
        return float(self.counts @ (softplus - self.y * logits))

    def residuals(self, predictor: Array) -> Array:
        return self.y - sigmoid(predictor)

    def curvature(self, predictor: Array) -> Array:
        probability = sigmoid(predictor)
        return probability * (1 - probability)

    def search_measure(self, settings: "Judging") -> "Measure[Target]":
        from gaforge.targets.measures.two_classes import ClassMeasure

        return ClassMeasure(self, settings)

    def linear_rule(self, predictor: Array) -> "Rule":
        from gaforge.targets.rules import Logistic

        return Logistic(threshold=self.shares[1])

    def likelihood_rule(self, predictor: Array) -> "Rule":
        from gaforge.targets.rules import Logistic

        return Logistic(threshold=0.5)

    def _metrics(self, prediction: Prediction) -> Metrics:
        positive = self.y == 1
        tn, fp, fn, tp = self.confusion(prediction.value).ravel().tolist()
        sensitivity = ratio(tp, tp + fn)
        specificity = ratio(tn, tn + fp)
        found = {"accuracy": ratio(tp + tn, tp + tn + fp + fn), "sensitivity": sensitivity, "specificity": specificity}
        if self.varies:  # else these would be perfect, or zero, whatever the model does
            found |= {
                "auc": auc(positive, prediction.score, self.counts),
                "balanced_accuracy": (sensitivity + specificity) / 2,
                "ppv": ratio(tp, tp + fp),
                "npv": ratio(tn, tn + fn),
                "f1": ratio(2 * tp, 2 * tp + fp + fn),
                "mcc": ratio(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)), 0.0),
                "g_mean": math.sqrt(sensitivity * specificity),
                "average_precision": average_precision(positive, prediction.score, self.counts),
            }
        if prediction.probabilities is not None:
            found["brier"] = float(np.average((prediction.probabilities[:, 1] - positive) ** 2, weights=self.counts))
        if prediction.may_reject:
            found["coverage"] = (tp + tn + fp + fn) / self.counts.sum()
        return found

    def roc_curve(self, prediction: Prediction) -> Array | None:
        return roc_curve(self.y == 1, prediction.score, self.counts) if self.varies else None

    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        found = super().formula_intervals(metrics, sizes)
        covered = sizes * metrics.get("coverage", 1.0)
        for name, size in zip(("specificity", "sensitivity"), covered, strict=True):
            if name in metrics and covered.all():
                found[name] = rate_interval(metrics[name], size)
        if "auc" in metrics:
            found["auc"] = auc_interval(metrics["auc"], *sizes)
        return found

    def usual_scorer(self, splits: list[Split]) -> str:
        """Accuracy cannot tell subsets apart when one class is rare, but an AUC needs both classes in every fold."""
        return "roc_auc" if all(self.take(split.held_out).varies for split in splits) else "accuracy"

    def from_estimator(self, fitted: Any, X: Array) -> Prediction:
        prediction = super().from_estimator(fitted, X)
        if prediction.probabilities is None and hasattr(fitted, "decision_function"):
            prediction.score = fitted.decision_function(X)
        return prediction
