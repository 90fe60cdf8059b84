"""What a model offers to the search over subsets. A mask here is of encoded columns."""

from typing import Protocol

import numpy as np

from gaforge.arrays import Array
from gaforge.data.encoding import Encoder
from gaforge.select.model import SelectedModel
from gaforge.targets import Target


class Judge(Protocol):
    def cv_score(self, masks: Array) -> Array:
        """Higher is better."""

    def deviance(self, masks: Array) -> Array:
        """−2 ln L, or for least squares n ln(RSS/n). No further column raises it."""


class SubsetScorer(Judge, Protocol):
    penalty_scale: float
    """From guessing to a perfect `cv_score`, where that does not end at 1."""

    def refit(self, mask: Array, encoder: Encoder, rows: Array) -> SelectedModel:
        """On those rows. `encoder` has the mask's features alone."""


def are_whole(weights: Array) -> bool:
    return bool(np.all(weights % 1 == 0))


def frequencies(target: Target) -> Array:
    """Whole weights count rows. Others only say how the rows compare, so they add up to what the rows are worth."""
    counts = target.counts
    return counts if are_whole(counts) else counts * target.worth / counts.sum()
