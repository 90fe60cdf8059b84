"""A measured number."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.stats.agreement import correlation, ratio
from gaforge.stats.design import Design, Shuffle
from gaforge.stats.intervals import correlation_interval
from gaforge.stats.metrics import Intervals, Metrics
from gaforge.targets.base import OutcomeKind, Target
from gaforge.targets.prediction import Prediction

if TYPE_CHECKING:
    from gaforge.targets.measures.base import Judging, Measure
    from gaforge.targets.rules import Rule

_FEWEST_OF_A_SERIES = 30


@dataclass(frozen=True, eq=False)
class Continuous(Target):
    kind: ClassVar[OutcomeKind] = "continuous"
    description: ClassVar[str] = "a continuous target"
    headlines: ClassVar[tuple[str, ...]] = ("r2", "pearson", "spearman", "rmse")
    fits: ClassVar[tuple[str, ...]] = ("pearson", "spearman", "rmse", "mutual_information")

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.counts))

    @property
    def variance(self) -> float:
        return float(np.average((self.y - self.mean) ** 2, weights=self.counts))

    def refuse_unlearnable(self) -> None:
        if not self.varies:
            raise InputError(f"The target is constant ({self.y[0]:g}), so there is nothing to predict. Check --target.")

    def in_words(self) -> str:
        return f"none: numbers from {np.nanmin(self.y):g} to {np.nanmax(self.y):g}"

    def introduction(self) -> str:
        return f"It is continuous, from {np.nanmin(self.y):g} to {np.nanmax(self.y):g}." if len(self.known) else ""

    def shuffled(self, shuffle: Shuffle) -> Self:
        """A jump where the ends of a series meet would make the shuffles harder to predict than the real one."""
        shuffled = super().shuffled(shuffle)
        if shuffle.series is None or shuffle.wrapped is None:
            return shuffled
        series = self.y[shuffle.series]
        jump = series[0] - series[-1]
        is_wider = abs(jump) > np.abs(np.diff(series)).max(initial=0)
        return replace(shuffled, y=shuffled.y - jump * is_wider * shuffle.wrapped)

    def runs_like_a_series(self) -> bool:
        steps = np.diff(self.y[self.known])
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
        return bool(not is_sorted and len(self) >= _FEWEST_OF_A_SERIES and steps.var() < 0.4 * np.nanvar(self.y))

    def contrast_masks(self) -> dict[str, Array]:
        high = self.y > self.mean
        return {"below mean": ~high, "above mean": high}

    def standardised(self) -> Self:
        return replace(self, y=(self.y - self.mean) / math.sqrt(self.variance))

    def null_predictor(self) -> Array:
        return np.array([[self.mean]])

    def loss(self, predictor: Array) -> float:
        return float(self.counts @ (self.y - predictor[0]) ** 2 / 2)

    def residuals(self, predictor: Array) -> Array:
        return self.y - predictor

    def curvature(self, predictor: Array) -> Array:
        return np.ones_like(predictor)

    def search_measure(self, settings: "Judging") -> "Measure[Target]":
        from gaforge.targets.measures.regression import RegressionMeasure

        return RegressionMeasure(self, settings)

    def linear_rule(self, predictor: Array) -> "Rule":
        from gaforge.targets.rules import Line

        return Line()

    def _metrics(self, prediction: Prediction) -> Metrics:
        from gaforge.stats.ranks import midranks

        errors = self.y - prediction.value
        squared = np.average(errors**2, weights=self.counts)
        found = {"rmse": math.sqrt(squared), "mae": float(np.average(np.abs(errors), weights=self.counts))}
        if self.varies:
            ranks, predicted_ranks = midranks(np.array([self.y, prediction.value]), self.weights)
            found["r2"] = 1 - ratio(squared, self.variance)
            found["pearson"] = correlation(prediction.value, self.y, self.weights)
            found["spearman"] = correlation(predicted_ranks, ranks, self.weights)
        return found

    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        names = [name for name in ("pearson", "spearman") if name in metrics]
        found: Intervals = {name: correlation_interval(metrics[name], sizes[0]) for name in names}
        if "r2" in metrics and "pearson" in found:  # R² cannot be surer to lie above 0 than the correlation is
            found["r2"] = (min(metrics["r2"], max(found["pearson"][0], 0.0) ** 2), metrics["r2"])
        return found

    def guess(self, count: int) -> Prediction:
        return Prediction(np.zeros(count), np.full(count, self.mean))

    def forest(self, X: Array, unseen: Array, seed: int) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.forest_regressor(seed), X, unseen)

    def lasso(self, X: Array, unseen: Array, design: Design, seed: int) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.lasso_regressor(self, design, seed), X, unseen)

    def ridge(self, X: Array, unseen: Array) -> Prediction:
        from gaforge.targets import baselines

        return baselines.predicted(self, baselines.ridge_regressor(), X, unseen)
