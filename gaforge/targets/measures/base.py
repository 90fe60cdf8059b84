"""What every measure offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from gaforge.arrays import Array
from gaforge.targets.base import Target
from gaforge.targets.measures.likelihood import BERNOULLI
from gaforge.targets.rules import Rule

Outcomes = TypeVar("Outcomes", bound=Target, covariant=True)


@dataclass(frozen=True)
class Judging:
    """The keys that say what a good score is."""

    fit: str
    fr_penalty: float = 0.0
    bias_penalty: float = 0.0
    threshold_ci_n_bootstrap: int = 0
    threshold_ci_alpha: float = 0.05
    threshold_ci_frac_bootstrap: float = 1.0
    threshold_ci_penalty: float = 0.5
    min_recall: float | None = None
    false_negative_cost: float | None = None
    seed: int = 0
    """Of the resamples behind a threshold's interval, which all models share."""


@dataclass(frozen=True)
class Measure(ABC, Generic[Outcomes]):
    """Scores are models x samples or, where a model has several, models x scores x samples."""

    target: Outcomes
    settings: Judging

    rule_columns: ClassVar[tuple[str, ...]] = ()
    """The names of `rule_values`."""

    @property
    def y(self) -> Array:
        return self.target.y

    @property
    def is_by_rank(self) -> bool:
        """Whether a fit depends on the order of the scores alone."""
        return False

    @property
    def headline_name(self) -> str:
        return self.target.fits[0]

    likelihood: ClassVar[int] = BERNOULLI
    """That of `response`, for `log_likelihood`."""

    @property
    def response(self) -> Array:
        return self.y

    @property
    def centred(self) -> Array:
        """A target for least squares, with at most the spread of two balanced classes."""
        return self.y - self.y.mean()

    def of_samples(self, samples: Array) -> Self:
        return replace(self, target=self.target.take(samples))

    @abstractmethod
    def headline(self, scores: Array) -> Array:
        """May reorder `scores`."""

    def raw_fit(self, scores: Array) -> Array:
        """May reorder `scores`."""
        return self.headline(scores)

    def fit_and_transfer(self, all_scores: Array, training: Array, validation: Array) -> tuple[Array, Array]:
        """The raw fit on some samples, and on others with the rule of the first."""
        own = self.of_samples(training).raw_fit(all_scores.take(training, axis=-1))
        return own, self.of_samples(validation).raw_fit(all_scores.take(validation, axis=-1))

    def penalty(self, scores: Array) -> Array | float:
        """What the rule itself costs."""
        return 0.0

    def rule_values(self, scores: Array) -> Array:
        """Values x models: what each model's rule learns from these samples. NaN where one does not apply."""
        return np.empty((0, len(scores)))

    def rule(self, scores: Array) -> Rule:
        """Of one model, whose scores are scores x samples."""
        return self.calibrated(scores, scores, np.arange(len(self.y)))

    @abstractmethod
    def calibrated(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        """The rule of a model with these scores on all samples, given the like scores of those `samples` when unseen."""

    def card_rule(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        """The same, for a model whose score is to stay in its own points."""
        return self.calibrated(scores, out_of_bag, samples)
