"""Training classifiers on one set of rows, and giving them probabilities and a threshold."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import LearnerName, Resc
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.resc.examples import Examples
from gaforge.resc.learners import TRAINERS, Learner
from gaforge.resc.model import RareClassifier
from gaforge.stats import thresholds
from gaforge.stats.logistic import sigmoid
from gaforge.targets.newton import logistic_fit

_CALIBRATION_RIDGE = 1.0
"""On the slope of standardised logits."""
_LEAST_SLOPE = 1e-6
"""Without any signal the probability is the base rate, and the members only order the rows."""


class Team(NamedTuple):
    """Members that count alike."""

    members: list[Learner]
    logits: Array
    """Their mean, for each row that calibrates the model."""


@dataclass(frozen=True)
class Trainer:
    encoder: Encoder
    X: Array
    is_rare: Array
    rare_class: int
    settings: Resc

    @classmethod
    def of(cls, data: Dataset, rare_class: int, settings: Resc) -> Self:
        encoder = Encoder.learn(data, "robust")
        return cls(encoder, encoder.transform(data), data.y == rare_class, rare_class, settings)

    @property
    def learner(self) -> LearnerName:
        """That of a single model, and of the methods that are compared."""
        return "network" if self.settings.learner == "auto" else self.settings.learner

    def train(self, examples: Examples, rng: Generator) -> Learner:
        return TRAINERS[self.learner](examples, rng)

    def single(self, set_n: Array | None, rng: Generator) -> RareClassifier:
        """On the pairs with that Set_N or, without one, on single rows whose classes count alike."""
        member = self.train(Examples(self.X, self.is_rare, np.arange(len(self.X)), set_n=set_n), rng)
        return self.calibrated([Team([member], member.logits(self.X))], self.is_rare)

    def calibrated(self, teams: list[Team], is_rare: Array) -> RareClassifier:
        """The calibrating rows are in their real proportion, so the probabilities have the real base rate."""
        logits = np.column_stack([team.logits for team in teams])
        spread = np.maximum(logits.std(axis=0), _LEAST_SLOPE)
        slopes, intercept = logistic_fit(logits, is_rare, _CALIBRATION_RIDGE * spread**2)
        if slopes.min() < 0 and len(teams) > 1:
            others = [team for place, team in enumerate(teams) if place != (slopes * spread).argmin()]
            return self.calibrated(others, is_rare)
        if slopes.min() < 0:
            slopes = np.array([_LEAST_SLOPE])
            intercept = np.log(is_rare.sum() / (~is_rare).sum()) - _LEAST_SLOPE * logits.mean()

        if self.settings.min_recall:
            threshold = thresholds.for_recall(sigmoid(logits[is_rare] @ slopes + intercept), self.settings.min_recall)
        elif self.settings.false_negative_cost:
            threshold = thresholds.for_cost(self.settings.false_negative_cost)
        else:
            threshold = is_rare.mean()
        return RareClassifier(
            encoder=self.encoder,
            members=[member for team in teams for member in team.members],
            weights=[
                slope / len(team.members) for slope, team in zip(slopes, teams, strict=True) for _ in team.members
            ],
            intercept=intercept,
            threshold=threshold,
            rare_class=self.rare_class,
        )

    def averaged(self, members: list[Learner], threshold: float = 0.5) -> RareClassifier:
        return RareClassifier(
            encoder=self.encoder,
            members=members,
            weights=[1 / len(members)] * len(members),
            threshold=threshold,
            rare_class=self.rare_class,
        )
