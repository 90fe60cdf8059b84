"""Sets of scores, one for each class -> how well they tell the classes apart."""

from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.stats.logistic import softmax
from gaforge.stats.separation import sort_classes, sorted_auc
from gaforge.targets.measures.base import Measure
from gaforge.targets.measures.calibration import calibration
from gaforge.targets.multiclass import Multiclass
from gaforge.targets.rules import Rule, Softmax


@dataclass(frozen=True)
class SeveralClassesMeasure(Measure[Multiclass]):
    def headline(self, scores: Array) -> Array:
        """The mean AUC of one class against the rest. A class's lead over the others stands in for its probability."""
        centred = scores - scores.mean(axis=2, keepdims=True)
        spread = centred.std(axis=(1, 2), keepdims=True)
        shares = softmax(centred / np.where(spread > 0, spread, 1), axis=1)
        aucs = []
        for code, members in enumerate(self.target.indicators):
            if 0 < (n0 := int(np.count_nonzero(members == 0))) < len(members):
                ordered = shares[:, code].take(np.argsort(members, kind="stable"), axis=1)
                aucs.append(sorted_auc(sort_classes(ordered, n0), n0))
        return np.mean(aucs, axis=0)

    def calibrated(self, scores: Array, out_of_bag: Array, samples: Array) -> Rule:
        slope, intercepts = calibration(self.target, out_of_bag, samples)
        return Softmax(slopes=[slope] * len(intercepts), intercepts=intercepts.tolist())
