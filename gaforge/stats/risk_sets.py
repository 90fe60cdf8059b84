"""Cox's partial likelihood with Efron's ties, and the curves of survival. A weight of 2 counts a sample twice."""

from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.stats.intervals import Z

_MOST_STEPS_PER_EVENT = 100


class Curve(NamedTuple):
    """A step function: each value holds from its time on."""

    times: Array
    values: Array


class RiskSets:
    """Who is at risk at each distinct time.

    Efron lets the d events of one time leave in d steps: at step l, a share l/d of each is gone.
    """

    def __init__(self, times: Array, events: Array, weights: Array) -> None:
        self.times, self.moment = np.unique(times, return_inverse=True)
        self.events = events
        self.weights = weights
        self.deaths = self._per_moment(events * weights)
        rows = self._per_moment(events)
        steps = np.clip(self.deaths.round(), rows > 0, _MOST_STEPS_PER_EVENT * rows).astype(np.int64)
        self.step_moment = np.repeat(np.arange(len(self.times)), steps)
        step_number = np.arange(steps.sum()) - (steps.cumsum() - steps)[self.step_moment]
        self.step_gone = step_number / steps[self.step_moment]
        self.step_weight = self.deaths[self.step_moment] / steps[self.step_moment]

    def loss(self, predictor: Array) -> float:
        """Minus the log partial likelihood."""
        predictor = predictor - predictor.max()
        at_risk = self._step_sums(self._hazards(predictor))
        return float(self.step_weight @ np.log(at_risk) - (self.weights * self.events) @ predictor)

    def expected(self, predictor: Array) -> Array:
        """The events expected of each sample during its follow-up."""
        hazards = self._hazards(predictor)
        increments = self.step_weight / self._step_sums(hazards)
        cumulative = np.bincount(self.step_moment, increments, len(self.times)).cumsum()
        spared = np.bincount(self.step_moment, increments * self.step_gone, len(self.times))
        return hazards * (cumulative[self.moment] - self.events * spared[self.moment])

    def information(self, terms: Array, predictor: Array) -> Array:
        """The loss's second derivatives in the coefficients of `terms`, which is terms x samples."""
        hazards = self._hazards(predictor)
        means = np.array([self._step_sums(hazards * term) for term in terms]) / self._step_sums(hazards)
        return (terms * self.weights * self.expected(predictor)) @ terms.T - (means * self.step_weight) @ means.T

    def cumulative_hazard(self, predictor: Array) -> Curve:
        """Of a sample whose predictor is 0, at the times of the events."""
        increments = self.step_weight / self._step_sums(np.exp(predictor))
        cumulative = np.bincount(self.step_moment, increments, len(self.times)).cumsum()
        return Curve(self.times[self.deaths > 0], cumulative[self.deaths > 0])

    def kaplan_meier(self) -> Curve:
        """At every distinct time."""
        return Curve(self.times, np.cumprod(np.maximum(1 - self.deaths / self._from_each_moment(self.weights), 0)))

    def kaplan_meier_band(self) -> tuple[Array, Array]:
        """The 95% interval at each of its times, from Greenwood's variance on the scale of log(−log)."""
        survival = self.kaplan_meier().values
        at_risk = self._from_each_moment(self.weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.sqrt(np.cumsum(self.deaths / (at_risk * (at_risk - self.deaths)))) / -np.log(survival)
        power = np.exp(Z * np.nan_to_num(error))
        return survival**power, survival ** (1 / power)

    @staticmethod
    def _hazards(predictor: Array) -> Array:
        # The floor keeps a risk set from summing to zero.
        return np.exp(np.maximum(predictor - predictor.max(), -300))

    def _per_moment(self, values: Array) -> Array:
        return np.bincount(self.moment, values, len(self.times))

    def _from_each_moment(self, values: Array) -> Array:
        return self._per_moment(values)[::-1].cumsum()[::-1]

    def _step_sums(self, values: Array) -> Array:
        """Of those still at risk at each step."""
        values = values * self.weights
        dying = self._per_moment(values * self.events)[self.step_moment]
        return self._from_each_moment(values)[self.step_moment] - self.step_gone * dying
