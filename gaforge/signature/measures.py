"""Rows of scores -> the raw fit, and the rule that turns a score into a prediction."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import General
from gaforge.signature.rejection import draw_resamples, interval
from gaforge.signature.separation import Objective, objective_at, sort_classes, sorted_auc, sorted_thresholds
from gaforge.stats.logistic import logistic_fit, sigmoid


class Cuts(NamedTuple):
    """A score from `threshold` up is positive. Where there is an interval, scores within it are rejected."""

    threshold: Array
    lower: Array
    upper: Array


def decide(scores: Array, cuts: Cuts) -> Array:
    """Models x samples: 1, 0, or NaN for a rejected sample."""
    threshold, lower, upper = (part[:, None] for part in cuts)
    sure = np.where(scores > upper, 1.0, np.where(scores < lower, 0.0, np.nan))
    return np.where(np.isnan(lower), scores >= threshold, sure)


def rates(decisions: Array, n0: int) -> tuple[Array, Array]:
    """Sensitivity and specificity among the samples that are not rejected."""

    def share(part: Array, right: int) -> Array:
        return (part == right).sum(axis=1) / np.maximum((~np.isnan(part)).sum(axis=1), 1)

    return share(decisions[:, n0:], 1), share(decisions[:, :n0], 0)


@dataclass(frozen=True)
class ClassMeasure:
    """For samples ordered by class."""

    y: Array
    settings: General
    seed: int
    """Of the resamples behind a threshold's interval, which all models share."""

    headline_name = "auc"

    @cached_property
    def n0(self) -> int:
        return int(np.searchsorted(self.y, 0.5))

    @cached_property
    def objective(self) -> Objective:
        return Objective.of(self.settings.fit, self.settings.fr_penalty)

    @cached_property
    def resamples(self) -> Array:
        return draw_resamples(self.n0, len(self.y) - self.n0, self.settings, np.random.default_rng(self.seed))

    @property
    def strata(self) -> Array:
        return self.y

    def of_samples(self, samples: Array) -> "ClassMeasure":
        return replace(self, y=self.y[samples])

    def headline(self, scores: Array) -> Array:
        """The AUC. Sorts `scores` in place."""
        return sorted_auc(sort_classes(scores, self.n0), self.n0)

    def raw_fit(self, scores: Array) -> Array:
        """Sorts `scores` in place."""
        return self.headline(scores) if self.settings.fit == "auc" else self._thresholds(scores)[1]

    def fit_and_transfer(self, all_scores: Array, training: Array, validation: Array) -> tuple[Array, Array]:
        """The raw fit on some samples, and on others with the threshold of the first."""
        own, scores = self.of_samples(training), all_scores.take(training, axis=1)
        other, other_scores = self.of_samples(validation), all_scores.take(validation, axis=1)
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

    def calibration(self, scores: Array) -> tuple[float, float, float]:
        """Slope and intercept that turn scores into logits, and the threshold on the probability."""
        slopes, intercept = logistic_fit(scores[:, None], self.y, 1.0)
        # Without signal the slope may come out negative; the scores then only order the samples.
        slope = max(float(slopes[0]), 1e-6)
        intercept += float((slopes[0] - slope) * scores.mean())
        if self.settings.fit == "auc":  # the base rate maximises Youden's index, and is steadier than a search
            return slope, intercept, float(self.y.mean())
        return slope, intercept, float(self._thresholds(sigmoid(slope * scores + intercept)[None])[0][0])

    def penalty(self, scores: Array) -> Array | float:
        """What the rule itself costs: lopsided errors and rejected samples."""
        bias = self.settings.bias_penalty
        rejection = self.settings.threshold_ci_penalty if self.settings.threshold_ci_n_bootstrap else 0.0
        if not (bias or rejection):
            return 0.0
        decisions = decide(scores, self.cuts(scores))
        lopsided = sum(np.where(rate < 0.5, 1 - rate, 0.0) for rate in rates(decisions, self.n0))
        return bias * lopsided + rejection * np.isnan(decisions).mean(axis=1)

    def _thresholds(self, scores: Array) -> tuple[Array, Array]:
        return sorted_thresholds(sort_classes(scores, self.n0), self.n0, self.objective)
