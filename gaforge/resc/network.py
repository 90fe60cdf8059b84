"""The classifier behind every method: one layer of ReLU units, trained by Adam."""

from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import model_validator

from gaforge.arrays import Array
from gaforge.stats.adam import Adam, adam_step
from gaforge.stats.logistic import sigmoid
from gaforge.stored import Stored, expect

BATCH = 128
ADAM = Adam(rate=0.01, square_renewal=0.01, least_square=1e-16)
DECAY = 3e-4
MAX_UNITS = 256


class Network(Stored):
    """Takes an ordinary row. For a network trained on pairs that is the pair [x, x], with the halves' weights added."""

    weights: list[list[float]]
    biases: list[float]
    output: list[float]
    offset: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(
            {len(row) for row in self.weights} == {len(self.biases), len(self.output)}
            and len(self.biases) == len(self.output),
            "layers do not match",
        )
        return self

    def logits(self, X: Array) -> Array:
        return np.maximum(X @ np.array(self.weights) + self.biases, 0) @ np.array(self.output) + self.offset


def training_draws(source_rows: int) -> int:
    """How many examples a network sees. It depends on the source table alone, so all methods get the same."""
    return BATCH * int(np.clip(source_rows // 8, 500, 3000))


def train(X: Array, rows: Array, rare: Array, rng: Generator) -> Network:
    """Each example is a row of `rows`: the one or two rows of X that stand side by side in it."""
    X, target = X.astype(np.float32), rare.astype(np.float32)
    inputs = X.shape[1] * rows.shape[1]
    units = int(np.clip(round(2 * (inputs + 2) / 3), 32, MAX_UNITS))
    parameters, gradient, mean, square = np.zeros((4, (inputs + 2) * units + 1), np.float32)

    def layers(flat: Array) -> tuple[Array, ...]:
        return (
            flat[: inputs * units].reshape(inputs, units),
            flat[-2 * units - 1 : -units - 1],
            flat[-units - 1 : -1],
            flat[-1:],
        )

    (weights, biases, output, offset), (d_weights, d_biases, d_output, d_offset) = layers(parameters), layers(gradient)
    weights[:] = rng.standard_normal(weights.shape) / np.sqrt(inputs)
    biases[:] = rng.standard_normal(units) / 2
    output[:] = rng.standard_normal(units) / np.sqrt(units)
    steps = len(rows) // BATCH
    for step in range(1, steps + 1):
        part = slice((step - 1) * BATCH, step * BATCH)
        batch = X.take(rows[part], axis=0).reshape(BATCH, inputs)
        hidden = np.maximum(batch @ weights + biases, 0)
        error = (sigmoid(hidden @ output + offset) - target[part]) / BATCH
        back = (hidden > 0) * error[:, None] * output
        d_weights[:], d_biases[:] = batch.T @ back + DECAY * weights, back.sum(axis=0)
        d_output[:], d_offset[:] = error @ hidden + DECAY * output, error.sum()
        adam_step(ADAM, step, steps, gradient, (parameters, mean, square))
    folded = weights.astype(float).reshape(rows.shape[1], -1, units).sum(axis=0)
    return Network(weights=folded.tolist(), biases=biases.tolist(), output=output.tolist(), offset=float(offset[0]))
