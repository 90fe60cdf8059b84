"""Three or more classes, with a score for each."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError, listing
from gaforge.stats.agreement import auc, ratio, roc_curve
from gaforge.stats.intervals import auc_interval
from gaforge.stats.logistic import softmax
from gaforge.stats.metrics import Intervals, Metrics
from gaforge.targets.base import Assessed, OutcomeKind, Target
from gaforge.targets.breakdown import Breakdown, ClassFigures
from gaforge.targets.classes import Classes
from gaforge.targets.prediction import Prediction

if TYPE_CHECKING:
    from gaforge.targets.measures.base import Judging, Measure
    from gaforge.targets.rules import Rule


@dataclass(frozen=True, eq=False)
class Multiclass(Classes):
    kind: ClassVar[OutcomeKind] = "multiclass"
    description: ClassVar[str] = "more than two classes"
    headlines: ClassVar[tuple[str, ...]] = ("accuracy", "auc")
    fits: ClassVar[tuple[str, ...]] = ("auc",)

    def introduction(self) -> str:
        classes = listing(f"'{label}' ({size:,} samples)" for label, size in self.sizes().items())
        return f"Classes: {classes}. --positive-class compares one with the rest."

    def refuse_unlearnable(self) -> None:
        super().refuse_unlearnable()
        if lonely := [f"'{label}'" for label, size in self.sizes().items() if size == 1]:
            raise InputError(
                f"A class needs at least two samples, and there is only one of {listing(lonely)}. Correct or empty "
                "that label, or name the classes to compare with --positive-class and --negative-class."
            )

    def check_studies(self, studies: Array) -> None:
        super().check_studies(studies)
        has_class = (studies == np.unique(studies)[:, None]) @ self.indicators.T > 0
        linked = np.arange(len(self.classes)) == has_class[has_class.sum(axis=1).argmax()].argmax()
        for _ in self.classes:
            linked = has_class[has_class[:, linked].any(axis=1)].any(axis=0)
        if apart := [f"'{self.classes[code]}'" for code in np.flatnonzero(has_class.any(axis=0) & ~linked)]:
            raise InputError(
                f"No study has {listing(apart)} beside the other classes, so that difference cannot be told from one "
                "between studies. Name the classes to compare with --positive-class and --negative-class."
            )

    @cached_property
    def indicators(self) -> Array:
        """Classes x samples."""
        return (self.y == np.arange(len(self.classes))[:, None]).astype(float)

    def association(self, cells: Array, test: str) -> tuple[Array, Array]:
        from gaforge.targets import associations

        return associations.between_classes(cells, self.indicators, test == "wilcoxon")

    @property
    def n_scores(self) -> int:
        return len(self.classes)

    @property
    def score_names(self) -> list[str]:
        return self.classes

    def lean_words(self, points: Array) -> str:
        return (
            self.classes[points.argmax()] if points.max() >= -points.min() else f"not {self.classes[points.argmin()]}"
        )

    def null_predictor(self) -> Array:
        return self.log_shares[:, None]

    def loss(self, predictor: Array) -> float:
        own = (predictor * self.indicators).sum(axis=0)
        return float(self.counts @ (np.logaddexp.reduce(predictor, axis=0) - own))

    def residuals(self, predictor: Array) -> Array:
        return self.indicators - softmax(predictor, axis=0)

    def curvature(self, predictor: Array) -> Array:
        probabilities = softmax(predictor, axis=0)
        return probabilities * (1 - probabilities)

    def information(self, terms: Array, predictor: Array) -> Array:
        probabilities = softmax(predictor, axis=0)
        centred = terms - (terms * probabilities).sum(axis=1, keepdims=True)
        scaled = (centred * np.sqrt(probabilities * self.counts)).reshape(len(terms), -1)
        return scaled @ scaled.T

    @property
    def n_free_scores(self) -> int:
        return len(self.classes) - 1

    def with_reference(self, free: Array) -> Array:
        return np.vstack([np.zeros(free.shape[1]), free])

    def column_information(self, columns: Array, predictor: Array) -> Array:
        probabilities = softmax(predictor, axis=0)[1:]
        count = len(probabilities)
        blocks = np.empty((count, len(columns), count, len(columns)))
        for first, second in zip(*np.tril_indices(count), strict=True):
            covariance = probabilities[first] * ((first == second) - probabilities[second])
            blocks[first, :, second] = blocks[second, :, first] = (columns * (self.counts * covariance)) @ columns.T
        return blocks.reshape(count * len(columns), -1)

    def search_measure(self, settings: "Judging") -> "Measure[Target]":
        from gaforge.targets.measures.several_classes import SeveralClassesMeasure

        return SeveralClassesMeasure(self, settings)

    def linear_rule(self, predictor: Array) -> "Rule":
        return self.estimator_rule()

    def _class_aucs(self, prediction: Prediction) -> Array:
        """NaN for a class that is absent, or alone."""
        if prediction.probabilities is None:
            return np.full(len(self.classes), np.nan)
        return np.array([auc(self.y == code, own, self.counts) for code, own in enumerate(prediction.probabilities.T)])

    def _metrics(self, prediction: Prediction) -> Metrics:
        confusion = self.confusion(prediction.value)
        hits = confusion.diagonal()
        actual = confusion.sum(axis=1)
        called = confusion.sum(axis=0)
        present = actual > 0
        occurring = actual + called > 0
        found = {
            "accuracy": hits.sum() / actual.sum(),
            "balanced_accuracy": np.mean(hits[present] / actual[present]),
            "f1": np.mean(2 * hits[occurring] / (actual + called)[occurring]),
            "auc": np.mean(self._class_aucs(prediction)[present]),
        }
        if prediction.probabilities is not None:
            errors = ((prediction.probabilities.T - self.indicators) ** 2).sum(axis=0)
            found["brier"] = np.average(errors, weights=self.counts)
        return found

    def roc_curve(self, prediction: Prediction) -> Array | None:
        """The mean of each class's against the rest."""
        if prediction.probabilities is None or not self.varies:
            return None
        scores = prediction.probabilities.T
        return np.mean(
            [roc_curve(self.y == code, scores[code], self.counts) for code in np.unique(self.strata)], axis=0
        )

    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        found = super().formula_intervals(metrics, sizes)
        if "auc" in metrics:
            # Each class's AUC rests mostly on its own samples, so the mean is worth about as much as one AUC
            # between two halves of them.
            present = sizes[sizes > 0]
            half = len(present) ** 2 / (1 / present).sum() / 2
            found["auc"] = auc_interval(metrics["auc"], half, half)
        return found

    def breakdown(self, split: str, parts: Assessed, inflation: float) -> Breakdown:
        confusion = np.sum([target.confusion(prediction.value) for target, prediction in parts], axis=0)
        sizes = np.sum([target.stratum_sizes for target, _ in parts], axis=0)
        aucs = np.array([target._class_aucs(prediction) for target, prediction in parts])
        by_class = {}
        for code, label in enumerate(self.classes):
            recall = ratio(confusion[code, code], confusion[code].sum())
            defined = aucs[~np.isnan(aucs[:, code]), code]
            mean_auc = float(defined.mean()) if len(defined) else None
            by_class[label] = ClassFigures(int(sizes[code]), None if math.isnan(recall) else recall, mean_auc)
        counts = confusion.astype(np.int64) if self.weights is None else confusion
        return Breakdown(split, by_class=by_class, confusion=counts.tolist())
