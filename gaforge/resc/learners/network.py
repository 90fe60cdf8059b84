"""One layer of ReLU units, trained by Adam."""

import math
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import model_validator

from gaforge.arrays import Array
from gaforge.jit import summing_kernel
from gaforge.resc.examples import Examples
from gaforge.stats.adam import Adam, adam_step
from gaforge.stored import Stored, expect

BATCH = 128
DECAY = 3e-4
"""Each weight costs this much times half its square."""
_ADAM = Adam(rate=0.01, square_renewal=0.01, least_square=1e-16)
_UNITS = (32, 256)
_STEPS = (500, 1500)
_ROWS_PER_STEP = 24


class Network(Stored):
    """Of a network on pairs, the two halves' weights are added."""

    kind: Literal["network"] = "network"
    weights: list[list[float]]
    """Columns x units."""
    biases: list[float]
    output: list[float]
    offset: float

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect({*map(len, self.weights), len(self.output)} == {len(self.biases)}, "layers do not match")
        return self

    def suits(self, width: int) -> bool:
        return len(self.weights) == width

    def logits(self, X: Array) -> Array:
        hidden = np.maximum(X @ np.array(self.weights) + self.biases, 0)
        return hidden @ np.array(self.output) + self.offset


class Layers(NamedTuple):
    """Views of one flat array, which Adam moves as a whole."""

    flat: Array
    weights: Array
    biases: Array
    output: Array
    offset: Array

    @classmethod
    def zeros(cls, inputs: int, units: int) -> Self:
        flat = np.zeros((inputs + 2) * units + 1, np.float32)
        weights, biases, output, offset = np.split(flat, np.cumsum([inputs * units, units, units]))
        return cls(flat, weights.reshape(inputs, units), biases, output, offset)


def train(examples: Examples, rng: Generator) -> Network:
    steps = int(np.clip(len(examples.rows) // _ROWS_PER_STEP, *_STEPS))
    batches = examples.drawn(steps * BATCH, rng).reshape(steps, BATCH, -1)
    labels = examples.is_rare[batches[:, :, 0]]
    X = examples.X.astype(np.float32)
    halves = batches.shape[2]
    inputs = X.shape[1] * halves
    units = int(np.clip(round(2 * (inputs + 2) / 3), *_UNITS))

    layers = Layers.zeros(inputs, units)
    layers.weights[:] = rng.standard_normal((inputs, units)) / np.sqrt(inputs)
    layers.biases[:] = rng.standard_normal(units) / 2
    layers.output[:] = rng.standard_normal(units) / np.sqrt(units)
    slopes = Layers.zeros(inputs, units)
    moments = np.zeros((2, len(layers.flat)), np.float32)
    for step in range(steps):
        batch = X.take(batches[step], axis=0).reshape(BATCH, inputs)
        gradient(batch, labels[step], layers, slopes)
        _move(step + 1, steps, layers.flat, slopes.flat, moments)

    folded = layers.weights.astype(float).reshape(halves, -1, units).sum(axis=0)
    return Network(
        weights=folded.tolist(),
        biases=layers.biases.tolist(),
        output=layers.output.tolist(),
        offset=layers.offset.item(),
    )


def gradient(batch: Array, is_rare: Array, layers: Layers, slopes: Layers) -> None:
    """Of the batch's mean log loss plus the decay, into `slopes`. `batch` is examples x inputs."""
    hidden = batch.dot(layers.weights)
    _backpropagate(hidden, is_rare, layers.flat, slopes.flat)
    batch.T.dot(hidden, out=slopes.weights)
    _add_decay(len(layers.biases), layers.flat, slopes.flat)


@summing_kernel
def _backpropagate(hidden: Array, is_rare: Array, parameters: Array, slopes: Array) -> None:
    """Turns the units' inputs, examples x units, into the loss's slopes by them. Fills in the upper layers' slopes."""
    count, units = hidden.shape
    zero = np.float32(0)
    biases = parameters[-2 * units - 1 : -units - 1]
    output = parameters[-units - 1 : -1]
    bias_slopes = slopes[-2 * units - 1 : -units - 1]
    output_slopes = slopes[-units - 1 : -1]
    slopes[-2 * units - 1 :] = zero
    for example in range(count):
        logit = parameters[-1]
        for unit in range(units):
            hidden[example, unit] = max(hidden[example, unit] + biases[unit], zero)
            logit += hidden[example, unit] * output[unit]
        error = np.float32((1 / (1 + math.exp(-logit)) - is_rare[example]) / count)
        slopes[-1] += error
        for unit in range(units):
            activation = hidden[example, unit]
            back = error * output[unit] * np.float32(activation > zero)
            output_slopes[unit] += error * activation
            bias_slopes[unit] += back
            hidden[example, unit] = back


@summing_kernel
def _add_decay(units: int, parameters: Array, slopes: Array) -> None:
    """The biases and the offset are free."""
    weights = slice(0, -2 * units - 1)
    output = slice(-units - 1, -1)
    slopes[weights] += np.float32(DECAY) * parameters[weights]
    slopes[output] += np.float32(DECAY) * parameters[output]


@summing_kernel
def _move(step: int, steps: int, parameters: Array, slopes: Array, moments: Array) -> None:
    adam_step(_ADAM, step, steps, slopes, (parameters, moments[0], moments[1]))
