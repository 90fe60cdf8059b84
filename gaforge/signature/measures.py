"""Rows of scores -> the raw fit, and the rule that turns a score into a prediction."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import General
from gaforge.signature.separation import Objective, sort_classes, sorted_auc, sorted_thresholds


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

    @property
    def n0(self) -> int:
        return int(np.searchsorted(self.y, 0.5))

    @property
    def objective(self) -> Objective:
        return Objective.of(self.settings.fit, self.settings.fr_penalty)

    def of_samples(self, samples: Array) -> "ClassMeasure":
        return replace(self, y=self.y[samples])

    def auc(self, scores: Array) -> Array:
        """Sorts `scores` in place."""
        return sorted_auc(sort_classes(scores, self.n0), self.n0)

    def raw_fit(self, scores: Array) -> Array:
        """Sorts `scores` in place."""
        if self.settings.fit == "auc":
            return self.auc(scores)
        return sorted_thresholds(sort_classes(scores, self.n0), self.n0, self.objective)[1]

    def cuts(self, scores: Array) -> Cuts:
        threshold = sorted_thresholds(sort_classes(scores.copy(), self.n0), self.n0, self.objective)[0]
        none = np.full(len(scores), np.nan)
        return Cuts(threshold, none, none)

    def penalty(self, scores: Array) -> Array | float:
        """What the rule itself costs: lopsided errors."""
        if not self.settings.bias_penalty:
            return 0.0
        found = rates(decide(scores, self.cuts(scores)), self.n0)
        return self.settings.bias_penalty * sum(np.where(rate < 0.5, 1 - rate, 0.0) for rate in found)
