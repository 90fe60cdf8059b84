"""Rows of scores -> how well they order the times to an event."""

from dataclasses import dataclass

from gaforge.arrays import Array
from gaforge.stats.ranks import concordance
from gaforge.targets.measures.base import Measure
from gaforge.targets.measures.calibration import calibration
from gaforge.targets.rules import Rule
from gaforge.targets.survival import Survival


@dataclass(frozen=True)
class ConcordanceMeasure(Measure[Survival]):
    def headline(self, scores: Array) -> Array:
        return concordance(scores, self.target.times, self.y, self.target.counts)

    def calibrated(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        return self.target.hazards(scores[0], calibration(self.target, out_of_bag, samples).slope)
