"""From logits to probabilities."""

import numpy as np

from gaforge.arrays import Array


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: Array, axis: int = -1) -> Array:
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
