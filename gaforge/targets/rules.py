"""The saved rules that turn a model's scores into predictions."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array, Columns
from gaforge.errors import InputError
from gaforge.stats.logistic import sigmoid, softmax
from gaforge.stored import Stored, expect
from gaforge.targets.prediction import Prediction

RISK_GROUPS = ["low risk", "high risk"]
NO_SURVIVAL = "--at is for a survival model, and this one was trained without --time."
_LARGEST_LOG_HAZARD = 50
LARGEST_LOG_RATE = 150


class Rule(Stored):
    @property
    def n_classes(self) -> int | None:
        return None

    @property
    def n_scores(self) -> int:
        return 1

    @abstractmethod
    def predict(self, scores: Array) -> Prediction:
        """`scores` is scores x samples."""

    @abstractmethod
    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        """`labels` are the classes, as they are to be shown."""

    def constants(self) -> dict[str, float]:
        """As columns of results.csv."""
        return {}

    def lookup(self, score: Array, labels: Sequence[str], target: str) -> Columns:
        """What those values of a single score mean."""
        return {}

    def survival(self, score: Array, time: float) -> Array:
        raise InputError(NO_SURVIVAL)


def decide(scores: Array, threshold: Array | float, lower: Array | float, upper: Array | float) -> Array:
    """1 from the threshold up, else 0. Where there is an interval, scores within it get NaN."""
    sure = np.where(scores > upper, 1.0, np.where(scores < lower, 0.0, np.nan))
    return np.where(np.isnan(lower), scores >= threshold, sure)


class Threshold(Rule):
    kind: Literal["threshold"] = "threshold"
    threshold: float
    rejects: tuple[float, float] | None = None
    """Scores from the first to the second get no class."""
    logit: tuple[float, float] | None = None
    """The slope and intercept that turn a score into the log odds of the positive class, if it is calibrated."""

    @property
    def n_classes(self) -> int:
        return 2

    def predict(self, scores: Array) -> Prediction:
        classes = decide(scores[0], self.threshold, *(self.rejects or (np.nan, np.nan)))
        prediction = Prediction(scores[0], classes, may_reject=bool(self.rejects))
        if self.logit:
            positive = sigmoid(self.logit[0] * scores[0] + self.logit[1])
            prediction.probabilities = np.column_stack([1 - positive, positive])
        return prediction

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        lines = [f"{labels[1]} if score >= {self.threshold!r}, else {labels[0]}"]
        if self.rejects:
            low, high = self.rejects
            lines = [f"{labels[1]} if score > {high!r}, {labels[0]} if score < {low!r}, else rejected"]
        return lines + ([_probability(labels[1], *self.logit)] if self.logit else [])

    def constants(self) -> dict[str, float]:
        interval = zip(("reject_from", "reject_to"), self.rejects or (), strict=False)
        return {"threshold": self.threshold, **dict(interval)}

    def lookup(self, score: Array, labels: Sequence[str], target: str) -> Columns:
        probabilities = self.predict(score[None]).probabilities
        return {} if probabilities is None else {f"P({labels[1]})": probabilities[:, 1]}


class Logistic(Rule):
    """Its score is the probability of the positive class."""

    kind: Literal["logistic"] = "logistic"
    slope: float = 1.0
    intercept: float = 0.0
    threshold: float

    @property
    def n_classes(self) -> int:
        return 2

    def predict(self, scores: Array) -> Prediction:
        positive = sigmoid(self.slope * scores[0] + self.intercept)
        return Prediction(positive, (positive >= self.threshold) * 1.0, np.column_stack([1 - positive, positive]))

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        return [
            _probability(labels[1], self.slope, self.intercept),
            f"{labels[1]} if that is >= {self.threshold!r}, else {labels[0]}",
        ]


class Softmax(Rule):
    """A score for each class."""

    kind: Literal["softmax"] = "softmax"
    slopes: list[float] = Field(min_length=2)
    intercepts: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.slopes) == len(self.intercepts), "intercepts do not match the classes")
        return self

    @property
    def n_classes(self) -> int:
        return len(self.slopes)

    @property
    def n_scores(self) -> int:
        return len(self.slopes)

    def predict(self, scores: Array) -> Prediction:
        return Prediction.of_probabilities(softmax(scores.T * self.slopes + self.intercepts))

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        lines = [
            f"weight of {label} = exp({_line(slope, f'score[{label}]', intercept)})"
            for label, slope, intercept in zip(labels, self.slopes, self.intercepts, strict=True)
        ]
        return [*lines, "A class's probability is its share of the weights; the likeliest is predicted."]


class Line(Rule):
    kind: Literal["line"] = "line"
    slope: float = 1.0
    intercept: float = 0.0

    def predict(self, scores: Array) -> Prediction:
        return Prediction(scores[0], self.slope * scores[0] + self.intercept)

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        return [f"{target or 'prediction'} = {_line(self.slope, 'score', self.intercept)}"]

    def constants(self) -> dict[str, float]:
        return {"slope": self.slope, "intercept": self.intercept}

    def lookup(self, score: Array, labels: Sequence[str], target: str) -> Columns:
        return {target or "prediction": self.predict(score[None]).value}


class Rate(Rule):
    """Its score is the logarithm of the count that is expected for one unit of exposure."""

    kind: Literal["rate"] = "rate"

    def predict(self, scores: Array) -> Prediction:
        return Prediction(scores[0], np.exp(np.minimum(scores[0], LARGEST_LOG_RATE)))

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        return [f"{target or 'prediction'} = exp(score)"]


class Hazards(Rule):
    """Proportional hazards: S(t) = exp(−H(t) × exp(slope × (score − cut)))."""

    kind: Literal["hazards"] = "hazards"
    slope: float
    cut: float
    """Scores above it are of high risk."""
    times: list[float]
    cumulative_hazard: list[float]
    """H, from each of the times on."""
    longest_follow_up: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.times) == len(self.cumulative_hazard), "hazards do not match the times")
        return self

    def predict(self, scores: Array) -> Prediction:
        return Prediction(scores[0], (scores[0] > self.cut) * 1.0)

    def survival(self, score: Array, time: float) -> Array:
        if not 0 <= time <= self.longest_follow_up:
            raise InputError(
                f"At time {time:g}: the training samples were followed from 0 to {self.longest_follow_up:g}, and nothing "
                "is known beyond. Give a time in that range, in the same unit."
            )
        baseline = [0.0, *self.cumulative_hazard][np.searchsorted(self.times, time, side="right")]
        return np.exp(-baseline * self._relative_hazard(score))

    def in_words(self, labels: Sequence[str], target: str) -> list[str]:
        return [
            f"{RISK_GROUPS[1]} if score > {self.cut!r}, the median of the training samples, else {RISK_GROUPS[0]}",
            f"relative hazard = exp({self.slope!r} × (score {signed(-self.cut)}))",
            "predict --at TIME gives the probability of no event up to that time.",
        ]

    def constants(self) -> dict[str, float]:
        return {"threshold": self.cut, "slope": self.slope}

    def lookup(self, score: Array, labels: Sequence[str], target: str) -> Columns:
        return {"relative hazard": self._relative_hazard(score)}

    def _relative_hazard(self, score: Array) -> Array:
        return np.exp(np.minimum(self.slope * (score - self.cut), _LARGEST_LOG_HAZARD))


AnyRule = Annotated[Threshold | Logistic | Softmax | Line | Rate | Hazards, Field(discriminator="kind")]


def signed(number: float) -> str:
    """As it is added in a formula."""
    return f"{'-' if number < 0 else '+'} {abs(number)!r}"


def score_titles(score_names: list[str]) -> list[str]:
    return [f"score[{name}]" for name in score_names] or ["score"]


def _line(slope: float, variable: str, intercept: float) -> str:
    return f"{slope!r} × {variable} {signed(intercept)}"


def _probability(label: str, slope: float, intercept: float) -> str:
    return f"P({label}) = 1 / (1 + exp(-({_line(slope, 'score', intercept)})))"
