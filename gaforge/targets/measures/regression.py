"""Rows of scores -> their fit to a continuous target."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import correlation_of
from gaforge.stats.agreement import correlations
from gaforge.stats.ranks import midranks
from gaforge.stats.rounding import rounded
from gaforge.targets.continuous import Continuous
from gaforge.targets.measures.base import Measure
from gaforge.targets.measures.calibration import calibration
from gaforge.targets.measures.likelihood import NORMAL
from gaforge.targets.rules import Line, Rule

_BINS = 10


def _binned(rows: Array) -> Array:
    lowest = rows.min(axis=1, keepdims=True)
    span = np.ptp(rows, axis=1, keepdims=True)
    return np.minimum((rows - lowest) / np.where(span > 0, span, 1) * _BINS, _BINS - 1).astype(np.int64)


@dataclass(frozen=True)
class RegressionMeasure(Measure[Continuous]):
    rule_columns: ClassVar[tuple[str, ...]] = ("slope", "intercept")
    likelihood: ClassVar[int] = NORMAL

    @cached_property
    def ranks(self) -> Array:
        return midranks(self.y)

    @property
    def headline_name(self) -> str:
        return correlation_of(self.settings.fit)

    @property
    def response(self) -> Array:
        return (self.y - self.y.mean()) / self.y.std()

    @property
    def centred(self) -> Array:
        return self.response / 2

    def headline(self, scores: Array) -> Array:
        if self.headline_name == "spearman":
            return correlations(midranks(scores), self.ranks)
        return correlations(scores, self.y)

    def raw_fit(self, scores: Array) -> Array:
        if self.settings.fit == "mutual_information":
            return self._mutual_information(scores)
        found = self.headline(scores)
        return -self.y.std() * np.sqrt(1 - found**2) if self.settings.fit == "rmse" else found

    def fit_and_transfer(self, all_scores: Array, training: Array, validation: Array) -> tuple[Array, Array]:
        """The raw fit on some samples, and on others with the line of the first."""
        own = self.of_samples(training)
        scores = all_scores.take(training, axis=1)
        other = self.of_samples(validation)
        other_scores = all_scores.take(validation, axis=1)
        if self.settings.fit != "rmse":
            return own.raw_fit(scores), other.raw_fit(other_scores)
        slope, intercept = own.rule_values(scores)[:, :, None]
        return own.raw_fit(scores), -np.sqrt(((slope * other_scores + intercept - other.y) ** 2).mean(axis=1))

    def rule_values(self, scores: Array) -> Array:
        """Least-squares slopes and intercepts."""
        spread = scores.std(axis=1)
        found = correlations(scores, self.y)
        if self.headline_name == "spearman":  # an outlier must not turn the order of the predictions around
            found = np.where(found * (by_rank := self.headline(scores)) > 0, found, by_rank)
        slope = found * self.y.std() / np.where(spread > 0, spread, 1)
        return np.array([slope, self.y.mean() - slope * scores.mean(axis=1)])

    def rule(self, scores: Array) -> Rule:
        slope, intercept = self.rule_values(scores)[:, 0]
        return Line(slope=slope, intercept=intercept)

    def calibrated(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        slope, (intercept,) = calibration(self.target.standardised(), out_of_bag, samples)
        spread = self.target.variance**0.5
        return Line(
            slope=rounded(spread * slope), intercept=rounded(spread * intercept + self.target.mean, like=spread)
        )

    def _mutual_information(self, scores: Array) -> Array:
        """In nats, from 10 bins of equal width on each axis."""
        cells = (np.arange(len(scores))[:, None] * _BINS + _binned(scores)) * _BINS + _binned(self.y[None])
        joint = np.bincount(cells.ravel(), minlength=len(scores) * _BINS**2).reshape(-1, _BINS, _BINS) / len(self.y)
        independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
        return (joint * np.log(np.where(joint > 0, joint, 1) / np.where(joint > 0, independent, 1))).sum(axis=(1, 2))
