"""Adam, with a step size that falls to zero."""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import shared

_MEAN_RENEWAL = 0.1


class Adam(NamedTuple):
    rate: float
    square_renewal: float
    """The share of the running mean square that each step replaces."""
    least_square: float = 0.0
    least_divisor: float = 0.0


@shared
def adam_step(adam: Adam, step: int, steps: int, gradient: Array, state: tuple[Array, Array, Array]) -> None:
    """`state` is the parameters, and the gradient's running mean and mean square; all change in place. Steps count from 1."""
    parameters, mean, square = state
    rate = adam.rate * (1 - (step - 1) / steps)
    unbiased = rate * math.sqrt(1 - (1 - adam.square_renewal) ** step) / (1 - (1 - _MEAN_RENEWAL) ** step)
    # In the parameters' own precision, or single ones would be widened on the way.
    number = parameters.dtype.type
    for place in range(len(parameters)):
        slope = gradient[place]
        mean[place] += number(_MEAN_RENEWAL) * (slope - mean[place])
        square[place] += number(adam.square_renewal) * (slope * slope + number(adam.least_square) - square[place])
        parameters[place] -= number(unbiased) * mean[place] / (np.sqrt(square[place]) + number(adam.least_divisor))
