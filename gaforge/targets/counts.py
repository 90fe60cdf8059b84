"""Counted events, under Poisson's model. The predictor is the logarithm of their rate."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.stats.design import Design, Shuffle
from gaforge.stats.metrics import Metrics
from gaforge.targets.base import Target
from gaforge.targets.continuous import Continuous
from gaforge.targets.prediction import Prediction
from gaforge.targets.rules import LARGEST_LOG_RATE, Rate, Rule


@dataclass(frozen=True, eq=False)
class Counts(Continuous):
    exposure: Array = field(kw_only=True)
    """The time or the population that each count comes from."""

    headlines: ClassVar[tuple[str, ...]] = ("deviance_explained", *Continuous.headlines)
    ratio_name: ClassVar[str] = "rate ratio"

    @classmethod
    def of(cls, target: Target, samples: list[str], exposure: Array | None = None, title: str = "") -> Self:
        """`title` is that of the exposure's column."""
        for row in np.flatnonzero((target.y < 0) | (target.y % 1 > 0))[:1].tolist():
            fault = "negative" if target.y[row] < 0 else "no whole number"
            raise InputError(
                f"A Poisson model needs counts, and the target is {fault} for sample {samples[row]} "
                f"({target.y[row]:g}). Correct the cell, or use --model linear. For rates, give counts and --exposure."
            )
        exposure = np.ones(len(target)) if exposure is None else exposure
        for row in np.flatnonzero(~(exposure > 0))[:1].tolist():
            found = "missing" if np.isnan(exposure[row]) else f"{exposure[row]:g}"
            raise InputError(
                f"The exposure '{title}' is {found} for sample {samples[row]}, and must be above 0. Correct the cell, "
                "or remove the row."
            )
        return cls(target.y, target.name, target.weights, exposure=exposure)

    def introduction(self) -> str:
        return f"It holds counts, from {np.nanmin(self.y):g} to {np.nanmax(self.y):g}." if len(self.known) else ""

    def shuffled(self, shuffle: Shuffle) -> Self:
        """Each count keeps its exposure, and stays a count."""
        return self.take(shuffle.rows)

    def exposed(self, prediction: Prediction) -> Prediction:
        return replace(prediction, value=prediction.value * self.exposure)

    @property
    def n_events(self) -> float:
        return float(self.counts @ (self.y > 0))

    def null_predictor(self) -> Array:
        events = self.counts @ self.y or 0.5
        return np.array([[math.log(events / (self.counts @ self.exposure))]])

    def loss(self, predictor: Array) -> float:
        """Half the deviance."""
        expected = self.curvature(predictor)[0]
        log_ratios = np.log(np.maximum(self.y, 1) / self.exposure) - predictor[0].clip(
            -LARGEST_LOG_RATE, LARGEST_LOG_RATE
        )
        return float(self.counts @ (self.y * log_ratios - self.y + expected))

    def loss_constant(self) -> float:
        values, places = np.unique(self.y, return_inverse=True)
        log_factorials = np.array([math.lgamma(value + 1) for value in values])[places]
        return float(self.counts @ (log_factorials + self.y - self.y * np.log(np.maximum(self.y, 1))))

    def residuals(self, predictor: Array) -> Array:
        return self.y - self.curvature(predictor)

    def curvature(self, predictor: Array) -> Array:
        """The expected counts."""
        return self.exposure * np.exp(np.clip(predictor, -LARGEST_LOG_RATE, LARGEST_LOG_RATE))

    def dispersion(self, predictor: Array, n_coefficients: int) -> float:
        pearson = self.counts @ (self.residuals(predictor) ** 2 / self.curvature(predictor))[0]
        # A few short exposures can inflate Pearson's statistic, so the deviance must agree.
        return float(min(pearson, 2 * self.loss(predictor)) / max(self.counts.sum() - n_coefficients, 1))

    def linear_rule(self, predictor: Array) -> Rule:
        return Rate()

    def _metrics(self, prediction: Prediction) -> Metrics:
        found = super()._metrics(prediction)
        null_loss = self.loss(self.null_predictor())
        if self.n_events and null_loss > 1e-9:
            found["deviance_explained"] = 1 - self.loss(prediction.score[None]) / null_loss
        return found

    def guess(self, count: int) -> Prediction:
        return Rate().predict(self.null_predictor() + np.zeros(count))

    def forest(self, X: Array, unseen: Array, seed: int) -> Prediction:
        from gaforge.targets import baselines

        forest = baselines.forest_regressor(seed).set_params(criterion="poisson", min_samples_leaf=5)
        forest.fit(X, self.y / self.exposure, sample_weight=self.counts * self.exposure)
        return Rate().predict(np.log(forest.predict(unseen))[None])

    def lasso(self, X: Array, unseen: Array, design: Design, seed: int) -> Prediction:
        from gaforge.targets import baselines

        # Against the counts that a constant rate expects, the search needs no intercept.
        relative = replace(self, exposure=self.curvature(self.null_predictor())[0])
        coefficients = baselines.tuned_lasso(relative, X, design, seed)
        intercept = replace(self, exposure=self.curvature((X @ coefficients)[None])[0]).null_predictor()
        return Rate().predict(intercept + unseen @ coefficients)
