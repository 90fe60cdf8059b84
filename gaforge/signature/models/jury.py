"""The saved jury of a vote."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.runs.model import Model
from gaforge.signature.models.panel import Panel
from gaforge.stored import expect
from gaforge.targets import Prediction

_TIE = 1e-12
Weights = list[Annotated[float, Field(ge=0)]]


class Jury(Model):
    kind: Literal["jury"] = "jury"
    panel: Panel
    positive_weights: Weights
    """What each expert's vote weighs when it is for the positive class."""
    negative_weights: Weights
    method: Literal["Majority", "Consensus"]
    threshold: float
    window: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(
            len(self.positive_weights) == len(self.negative_weights) == len(self.panel.formulas), "weights are lacking"
        )
        return self

    def used_features(self) -> list[str]:
        return self.panel.features

    def n_classes(self) -> int:
        return 2

    def predict(self, data: Dataset) -> Prediction:
        cuts = self.panel.cuts
        share = self.panel.per_sample(data, lambda scores: self.share(cuts.decide(scores)))
        return Prediction(np.nan_to_num(share, nan=0.5), self.verdict(share, self.threshold), may_reject=True)

    def share(self, votes: Array) -> Array:
        """The weight share that votes positive; NaN where nobody votes."""
        positive = ((votes == 1) * np.array(self.positive_weights)[:, None]).sum(axis=0)
        cast = positive + ((votes == 0) * np.array(self.negative_weights)[:, None]).sum(axis=0)
        return np.round(positive / np.where(cast > 0, cast, np.nan), 12)

    def verdict(self, share: Array, threshold: float) -> Array:
        if self.method == "Consensus":
            return np.where(share >= threshold - _TIE, 1.0, np.where(1 - share >= threshold - _TIE, 0.0, np.nan))
        clear = np.abs(share - threshold) >= max(self.window - _TIE, _TIE)
        return np.where(clear, share >= threshold, np.nan)
