"""The saved jury of `stable`: the mean of all its experts, which is a weight on three views of each feature."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.runs.model import ScoringModel
from gaforge.signature.models.scales import LIMIT, Standard
from gaforge.stored import expect

VIEWS = {"linear": (-np.inf, np.inf), "above": (0, LIMIT), "below": (-LIMIT, 0)}
"""Each is a standardised value, clipped to these bounds."""
_BLOCK_CELLS = 2**20


def jury_scores(weights: Array, Z: Array) -> Array:
    """`weights` is scores x views x features, and Z is features x samples."""
    return np.sum([weights[:, view] @ Z.clip(*bounds) for view, bounds in enumerate(VIEWS.values())], axis=0)


class LinearJury(ScoringModel):
    kind: Literal["linear_jury"] = "linear_jury"
    scale: Standard
    weights: list[list[list[float]]]
    """Scores x views x features."""
    intercepts: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.weights) == len(self.intercepts) == self.rule.n_scores, "weights do not match the rule")
        lengths = [len(self.scale.features)] * len(VIEWS)
        expect(all(list(map(len, views)) == lengths for views in self.weights), "weights do not match the features")
        return self

    def used_features(self) -> list[str]:
        return self.scale.features

    def scores(self, data: Dataset) -> Array:
        cells = self.scale.cells(data)
        weights = np.array(self.weights)
        blocks = np.array_split(cells, min(1 + cells.size // _BLOCK_CELLS, len(data)), axis=1)
        total = np.hstack([jury_scores(weights, self.scale.z(block)) for block in blocks])
        return total + np.array(self.intercepts)[:, None]
