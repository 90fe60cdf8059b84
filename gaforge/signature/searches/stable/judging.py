"""Candidates, judged on the samples that each resample left out."""

import math
from collections.abc import Iterable

import numpy as np

from gaforge.arrays import Array
from gaforge.signature.searches.stable.problem import FOLDS
from gaforge.stats.design import Split
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure


def out_of_bag_fits(measure: Measure[Target], resamples: list[Split], scores: Iterable[Array]) -> Array:
    """Resamples x candidates, from each resample's candidates x scores x samples.

    With so few samples that no left-out part varies, they are the fits on the training samples.
    """
    trained = []
    transferred = []
    for (training, left_out), own in zip(resamples, scores, strict=True):
        own = own[:, 0] if own.shape[1] == 1 else own
        if measure.target.take(left_out).varies:
            transferred.append(measure.fit_and_transfer(own, training, left_out)[1])
        else:
            trained.append(measure.of_samples(training).raw_fit(own.take(training, axis=-1)))
    return np.array(transferred or trained)


def cautious_fit(fits: Array, reference: int) -> Array:
    """The mean over the resamples, less two standard errors of the difference from the reference.

    Among many candidates some lead by luck. One must lead clearly to be preferred.
    """
    return fits.mean(axis=0) - 2 * (fits - fits[:, [reference]]).std(axis=0) / math.sqrt(FOLDS)
