"""What the information criteria charge for a subset. A mask here is of features."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaforge.arrays import Array

CRITERIA = ("aic", "bic", "ebic")


@dataclass(frozen=True)
class Charges:
    widths: Array
    """Each feature's number of coefficients."""
    intercepts: int
    observations: float

    def of(self, masks: Array, criterion: str) -> Array:
        return self._for_coefficients(masks, criterion) + self._for_sizes(criterion)[masks.sum(axis=-1)]

    def least(self, inner: Array, outer: Array, criterion: str) -> float:
        """Of any subset that holds the inner one and lies within the outer one."""
        for_size = self._for_sizes(criterion)[inner.sum() : outer.sum() + 1].min()
        return float(self._for_coefficients(inner, criterion) + for_size)

    def _for_coefficients(self, masks: Array, criterion: str) -> Array:
        count = np.einsum("...f,f->...", masks, self.widths) + self.intercepts
        return count * (2.0 if criterion == "aic" else math.log(self.observations))

    def _for_sizes(self, criterion: str) -> Array:
        """Chen and Chen's extended BIC, with a gamma of 1, also charges for how many subsets of that size there are."""
        return 2 * self._log_binomials * (criterion == "ebic")

    @cached_property
    def _log_binomials(self) -> Array:
        log_factorials = np.append(0, np.log(np.arange(1, len(self.widths) + 1)).cumsum())
        return log_factorials[-1] - log_factorials - log_factorials[::-1]


def akaike_weights(masks: Array, criteria: Array) -> Array:
    """Each feature's sum over the subsets that hold it. The subsets' weights add up to 1."""
    weights = np.exp((criteria.min() - criteria) / 2)
    return np.minimum(weights @ masks / weights.sum(), 1)
