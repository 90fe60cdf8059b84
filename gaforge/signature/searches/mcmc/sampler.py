"""A Metropolis-within-Gibbs sampler of ternary signatures.

Each feature is added, subtracted or left out. With S₊ and S₋ the two sums, η = a·S₊ + b·S₋ + c, where a ≥ 0 ≥ b and the
log prior is −λ(a² + b² + c²). Classes are Bernoulli with logit η. A continuous target is normal around η, with its
variance integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import kernel
from gaforge.targets.measures.likelihood import log_likelihood

COEFFICIENT_MOVES = 12


class Posterior(NamedTuple):
    values: Array
    """Features x samples."""
    y: Array
    family: int
    ridge: float
    inclusion: float
    """The log prior odds of either sign against being left out."""


@kernel
def sweep(posterior: Posterior, signs: Array, coefficients: Array, uniforms: Array) -> tuple[Array, Array]:
    """Advance one chain in place. Returns the signs and the log posterior after each sweep.

    `uniforms` is sweeps x (features + COEFFICIENT_MOVES) x 3. Every proposal is symmetric. It also shifts c so that
    the mean of η stays, without which nearly all would be refused; a shift preserves volume, so nothing else changes.
    """
    values, y, family, ridge, inclusion = posterior
    count, n = values.shape
    sums = np.empty((3, n))
    change = np.empty(n)
    eta = np.empty(n)
    trial = np.empty(n)
    visited = np.empty((len(uniforms), count), np.int8)
    trace = np.empty(len(uniforms))
    for step in range(len(uniforms)):
        for sample in range(n):
            sums[0, sample] = 0.0
            sums[1, sample] = 0.0
            sums[2, sample] = 1.0
        for feature in range(count):
            for sample in range(n if signs[feature] else 0):
                sums[int(signs[feature] < 0), sample] += values[feature, sample]
        a = coefficients[0]
        b = coefficients[1]
        c = coefficients[2]
        for sample in range(n):
            eta[sample] = a * sums[0, sample] + b * sums[1, sample] + c
        likelihood = log_likelihood(eta, y, family)
        for move in range(COEFFICIENT_MOVES + count):
            first = uniforms[step, move, 0]
            second = uniforms[step, move, 1]
            third = uniforms[step, move, 2]
            feature = move - COEFFICIENT_MOVES
            which = move % 3
            new_a = a
            new_b = b
            new_c = c
            sign = 0
            prior = 0.0
            if feature < 0:
                # Step sizes spread over five orders of magnitude, because the coefficients' scale is not known.
                size = (2 * first - 1) * 10 ** (2 - 5 * second)
                new_a = a + size * (which == 0)
                new_b = b + size * (which == 1)
                new_c = c + size * (which == 2)
                source = sums[which]
            else:
                sign = (signs[feature] + 2 + (first < 0.5)) % 3 - 1
                size = a * (int(sign > 0) - int(signs[feature] > 0)) + b * (int(sign < 0) - int(signs[feature] < 0))
                prior = inclusion * (abs(sign) - abs(signs[feature]))
                source = values[feature]
            if new_a < 0 or new_b > 0:
                continue
            shift = 0.0
            for sample in range(n):
                change[sample] = size * source[sample]
                shift -= change[sample] / n
            shift *= feature >= 0 or which < 2
            for sample in range(n):
                trial[sample] = eta[sample] + change[sample] + shift
            new_c += shift
            proposed = log_likelihood(trial, y, family)
            prior -= ridge * (new_a**2 + new_b**2 + new_c**2 - a**2 - b**2 - c**2)
            if math.log(third) < proposed - likelihood + prior:
                a = new_a
                b = new_b
                c = new_c
                likelihood = proposed
                eta, trial = trial, eta
                if feature >= 0:
                    signs[feature] = sign
        coefficients[0] = a
        coefficients[1] = b
        coefficients[2] = c
        trace[step] = likelihood - ridge * (a * a + b * b + c * c)
        for feature in range(count):
            visited[step, feature] = signs[feature]
            trace[step] += inclusion * abs(signs[feature])
    return visited, trace
