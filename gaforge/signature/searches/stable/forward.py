"""Forward selection: the greedy search for a formula that follows a score."""

import math

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, summing_kernel


@helper
def _correlation(scores: Array, target: Array) -> float:
    """Times the target's length. The target is centred. stats.agreement has the one for arrays; a kernel cannot call it."""
    total = square = product = 0.0
    for sample in range(len(scores)):
        value = scores[sample] - scores[0]
        total = total + value
        square = square + value * value
        product = product + value * target[sample]
    spread = square - total * total / len(scores)
    return product / math.sqrt(spread) if spread > 1e-9 * square else -np.inf


@summing_kernel
def forward(
    values: Array, options: Array, target: Array, k: int, offset: float, both_signs: bool
) -> tuple[Array, Array]:
    """Add up to k features, each time the one that makes the score correlate best with a centred target.

    `values` is features x samples, and `options` the coefficients that each feature may take. With an offset the score
    is the balance ln((added + offset) / (subtracted + offset)). Returns the features and coefficients in order of
    entry, and stops early when nothing helps. With `both_signs`, the second has the sign that the first lacks.
    """
    count, n = values.shape
    chosen = np.empty(k, np.int64)
    coefficients = np.empty(k, np.int64)
    sums = np.zeros((2, n))
    trial = np.empty(n)
    free = np.ones(count, np.bool_)
    reached = -np.inf
    for step in range(k):
        forced = both_signs and step == 1
        best = -np.inf if forced else reached
        chosen[step] = -1
        for feature in range(count):
            for option in range(options.shape[1] if free[feature] else 0):
                coefficient = options[feature, option]
                if forced and coefficient * coefficients[0] > 0:
                    continue
                up = max(coefficient, 0)
                down = max(-coefficient, 0)
                if offset > 0:
                    for sample in range(n):
                        value = values[feature, sample]
                        trial[sample] = math.log(
                            (sums[0, sample] + up * value + offset) / (sums[1, sample] + down * value + offset)
                        )
                else:
                    for sample in range(n):
                        trial[sample] = sums[0, sample] - sums[1, sample] + coefficient * values[feature, sample]
                found = _correlation(trial, target)
                # Rounding differs between units, and must not choose between equals.
                if found > best + 1e-9:
                    best = found
                    chosen[step] = feature
                    coefficients[step] = coefficient
        if chosen[step] < 0:
            return chosen[:step], coefficients[:step]
        reached = best
        free[chosen[step]] = False
        for sample in range(n):
            sums[int(coefficients[step] < 0), sample] += abs(coefficients[step]) * values[chosen[step], sample]
    return chosen, coefficients
