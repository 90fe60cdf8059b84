"""What every kind of outcome offers. The defaults suit an outcome that one number sums up."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.errors import InputError
from gaforge.stats.design import Design, Folding, Shuffle, Split
from gaforge.stats.metrics import METRICS, Intervals, Metrics
from gaforge.stats.splits import consecutive_folds
from gaforge.targets import copies
from gaforge.targets.breakdown import Breakdown
from gaforge.targets.prediction import Prediction

if TYPE_CHECKING:
    from gaforge.targets.measures.base import Judging, Measure
    from gaforge.targets.rules import Rule

OutcomeKind = Literal["binary", "multiclass", "continuous", "survival"]
Assessed = list[tuple[Any, Prediction]]
"""Sets of samples, such as folds: the target of each, and its predictions."""


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """The outcomes of some samples. A linear predictor is scores x samples."""

    y: Array
    """A class's position, a number, or 1 for an event. NaN is unknown."""
    name: str = ""
    weights: Array | None = None
    """A sample of weight 2 counts as two."""
    classes: list[str] | None = field(default=None, kw_only=True)
    """Of two, the second is the positive one."""

    kind: ClassVar[OutcomeKind]
    description: ClassVar[str]
    """For messages, such as "a continuous target"."""
    headlines: ClassVar[tuple[str, ...]]
    """The metrics that may lead a result, the usual one first."""
    fits: ClassVar[tuple[str, ...]]
    """The values of general.fit that suit it, the default first."""

    # The samples

    def __len__(self) -> int:
        return len(self.y)

    def per_sample(self) -> dict[str, Array]:
        """All that differs from sample to sample."""
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def take(self, rows: Array) -> Self:
        taken: dict[str, Any] = {name: values[rows] for name, values in self.per_sample().items()}
        return replace(self, **taken)

    def without(self, mask: Array) -> Self:
        """Those samples' outcomes become unknown."""
        return replace(self, y=np.where(mask, np.nan, self.y))

    @property
    def known(self) -> Array:
        """Positions of the samples whose outcome is known."""
        return np.flatnonzero(~np.isnan(self.y))

    @cached_property
    def counts(self) -> Array:
        """How many times each sample counts."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def worth(self) -> float:
        """Kish's effective number of samples. A large weight is no more evidence."""
        return float(self.counts.sum() ** 2 / (self.counts @ self.counts))

    @property
    def numbers(self) -> Array:
        """One for each sample, equal where the outcomes are."""
        return self.y

    @property
    def identity(self) -> Array:
        """As `numbers`, but also comparable between tables."""
        return self.y

    @property
    def varies(self) -> bool:
        """Whether anything can be learned from these samples, or measured on them."""
        known = self.y[self.known]
        return bool(len(known) and np.ptp(known) > 0)

    @abstractmethod
    def refuse_unlearnable(self) -> None: ...

    @abstractmethod
    def in_words(self) -> str:
        """What the reading found."""

    @abstractmethod
    def introduction(self) -> str:
        """The same, as a run opens with it."""

    def sizes(self) -> dict[str, int] | None:
        """The samples of each class, or the events and the censored."""
        return None

    def as_labels(self, values: Array) -> Array:
        """A prediction's values, as they are printed."""
        return values

    def truth_columns(self) -> Columns:
        return {"truth": self.as_labels(self.y)}

    def prediction_columns(self, prediction: Prediction) -> Columns:
        return {"score": prediction.score, "prediction": self.as_labels(prediction.value)} | prediction.extra

    # Splits and shuffles

    @property
    def strata(self) -> Array:
        """Samples that share a number are spread evenly over folds."""
        return np.zeros(len(self), np.int64)

    @property
    def stratum_sizes(self) -> Array:
        return np.bincount(self.strata, minlength=1)

    def lack_for_folds(self, count: int) -> str:
        """What so many folds need and these samples do not have; empty if they suffice."""
        return "" if len(self) >= 2 * count else f"{2 * count} samples"

    def check_folds(self, held_out: list[Array], is_forward: bool) -> None:  # noqa: B027 - most outcomes accept any folds
        """`held_out` has the samples of each fold."""

    def check_studies(self, studies: Array) -> None:
        """Evidence is weighed within studies, so they must hold it."""
        if not any(self.take(np.flatnonzero(studies == name)).varies for name in np.unique(studies)):
            raise InputError(
                "The target varies within no study, so a difference between samples cannot be told from one between "
                "studies. No signature or estimate is possible."
            )

    def most_inner_folds(self, design: Design) -> int:
        """How many folds inside a fit can each be measured on."""
        return min(design.most_folds(np.zeros(len(self), np.int64)), len(self) // 2)

    def unshuffled_folds(self, count: int) -> Folding:
        return Folding(consecutive_folds(len(self), count))

    def shuffled(self, shuffle: Shuffle) -> Self:
        return self.take(shuffle.rows)

    # Evidence on how a table's columns and rows relate to the outcome

    least_group_agreement: ClassVar[float] = 0.95
    """How alike the outcomes under one value of a column must be, for the column to name subjects."""
    is_discrete: ClassVar[bool] = False
    """Whether different samples often have the same outcome."""

    def signals(self) -> Array:
        """Samples x columns, whose likeness is that of the outcomes."""
        return np.searchsorted(np.sort(self.numbers), self.numbers).astype(float)[:, None]

    def rare_share(self) -> float:
        """The share of the samples on which agreement by chance turns."""
        return 0.5

    def copies(self, X: Array) -> list[int]:
        """The numeric columns that give the outcome away."""
        return copies.number_copies(X, self.y)

    def is_recoded_by(self, codes: Array) -> bool:
        """Whether a text column does."""
        return copies.bins(codes, self.y)

    def may_leak_through(self, counter: Array, consecutive: bool, in_order: bool) -> bool:
        """Whether distinct whole numbers that the outcome follows may be ids."""
        return consecutive and in_order

    def runs_like_a_series(self) -> bool:
        return False

    def class_masks(self) -> dict[str, Array]:
        """Which samples each class has."""
        return {}

    def contrast_masks(self) -> dict[str, Array]:
        """The sets of samples whose typical values a reader would compare."""
        return self.class_masks()

    def lean_words(self, points: Array) -> str:
        """What a high value of a feature speaks for, given its points in each score."""
        return self.poles[int(points[0] > 0)]

    @property
    def poles(self) -> list[str]:
        """What a low and a high score stand for."""
        return self.classes or ["lower", "higher"]

    @property
    def score_names(self) -> list[str]:
        """Empty if there is one score."""
        return []

    def association(self, cells: Array, test: str) -> tuple[Array, Array]:
        """For features x samples in ascending order of `y`: each one's lean, and its significance, lower being stronger."""
        from gaforge.targets import associations

        return associations.by_correlation(cells, self.numbers, test == "wilcoxon")

    # The loss of a linear predictor. An offset is part of the predictor.

    has_intercept: ClassVar[bool] = True

    @property
    def n_scores(self) -> int:
        return 1

    def standardised(self) -> Self:
        """The same outcomes, on a scale on which a predictor of 1 is about a logit."""
        return self

    @abstractmethod
    def null_predictor(self) -> Array:
        """Scores x 1: the best one that knows no feature."""

    @abstractmethod
    def loss(self, predictor: Array) -> float:
        """Minus the log likelihood, up to a constant."""

    @abstractmethod
    def residuals(self, predictor: Array) -> Array:
        """Minus the loss's gradient, for each sample counted once."""

    @abstractmethod
    def curvature(self, predictor: Array) -> Array:
        """About how fast each residual falls as its own predictor grows."""

    def information(self, terms: Array, predictor: Array) -> Array:
        """The loss's second derivatives in the coefficients of `terms`, which is terms x scores x samples."""
        return (terms[:, 0] * (self.counts * self.curvature(predictor)[0])) @ terms[:, 0].T

    # Models of maximum likelihood. Of several classes the first is the reference, whose score is 0.

    ratio_name: ClassVar[str] = ""
    """What the exponential of a coefficient is."""

    @property
    def n_free_scores(self) -> int:
        return 1

    @property
    def n_events(self) -> float:
        """What bounds the number of coefficients that can be learned."""
        return float(self.counts.sum())

    def observations(self, counts: Array) -> float:
        """The n of the BIC."""
        return float(counts.sum())

    def with_reference(self, free: Array) -> Array:
        """Rows for the free scores -> rows for all."""
        return free

    def against_reference(self, rows: Array) -> Array:
        """Rows for all scores, or for both of two classes -> rows for the free ones."""
        return rows[1:] - rows[0] if len(rows) > 1 else rows

    def column_information(self, columns: Array, predictor: Array) -> Array:
        """As `information`, where each free score in turn has a coefficient for each of columns x samples."""
        scaled = columns * np.sqrt(self.counts * self.curvature(predictor)[0])
        return scaled @ scaled.T

    def loss_constant(self) -> float:
        """What `loss` leaves out."""
        return 0.0

    def explained(self, null_loss: float, losses: Array) -> Array:
        """On the scale of an R²."""
        return 1 - losses / max(null_loss, 1e-300)

    def dispersion(self, predictor: Array, n_coefficients: int) -> float | None:
        """The variance that is seen over the one that the model assumes, where the two can differ."""
        return None

    def exposed(self, prediction: Prediction) -> Prediction:
        """From a prediction for one unit of exposure, that for these samples."""
        return prediction

    def likelihood_rule(self, predictor: Array) -> "Rule":
        return self.linear_rule(predictor)

    @abstractmethod
    def search_measure(self, settings: "Judging") -> "Measure[Target]":
        """For samples in ascending order of `y`."""

    @abstractmethod
    def linear_rule(self, predictor: Array) -> "Rule":
        """The rule of a model whose scores are a linear predictor, which is that one on these samples."""

    # Metrics

    has_formula_intervals: ClassVar[bool] = False
    """Whether independent samples need no bootstrap."""

    def measure(self, prediction: Prediction) -> Metrics:
        """Every metric that is defined on these samples. Unknown outcomes are left out."""
        known = self.known
        if not len(known):
            return {}
        found = self.take(known)._metrics(prediction.take(known))
        return {name: float(found[name]) for name in METRICS if math.isfinite(found.get(name, math.nan))}

    @abstractmethod
    def _metrics(self, prediction: Prediction) -> Metrics: ...

    @abstractmethod
    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        """`sizes` is how many independent samples each stratum is worth."""

    def roc_curve(self, prediction: Prediction) -> Array | None:
        """On ROC_GRID, where there is one."""
        return None

    def chance_levels(self) -> Metrics:
        """What guessing gives."""
        return {name: metric.chance for name, metric in METRICS.items() if metric.chance is not None}

    def breakdown(self, split: str, parts: Assessed, inflation: float) -> Breakdown | None:
        """`inflation` is the factor on a variance that takes the samples for independent."""
        return None

    @abstractmethod
    def guess(self, count: int) -> Prediction:
        """For so many samples, without looking at them."""

    # Standard models, fitted on X. Their module loads scikit-learn.

    def for_sklearn(self) -> Array:
        return self.y

    def usual_scorer(self, splits: list[Split]) -> str:
        return "r2"

    def guessing_and_memorising(self) -> tuple[Any, Any]:
        """An estimator that learns nothing, and one that learns its samples by heart."""
        from sklearn.dummy import DummyRegressor
        from sklearn.tree import DecisionTreeRegressor

        return DummyRegressor(), DecisionTreeRegressor()

    def from_estimator(self, fitted: Any, X: Array) -> Prediction:
        value = np.asarray(fitted.predict(X), dtype=float)
        return Prediction(value, value)

    def linear_rows(self, fitted: Any, coefficients: Array, intercepts: Array) -> tuple[Array, Array]:
        """A linear estimator's coefficients and intercepts, with a row for each score of `estimator_rule`."""
        return coefficients, intercepts

    def estimator_rule(self) -> "Rule":
        return self.linear_rule(self.null_predictor() + np.zeros(len(self)))

    @abstractmethod
    def forest(self, X: Array, unseen: Array, seed: int) -> Prediction | None: ...

    @abstractmethod
    def lasso(self, X: Array, unseen: Array, design: Design, seed: int) -> Prediction:
        """With its penalty tuned on the training samples."""

    @abstractmethod
    def ridge(self, X: Array, unseen: Array) -> Prediction:
        """For a few standardised columns."""


def as_labels(values: Array, labels: list[str] | None) -> Array:
    """Codes as their labels, with "" for NaN. Without labels, the values are numbers and stay so."""
    if labels is None:
        return values
    return np.array([*labels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(np.int64)]
