"""Rows of scores -> the raw fit, and the rule that turns a score into a prediction."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.stats import thresholds
from gaforge.stats.logistic import sigmoid
from gaforge.stats.rounding import rounded
from gaforge.stats.separation import (
    MOST_COUNTED_PAIRS,
    Objective,
    objective_at,
    paired_auc,
    sort_classes,
    sorted_auc,
    sorted_thresholds,
)
from gaforge.targets.binary import Binary
from gaforge.targets.measures.base import Measure
from gaforge.targets.measures.calibration import calibration
from gaforge.targets.measures.rejection import draw_resamples, interval
from gaforge.targets.rules import Logistic, Rule, Threshold, decide


class Cuts(NamedTuple):
    """A score from `threshold` up is positive. Where there is an interval, scores within it are rejected."""

    threshold: Array
    lower: Array
    upper: Array

    def decide(self, scores: Array) -> Array:
        """Models x samples: 1, 0, or NaN for a rejected sample."""
        return decide(scores, *(part[:, None] for part in self))


def rates(decisions: Array, n0: int) -> tuple[Array, Array]:
    """Sensitivity and specificity among the samples that are not rejected."""

    def share(part: Array, right: int) -> Array:
        return (part == right).sum(axis=1) / np.maximum((~np.isnan(part)).sum(axis=1), 1)

    return share(decisions[:, n0:], 1), share(decisions[:, :n0], 0)


@dataclass(frozen=True)
class ClassMeasure(Measure[Binary]):
    """For samples ordered by class."""

    rule_columns: ClassVar[tuple[str, ...]] = ("threshold", "reject_from", "reject_to")

    @cached_property
    def n0(self) -> int:
        return int(np.searchsorted(self.y, 0.5))

    @cached_property
    def objective(self) -> Objective:
        return Objective.of(self.settings.fit, self.settings.fr_penalty)

    @cached_property
    def resamples(self) -> Array:
        return draw_resamples(self.n0, len(self.y) - self.n0, self.settings, np.random.default_rng(self.settings.seed))

    @property
    def is_by_rank(self) -> bool:
        settings = self.settings
        return settings.fit == "auc" and not (settings.bias_penalty or settings.threshold_ci_n_bootstrap)

    def headline(self, scores: Array) -> Array:
        """The AUC. May sort `scores` in place."""
        if scores.dtype == np.float32 and self.n0 * (len(self.y) - self.n0) <= MOST_COUNTED_PAIRS:
            return paired_auc(scores, self.n0)
        return sorted_auc(sort_classes(scores, self.n0), self.n0)

    def raw_fit(self, scores: Array) -> Array:
        """Sorts `scores` in place."""
        return self.headline(scores) if self.settings.fit == "auc" else self._thresholds(scores)[1]

    def fit_and_transfer(self, all_scores: Array, training: Array, validation: Array) -> tuple[Array, Array]:
        """The raw fit on some samples, and on others with the threshold of the first."""
        own = self.of_samples(training)
        scores = all_scores.take(training, axis=1)
        other = self.of_samples(validation)
        other_scores = all_scores.take(validation, axis=1)
        if self.settings.fit == "auc":
            return own.headline(scores), other.headline(other_scores)
        threshold, fit = own._thresholds(scores)
        return fit, objective_at(other_scores, other.n0, threshold, self.objective)

    def cuts(self, scores: Array) -> Cuts:
        threshold = self._thresholds(scores.copy())[0]
        if not self.settings.threshold_ci_n_bootstrap:
            return Cuts(threshold, *np.full((2, len(scores)), np.nan))
        alpha = self.settings.threshold_ci_alpha
        return Cuts(threshold, *interval(scores, self.n0, threshold, self.resamples, self.objective, alpha))

    def rule_values(self, scores: Array) -> Array:
        return np.array(self.cuts(scores))

    def rule(self, scores: Array) -> Rule:
        threshold, lower, upper = self.rule_values(scores)[:, 0].tolist()
        return Threshold(threshold=threshold, rejects=None if np.isnan(lower) else (lower, upper))

    def calibrated(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        slope, (intercept,) = calibration(self.target, out_of_bag, samples)
        cut = self._cut(out_of_bag, samples, slope, intercept)
        return Logistic(slope=slope, intercept=intercept, threshold=sigmoid(np.array(slope * cut + intercept)))

    def card_rule(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        slope, (intercept,) = calibration(self.target, out_of_bag, samples)
        cuts = np.array([self._cut(out_of_bag, samples, slope, intercept), np.nan, np.nan])
        if self.settings.threshold_ci_n_bootstrap:
            cuts = self.rule_values(scores)[:, 0]
        # Rounded down, so that a score on which many samples tie still reaches it.
        step = float(scores.std()) or 1.0
        threshold, lower, upper = rounded(cuts - step / 200, like=step).tolist()
        rejects = None if np.isnan(lower) else (lower, upper)
        return Threshold(threshold=threshold, rejects=rejects, logit=(slope, intercept))

    def _cut(self, out_of_bag: Array, samples: Array, slope: float, intercept: float) -> float:
        """The score from which a sample is positive."""
        settings = self.settings
        seen = self.target.take(samples)
        if settings.min_recall:
            cases = seen.y == 1
            return (
                thresholds.for_recall(out_of_bag[0, cases], settings.min_recall, seen.counts[cases])
                if cases.any()
                else 0.0
            )
        if settings.false_negative_cost or settings.fit == "auc" or not seen.varies:
            # The base rate maximises Youden's index, and is steadier than a search.
            cost = settings.false_negative_cost
            probability = thresholds.for_cost(cost) if cost else self.target.shares[1]
            return (math.log(probability / (1 - probability)) - intercept) / slope
        order = np.argsort(samples, kind="stable")
        return float(self.of_samples(samples[order])._thresholds(out_of_bag.take(order, axis=1))[0][0])

    def penalty(self, scores: Array) -> Array | float:
        """What the rule itself costs: lopsided errors and rejected samples."""
        bias = self.settings.bias_penalty
        rejection = self.settings.threshold_ci_penalty if self.settings.threshold_ci_n_bootstrap else 0.0
        if not (bias or rejection):
            return 0.0
        decisions = self.cuts(scores).decide(scores)
        lopsided = sum(np.where(rate < 0.5, 1 - rate, 0.0) for rate in rates(decisions, self.n0))
        return bias * lopsided + rejection * np.isnan(decisions).mean(axis=1)

    def _thresholds(self, scores: Array) -> tuple[Array, Array]:
        return sorted_thresholds(sort_classes(scores, self.n0), self.n0, self.objective)
