"""Rows of scores -> their fit to a continuous target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import General
from gaforge.jit import kernel
from gaforge.signature.measures import Cuts

_BINS = 10


def row_ranks(rows: Array) -> Array:
    """Mid-ranks within each row."""
    return _ranks(np.ascontiguousarray(rows), np.argsort(rows, axis=1))


@kernel
def _ranks(rows: Array, order: Array) -> Array:
    count, n = rows.shape
    ranks = np.empty((count, n))
    for row in range(count):
        start = 0
        for end in range(1, n + 1):
            if end == n or rows[row, order[row, end]] != rows[row, order[row, start]]:
                for place in range(start, end):
                    ranks[row, order[row, place]] = (start + end + 1) / 2
                start = end
    return ranks


def row_correlations(rows: Array, target: Array) -> Array:
    """Pearson's; 0 for a constant row. Plain sums, so that a row's value does not depend on its batch."""
    rows, target = rows - rows[:, :1], target - target.mean()
    rows -= rows.mean(axis=1, keepdims=True)
    length = np.sqrt(np.einsum("rs,rs->r", rows, rows)) * np.linalg.norm(target)
    return np.clip(np.einsum("rs,s->r", rows, target) / np.where(length > 0, length, 1), -1, 1)


def _binned(rows: Array) -> Array:
    lowest, span = rows.min(axis=1, keepdims=True), np.ptp(rows, axis=1, keepdims=True)
    return np.minimum((rows - lowest) / np.where(span > 0, span, 1) * _BINS, _BINS - 1).astype(np.int64)


@dataclass(frozen=True)
class RegressionMeasure:
    y: Array
    settings: General

    @cached_property
    def ranks(self) -> Array:
        return row_ranks(self.y[None])[0]

    @property
    def strata(self) -> Array:
        return np.zeros(len(self.y), np.int64)

    @property
    def headline_name(self) -> str:
        return self.settings.correlation

    def of_samples(self, samples: Array) -> "RegressionMeasure":
        return replace(self, y=self.y[samples])

    def headline(self, scores: Array) -> Array:
        if self.headline_name == "spearman":
            return row_correlations(row_ranks(scores), self.ranks)
        return row_correlations(scores, self.y)

    def raw_fit(self, scores: Array) -> Array:
        if self.settings.fit == "mutual_information":
            return self._mutual_information(scores)
        found = self.headline(scores)
        return -self.y.std() * np.sqrt(1 - found**2) if self.settings.fit == "rmse" else found

    def fit_and_transfer(self, all_scores: Array, training: Array, validation: Array) -> tuple[Array, Array]:
        """The raw fit on some samples, and on others with the line of the first."""
        own, scores = self.of_samples(training), all_scores.take(training, axis=1)
        other, other_scores = self.of_samples(validation), all_scores.take(validation, axis=1)
        if self.settings.fit != "rmse":
            return own.raw_fit(scores), other.raw_fit(other_scores)
        slope, intercept = own.lines(scores)[:, :, None]
        return own.raw_fit(scores), -np.sqrt(((slope * other_scores + intercept - other.y) ** 2).mean(axis=1))

    def lines(self, scores: Array) -> Array:
        """Least-squares slopes and intercepts."""
        spread = scores.std(axis=1)
        found = row_correlations(scores, self.y)
        if self.headline_name == "spearman":  # an outlier must not turn the order of the predictions around
            found = np.where(found * (by_rank := self.headline(scores)) > 0, found, by_rank)
        slope = found * self.y.std() / np.where(spread > 0, spread, 1)
        return np.array([slope, self.y.mean() - slope * scores.mean(axis=1)])

    def calibration(self, scores: Array) -> tuple[float, float, None]:
        # A negative slope on out-of-bag scores is noise; the scores then only order the samples.
        slope = max(float(self.lines(scores[None])[0, 0]), 1e-6 * float(self.y.std()))
        return slope, float(self.y.mean() - slope * scores.mean()), None

    def cuts(self, scores: Array) -> Cuts:
        return Cuts(*np.full((3, len(scores)), np.nan))

    def penalty(self, scores: Array) -> float:
        return 0.0

    def _mutual_information(self, scores: Array) -> Array:
        """In nats, from 10 bins of equal width on each axis."""
        cells = (np.arange(len(scores))[:, None] * _BINS + _binned(scores)) * _BINS + _binned(self.y[None])
        joint = np.bincount(cells.ravel(), minlength=len(scores) * _BINS**2).reshape(-1, _BINS, _BINS) / len(self.y)
        independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
        return (joint * np.log(np.where(joint > 0, joint, 1) / np.where(joint > 0, independent, 1))).sum(axis=(1, 2))
