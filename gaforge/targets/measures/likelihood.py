"""The log likelihood of a linear predictor, for kernels."""

import math

from gaforge.arrays import Array
from gaforge.jit import shared

BERNOULLI, NORMAL = range(2)


@shared
def log_likelihood(predictor: Array, response: Array, family: int) -> float:
    """A normal response has its variance integrated out."""
    total = 0.0
    if family == NORMAL:
        for sample in range(len(response)):
            total += (response[sample] - predictor[sample]) ** 2
        return -len(response) / 2 * math.log(total + 1e-300)
    product = 1.0
    for sample in range(len(response)):
        total += response[sample] * predictor[sample] - max(predictor[sample], 0.0)
        product *= 1 + math.exp(-abs(predictor[sample]))  # one logarithm for many samples
        if product > 1e200:
            total -= math.log(product)
            product = 1.0
    return total - math.log(product)
