"""Counted events, under Poisson's model. The predictor is the logarithm of their rate."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.targets.base import Target
from gaforge.targets.continuous import Continuous
from gaforge.targets.rules import LARGEST_LOG_RATE, Rate, Rule


@dataclass(frozen=True, eq=False)
class Counts(Continuous):
    exposure: Array = field(kw_only=True)
    """The time or the population that each count comes from."""

    ratio_name: ClassVar[str] = "rate ratio"

    @classmethod
    def of(cls, target: Target, exposure: Array, samples: list[str]) -> Self:
        for row in np.flatnonzero((target.y < 0) | (target.y % 1 != 0))[:1].tolist():
            fault = "negative" if target.y[row] < 0 else "no whole number"
            raise InputError(
                f"A Poisson model needs counts, and the target is {fault} for sample {samples[row]} "
                f"({target.y[row]:g}). Correct the cell, or use --model linear. For rates, give counts and --exposure."
            )
        return cls(target.y, target.name, target.weights, exposure=exposure)

    @property
    def n_events(self) -> float:
        return float(self.counts @ (self.y > 0))

    def null_predictor(self) -> Array:
        events = self.counts @ self.y or 0.5
        return np.array([[math.log(events / (self.counts @ self.exposure))]])

    def loss(self, predictor: Array) -> float:
        """Half the deviance."""
        expected = self.curvature(predictor)[0]
        log_ratios = np.log(np.maximum(self.y, 1) / self.exposure) - predictor[0]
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
        return float(pearson / max(self.counts.sum() - n_coefficients, 1))

    def linear_rule(self, predictor: Array) -> Rule:
        return Rate()
