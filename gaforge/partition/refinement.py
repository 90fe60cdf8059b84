"""Gradient descent on a smooth stand-in for a partition's errors.

A row belongs to each centroid in proportion to exp(−distance), and the loss is −ln of its share in centroids of its
own class. A second term pulls centroids towards their own rows, so that they stay typical cases.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.jit import helper, summing_kernel
from gaforge.partition.cells import EUCLIDEAN, MANHATTAN
from gaforge.stats.adam import Adam, adam_step

BATCH = 128
STEPS = 300
ADAM = Adam(rate=0.06, square_renewal=0.02, least_divisor=1e-6)
MISLABELLED = 0.02
"""A row keeps this share however it lies, so that hopeless rows stop pulling."""


class Recipe(NamedTuple):
    distance: int
    anchor: float
    """Weight of the pull towards the own rows."""
    weight_decay: float
    """Weight of the log feature weights' squares; infinite keeps them as they are."""


class Refiner:
    def __init__(self, X: Array, y: Array, row_weights: Array) -> None:
        # One unit for all columns keeps the geometry, and makes the step size fit any scale.
        self.origin, self.unit = X.mean(axis=0), math.sqrt(X.var(axis=0).mean()) or 1.0
        self.X, self.y = ((X - self.origin) / self.unit).astype(np.float32), y
        self.cumulative = np.cumsum(row_weights)

    def refined(
        self, centroids: Array, labels: Array, weights: Array, recipe: Recipe, rng: Generator
    ) -> tuple[Array, Array]:
        drawn = np.searchsorted(self.cumulative, np.sort(rng.random(STEPS * BATCH)) * self.cumulative[-1])
        batches = rng.permutation(drawn).reshape(STEPS, BATCH)
        k, width = centroids.shape
        # Centroids, then log weights, then the log of the sharpness.
        start = 0.0 if recipe.distance == EUCLIDEAN else 0.7
        parameters = np.concatenate([(centroids - self.origin).ravel() / self.unit, np.log(weights), [start]])
        mean, square = np.zeros((2, len(parameters)))
        _descend(self.X, self.y, batches, labels, recipe, (parameters, mean, square))
        log_weights = parameters[k * width : -1]
        return parameters[: k * width].reshape(k, width) * self.unit + self.origin, np.exp(
            log_weights - log_weights.mean()
        )


@helper
def _decay(x: np.float32) -> np.float32:
    """Nearly exp(−x), as (1 − x/1024)^1024: unlike exp it vectorises."""
    value = np.float32(1) - (x if x < np.float32(40) else np.float32(40)) * np.float32(1 / 1024)
    for _ in range(10):
        value *= value
    return value


@helper
def _slope(difference: np.float32, gap: np.float32, distance: int) -> np.float32:
    """Of the distance `gap`, by one weighted difference."""
    if distance == EUCLIDEAN:
        return difference + difference
    sign = np.float32(1) if difference > 0 else np.float32(-1)
    return sign if distance == MANHATTAN or abs(difference) >= gap * np.float32(0.9999) else np.float32(0)


@helper
def _add_gradient(
    columns: Array, y: Array, labels: Array, parameters: Array, distance: int, anchor: float, out: Array
) -> None:
    (width, size), k, zero = columns.shape, len(labels), np.float32(0)
    weights = np.empty(width, np.float32)
    for d in range(width):
        weights[d] = math.exp(parameters[k * width + d] + parameters[-1])
    gaps, shares, own_shares = (
        np.zeros((k, size), np.float32),
        np.empty((k, size), np.float32),
        np.empty((k, size), np.float32),
    )
    least, least_own = np.full(size, 1e30, np.float32), np.full(size, 1e30, np.float32)
    for cell in range(k):
        for d in range(width):
            centre, weight = np.float32(parameters[cell * width + d]), weights[d]
            for row in range(size):
                apart, gap = abs(columns[d, row] - centre) * weight, gaps[cell, row]
                added = gap + (apart * apart if distance == EUCLIDEAN else apart)
                gaps[cell, row] = added if distance <= EUCLIDEAN else (gap if gap > apart else apart)
        for row in range(size):
            gap = gaps[cell, row]
            least[row] = gap if gap < least[row] else least[row]
            least_own[row] = gap if (y[row] == labels[cell]) & (gap < least_own[row]) else least_own[row]
    total, own, own_total = np.zeros(size, np.float32), np.zeros(size, np.float32), np.full(size, 1e-20, np.float32)
    for cell in range(k):
        for row in range(size):
            mine, share = y[row] == labels[cell], _decay(gaps[cell, row] - least[row])
            shares[cell, row], own_shares[cell, row] = share, _decay(gaps[cell, row] - least_own[row]) if mine else zero
            total[row] += share
            own[row] += share if mine else zero
            own_total[row] += own_shares[cell, row]
    for row in range(size):
        own[row] /= total[row]
    pull = np.empty(size, np.float32)
    for cell in range(k):
        for row in range(size):
            mine_part = np.float32(y[row] == labels[cell]) - own[row]
            pull[row] = shares[cell, row] / total[row] * mine_part / (own[row] + np.float32(MISLABELLED))
            own_shares[cell, row] /= own_total[row]
        for d in range(width):
            centre, weight = np.float32(parameters[cell * width + d]), weights[d]
            moved = stretched = anchored = zero
            for row in range(size):
                offset = columns[d, row] - centre
                force = pull[row] * _slope(offset * weight, gaps[cell, row], distance)
                moved, stretched, anchored = (
                    moved + force,
                    stretched + force * offset,
                    anchored + own_shares[cell, row] * offset,
                )
            out[cell * width + d] -= (moved * weight + anchor * anchored) / size
            out[k * width + d] += stretched * weight / size
            out[-1] += stretched * weight / size


@summing_kernel
def gradient(columns: Array, y: Array, labels: Array, parameters: Array, distance: int, anchor: float) -> Array:
    """Of the mean loss over a batch, which is columns x rows."""
    out = np.zeros(len(parameters))
    if distance == EUCLIDEAN:
        _add_gradient(columns, y, labels, parameters, EUCLIDEAN, anchor, out)
    else:
        _add_gradient(columns, y, labels, parameters, distance, anchor, out)
    return out


@summing_kernel
def _descend(
    X: Array, y: Array, batches: Array, labels: Array, recipe: Recipe, state: tuple[Array, Array, Array]
) -> None:
    parameters = state[0]
    (steps, size), width = batches.shape, X.shape[1]
    first_weight = len(labels) * width
    columns, batch_y = np.empty((width, size), np.float32), np.empty(size, np.int64)
    for step in range(1, steps + 1):
        for row in range(size):
            batch_y[row] = y[batches[step - 1, row]]
            for d in range(width):
                columns[d, row] = X[batches[step - 1, row], d]
        slope = gradient(columns, batch_y, labels, parameters, recipe.distance, recipe.anchor)
        for place in range(first_weight, first_weight + width):
            slope[place] = (
                slope[place] + recipe.weight_decay * parameters[place] if recipe.weight_decay < np.inf else 0.0
            )
        adam_step(ADAM, step, steps, slope, state)
