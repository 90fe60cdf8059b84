"""A smooth stand-in for a partition's errors, and gradient descent on it.

A row belongs to each centroid in proportion to exp(−distance), and the loss is −ln of its share in centroids of its
own class. A second term pulls centroids towards their own rows, so that they stay typical cases, and a third charges
for each column's weight, so that few keep one.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, shared, summing_kernel
from gaforge.partition.cells import CHEBYSHEV, EUCLIDEAN, MANHATTAN
from gaforge.stats.adam import Adam, adam_step

MISLABELLED = 0.02
"""A row keeps this share however it lies, so that hopeless rows stop pulling."""
LEVEL_SHARPNESS = 3.0
"""A level's share of a mixture goes with exp(this × its parameter)."""
_NEARLY = np.float32(0.9999)


class Recipe(NamedTuple):
    distance: int
    anchor: float
    """Weight of the pull towards the own rows."""
    sparsity: float
    """The charge for a column's stretch. Infinite keeps the weights as they are."""


class Layout(NamedTuple):
    """The parameters are centroids x places, then a root for each column, then the log of the sharpness.

    A column's stretch, its root squared times the sharpness, multiplies its difference, or that squared if Euclidean.
    """

    starts: Array
    """Each column's first place, and one more for the end. A number has one place, and text one for each level."""
    is_text: Array
    lowest: Array
    highest: Array


@shared
def decay(x: np.float32) -> np.float32:
    """Nearly exp(−x), as (1 − x/1024)^1024: unlike exp it vectorises."""
    value = np.float32(1) - (x if x < np.float32(40) else np.float32(40)) * np.float32(1 / 1024)
    for _ in range(10):
        value *= value
    return value


class RowBatch(NamedTuple):
    values: Array
    """Columns x rows, in standard deviations or as the positions of levels."""
    y: Array
    columns: Array
    """Which ones those are."""


@helper
def _mismatches(parameters: Array, k: int, columns: Array, layout: Layout) -> Array:
    """Centroids x places: for each level, 1 less its share of the mixture."""
    width = layout.starts[-1]
    found = np.empty((k, width), np.float32)
    for column in columns:
        if not layout.is_text[column]:
            continue
        first = layout.starts[column]
        end = layout.starts[column + 1]
        for cell in range(k):
            own = parameters[cell * width + first : cell * width + end]
            greatest = own.max()
            total = np.float32(0)
            for level in range(end - first):
                found[cell, first + level] = decay(np.float32(LEVEL_SHARPNESS * (greatest - own[level])))
                total += found[cell, first + level]
            for place in range(first, end):
                found[cell, place] = np.float32(1) - found[cell, place] / total
    return found


@helper
def _part(difference: np.float32, stretch: np.float32, distance: int) -> np.float32:
    return stretch * (difference * difference if distance == EUCLIDEAN else abs(difference))


@helper
def _joined(gap: np.float32, part: np.float32, distance: int) -> np.float32:
    return (gap if gap > part else part) if distance == CHEBYSHEV else gap + part


@helper
def _mismatch(mismatches: Array, cell: int, first: int, level: np.float32) -> np.float32:
    """An unknown level, which is −1, differs from all."""
    return mismatches[cell, np.uint64(first + np.int32(level))] if level >= 0 else np.float32(1)


@helper
def _gaps(
    batch: RowBatch, parameters: Array, stretches: Array, mismatches: Array, layout: Layout, distance: int
) -> Array:
    """Centroids x rows."""
    (k, width) = mismatches.shape
    values = batch.values
    size = values.shape[1]
    gaps = np.zeros((k, size), np.float32)
    for position in range(len(values)):
        stretch = stretches[position]
        column = batch.columns[position]
        first = layout.starts[column]
        is_text = layout.is_text[column]
        for cell in range(k if is_text else 0):
            for row in range(size):
                part = stretch * _mismatch(mismatches, cell, first, values[position, row])
                gaps[cell, row] = _joined(gaps[cell, row], part, distance)
        for cell in range(0 if is_text else k):
            centre = np.float32(parameters[cell * width + first])
            for row in range(size):
                gaps[cell, row] = _joined(
                    gaps[cell, row], _part(values[position, row] - centre, stretch, distance), distance
                )
    return gaps


class _Pulls(NamedTuple):
    """Each is centroids x rows."""

    gaps: Array
    slopes: Array
    """The loss's, by each gap."""
    anchors: Array
    """The anchor times each row's shares among its own class's centroids."""


@helper
def _pulls(gaps: Array, y: Array, labels: Array, anchor: np.float32) -> _Pulls:
    (k, size) = gaps.shape
    zero = np.float32(0)
    least = np.full(size, 1e30, np.float32)
    least_own = np.full(size, 1e30, np.float32)
    for cell in range(k):
        for row in range(size):
            gap = gaps[cell, row]
            least[row] = gap if gap < least[row] else least[row]
            least_own[row] = gap if (y[row] == labels[cell]) & (gap < least_own[row]) else least_own[row]
    slopes = np.empty((k, size), np.float32)
    own_shares = np.empty((k, size), np.float32)
    total = np.zeros(size, np.float32)
    own = np.zeros(size, np.float32)
    own_total = np.full(size, 1e-20, np.float32)
    for cell in range(k):
        for row in range(size):
            is_own = y[row] == labels[cell]
            share = slopes[cell, row] = decay(gaps[cell, row] - least[row])
            own_shares[cell, row] = decay(gaps[cell, row] - least_own[row]) if is_own else zero
            total[row] += share
            own[row] += share if is_own else zero
            own_total[row] += own_shares[cell, row]
    for row in range(size):
        own[row] /= total[row]
    for cell in range(k):
        for row in range(size):
            surprise = np.float32(y[row] == labels[cell]) - own[row]
            slopes[cell, row] *= surprise / (total[row] * (own[row] + np.float32(MISLABELLED)))
            own_shares[cell, row] *= anchor / own_total[row]
    return _Pulls(gaps, slopes, own_shares)


@helper
def _slope(pulls: _Pulls, cell: int, row: int, part: np.float32, distance: int) -> np.float32:
    """By one column's part of a gap. Of Chebyshev's distance only the largest part counts."""
    counts = distance != CHEBYSHEV or part >= pulls.gaps[cell, row] * _NEARLY
    return pulls.slopes[cell, row] if counts else np.float32(0)


@helper
def _number_slopes(
    values: Array, stretch: np.float32, pulls: _Pulls, distance: int, centres: Array, out: Array
) -> float:
    """Fills in the slopes by each centroid's number, and returns that by the log of the stretch."""
    by_stretch = 0.0
    for cell in range(len(centres)):
        centre = np.float32(centres[cell])
        stretched = moved = anchored = np.float32(0)
        for row in range(len(values)):
            difference = values[row] - centre
            slope = _slope(pulls, cell, row, _part(difference, stretch, distance), distance)
            force = slope * difference if distance == EUCLIDEAN else (slope if difference > 0 else -slope)
            moved += force
            stretched += force * difference
            anchored += pulls.anchors[cell, row] * difference
        out[cell] = -((2 if distance == EUCLIDEAN else 1) * stretch * moved + anchored)
        by_stretch += float(stretched * stretch)
    return by_stretch


@helper
def _level_slopes(
    values: Array, stretch: np.float32, pulls: _Pulls, distance: int, mismatches: Array, out: Array
) -> float:
    """The same for a text column. `mismatches` and `out` are centroids x its levels."""
    k, n_levels = mismatches.shape
    by_stretch = 0.0
    for cell in range(k):
        for row in range(len(values)):
            part = stretch * _mismatch(mismatches, cell, 0, values[row])
            slope = _slope(pulls, cell, row, part, distance)
            by_stretch += float(slope * part)
            if values[row] >= 0:
                out[cell, np.uint32(values[row])] -= slope * stretch + pulls.anchors[cell, row]
        # So far they are the slopes by the levels' shares.
        mean = 0.0
        for level in range(n_levels):
            mean += out[cell, level] * (1 - mismatches[cell, level])
        for level in range(n_levels):
            out[cell, level] = LEVEL_SHARPNESS * (1 - mismatches[cell, level]) * (out[cell, level] - mean)
    return by_stretch


@helper
def _gradient(
    batch: RowBatch, labels: Array, layout: Layout, recipe: Recipe, parameters: Array, distance: int
) -> Array:
    k = len(labels)
    width = layout.starts[-1]
    places = parameters[: k * width].reshape(k, width)
    roots = parameters[k * width : -1]
    sharpness = math.exp(parameters[-1])
    stretches = np.empty(len(batch.columns), np.float32)
    for position, column in enumerate(batch.columns):
        stretches[position] = roots[column] ** 2 * sharpness
    mismatches = _mismatches(parameters, k, batch.columns, layout)
    gaps = _gaps(batch, parameters, stretches, mismatches, layout, distance)
    pulls = _pulls(gaps, batch.y, labels, np.float32(recipe.anchor))

    out = np.zeros(len(parameters))
    by_place = out[: k * width].reshape(k, width)
    for position, column in enumerate(batch.columns):
        values = batch.values[position]
        stretch = stretches[position]
        first = layout.starts[column]
        end = layout.starts[column + 1]
        if layout.is_text[column]:
            by_stretch = _level_slopes(
                values, stretch, pulls, distance, mismatches[:, first:end], by_place[:, first:end]
            )
        else:
            by_stretch = _number_slopes(values, stretch, pulls, distance, places[:, first], by_place[:, first])
        if recipe.sparsity < np.inf and stretch > 0:
            by_stretch += recipe.sparsity * stretch * len(values)
            out[k * width + column] = 2 * by_stretch / roots[column]
        out[-1] += by_stretch
    for place in range(len(out)):
        out[place] *= 1 / len(batch.y)
    return out


@summing_kernel
def gradient(batch: RowBatch, labels: Array, layout: Layout, recipe: Recipe, parameters: Array) -> Array:
    """Of the mean loss over a batch. With a constant distance, the loops have no branch."""
    if recipe.distance == MANHATTAN:
        return _gradient(batch, labels, layout, recipe, parameters, MANHATTAN)
    if recipe.distance == EUCLIDEAN:
        return _gradient(batch, labels, layout, recipe, parameters, EUCLIDEAN)
    return _gradient(batch, labels, layout, recipe, parameters, CHEBYSHEV)


@summing_kernel
def descend(
    X: Array,
    y: Array,
    batches: Array,
    labels: Array,
    columns: Array,
    layout: Layout,
    recipe: Recipe,
    adam: Adam,
    parameters: Array,
) -> None:
    """A step for each of `batches`, which is steps x rows. Numbers stay within their columns' ranges."""
    (steps, size) = batches.shape
    width = layout.starts[-1]
    batch = RowBatch(np.empty((len(columns), size), np.float32), np.empty(size, np.int64), columns)
    state = (parameters, np.zeros(len(parameters)), np.zeros(len(parameters)))
    for step in range(steps):
        for row in range(size):
            source = X[batches[step, row]]
            batch.y[row] = y[batches[step, row]]
            for position in range(len(columns)):
                batch.values[position, row] = source[np.uint64(columns[position])]
        adam_step(adam, step + 1, steps, gradient(batch, labels, layout, recipe, parameters), state)
        for column in columns:
            for cell in range(0 if layout.is_text[column] else len(labels)):
                place = cell * width + layout.starts[column]
                parameters[place] = min(max(parameters[place], layout.lowest[column]), layout.highest[column])
