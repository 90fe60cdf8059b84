"""Least squares on subsets of columns that are too collinear for a Gram matrix, from a factor of the rows."""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, summing_kernel
from gaforge.select.cholesky import DEPENDENT

_BLOCK = 16
"""Loops over whole blocks of rows need no scalar tail."""


class Factors(NamedTuple):
    """Each is columns x at most as many rows, with the inner products of the real rows. The target comes last."""

    training: Array
    held_out: Array

    @classmethod
    def of(cls, training: Array, held_out: Array) -> "Factors":
        """From rows x columns."""
        return cls(_factor(training), _factor(held_out))

    def residual_sums(self, masks: Array) -> Array:
        """Of the held-out rows, under the shortest of the best coefficients. A mask ends in True for the target."""
        return _residual_sums(self.training, self.held_out, masks)


def _factor(rows: Array) -> Array:
    triangle = np.asarray(np.linalg.qr(rows, mode="r"))
    return np.ascontiguousarray(np.pad(triangle, ((0, -len(triangle) % _BLOCK), (0, 0))).T)


@helper
def _reach(column: int, height: int) -> int:
    """Below this row, a column of the triangular factor is zero."""
    return min((column // _BLOCK + 1) * _BLOCK, height)


@helper
def _remove(vector: Array, unit: Array) -> float:
    """In place: its part along a unit vector, whose length is returned."""
    length = 0.0
    for place in range(len(unit)):
        length += vector[place] * unit[place]
    for place in range(len(unit)):
        vector[place] -= length * unit[place]
    return length


@helper
def _square(vector: Array) -> float:
    total = 0.0
    for place in range(len(vector)):
        total += vector[place] * vector[place]
    return total


@helper
def _normalise(vector: Array) -> float:
    length = math.sqrt(_square(vector))
    for place in range(len(vector)):
        vector[place] /= length
    return length


@summing_kernel
def _residual_sums(training: Array, held_out: Array, masks: Array) -> Array:
    width, height = training.shape
    columns = np.empty(width, np.int64)
    basis = np.empty((width, height))
    parts = np.empty((width, width))  # row j: column j along each earlier one, then its own remainder
    relations = np.empty((width, width))
    residuals = np.empty(held_out.shape[1])
    sums = np.empty(len(masks))
    for subset in range(len(masks)):
        k = 0
        for column in range(width):
            columns[k] = column
            k += masks[subset, column]

        # Modified Gram-Schmidt. A dependent column, and at last the target, yields a relation among the columns.
        n_relations = 0
        for j in range(k):
            own = basis[j, : _reach(columns[j], height)]
            for row in range(len(own)):
                own[row] = training[columns[j], row]
            whole = _square(own)
            for i in range(j):
                parts[j, i] = _remove(own, basis[i, : _reach(columns[i], height)]) if parts[i, i] else 0.0
            if j < k - 1 and _square(own) > DEPENDENT * whole:
                parts[j, j] = _normalise(own)
                continue

            parts[j, j] = 0.0
            relation = relations[n_relations, :k]
            for i in range(k):
                relation[i] = -parts[j, i] if i < j else 1.0 * (i == j)
            for i in range(j - 1, -1, -1):
                # Rounding must not tie a column in, or one of another scale would decide what is shortest.
                is_involved = parts[i, i] > 0 and (j == k - 1 or relation[i] ** 2 > DEPENDENT**2 * whole)
                relation[i] = relation[i] / parts[i, i] if is_involved else 0.0
                for earlier in range(i):
                    relation[earlier] -= relation[i] * parts[i, earlier]
            for other in range(n_relations):
                _remove(relation, relations[other, :k])
            if j < k - 1:
                _normalise(relation)
            n_relations += 1

        for row in range(len(residuals)):
            residuals[row] = 0.0
        for j in range(k):
            weight = relations[n_relations - 1, j]
            for row in range(len(residuals)):
                residuals[row] += weight * held_out[columns[j], row]
        sums[subset] = _square(residuals)
    return sums
