"""A jury: several signatures that vote."""

import logging
from typing import Annotated, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.config.signature import Voting
from gaforge.data.dataset import Dataset
from gaforge.signature.family import family_of
from gaforge.signature.importance import pruned
from gaforge.signature.measures import Cuts, decide, rates
from gaforge.signature.model import Panel, PanelModel
from gaforge.signature.population import Models
from gaforge.signature.ranking import diverse
from gaforge.signature.scorer import Scorer
from gaforge.stats.metrics import Prediction
from gaforge.stored import expect

log = logging.getLogger(__name__)

_TIE = 1e-12
Weights = list[Annotated[float, Field(ge=0)]]


class Jury(PanelModel):
    kind: Literal["jury"] = "jury"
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

    def predict(self, data: Dataset) -> Prediction:
        cuts = self.panel.cuts
        share = self.panel.per_sample(data, lambda scores: self.share(decide(scores, cuts)))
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


def assemble(population: Models, scorer: Scorer, rng: Generator) -> tuple[Jury, Models] | None:
    """The jury and its experts, or None if no model qualifies."""
    settings, n0 = scorer.config.voting, int(np.count_nonzero(scorer.measure.y == 0))
    experts = population
    if settings.use_fbm and 0 < settings.fbm_ci_alpha < 1:
        experts = family_of(experts, scorer, settings.fbm_ci_alpha, settings.fbm_ci_method)
    if settings.prune_before_voting:
        experts = pruned(experts, scorer, rng)
    cuts = scorer.cuts(experts)
    votes = decide(scorer.scores(experts), cuts)
    sensitivity, specificity = rates(votes, n0)
    seats = np.flatnonzero(np.minimum(sensitivity, specificity) >= settings.min_perf)
    if not len(seats):
        log.warning("No jury: no model has the training sensitivity and specificity of voting.min_perf.")
        return None
    seats = seats[diverse(experts.take(seats), settings.min_diversity / 100)]
    if 0 < settings.max_experts < len(seats):
        seats = seats[: settings.max_experts - (settings.max_experts % 2 == 0)]
    if len(seats) < settings.min_experts:
        log.warning(f"The jury has {len(seats)} experts, fewer than voting.min_experts.")
    positive, negative = _weights(sensitivity[seats], specificity[seats], settings)
    if not (positive.any() or negative.any()):
        log.warning("No jury: no expert reaches voting.specialized_sensitivity_threshold or its specificity twin.")
        return None
    experts = experts.take(seats)
    jury = Jury(
        panel=Panel.of(experts, Cuts(*(part[seats] for part in cuts)), scorer.pool),
        positive_weights=positive.tolist(),
        negative_weights=negative.tolist(),
        method=settings.method,
        threshold=settings.method_threshold,
        window=settings.threshold_windows_pct / 100,
    )
    if settings.method == "Majority" and settings.method_threshold == 0:
        jury.threshold = _best_threshold(jury, jury.share(votes[seats]), n0)
    return jury, experts


def _weights(sensitivity: Array, specificity: Array, settings: Voting) -> tuple[Array, Array]:
    if not settings.specialized:
        return np.ones(len(sensitivity)), np.ones(len(sensitivity))
    sensitive = sensitivity >= settings.specialized_sensitivity_threshold
    specific = specificity >= settings.specialized_specificity_threshold
    group = sensitive + 2 * specific
    weight = 1 / np.bincount(group)[group]
    return weight * sensitive, weight * specific


def _best_threshold(jury: Jury, share: Array, n0: int) -> float:
    """By Youden's index on the training samples that it does not reject."""
    steps = 10 if len(share) <= 50 else 20 if len(share) <= 200 else 100
    grid = np.arange(1, steps) / steps
    youden = np.add(*rates(np.array([jury.verdict(share, threshold) for threshold in grid]), n0)) - 1
    return float(grid[youden.argmax()]) if youden.max() > 0 else 0.5
