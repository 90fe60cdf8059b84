"""Nearest neighbours of concatenated pairs, without concatenating.

The squared distance from (a, b) to (c, d) is D[a, c] + D[b, d]. So a pair's nearest neighbours in a block are the
smallest sums of two short sorted lists. Lists are stored 6 x rows, so that a loop over rows vectorises.
"""

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel

K = 5
TIE = 1 + 1e-9
"""A foreign neighbour that is as near as one of the own class, up to rounding, comes first."""
_BLOCK = 256
Five = tuple[float, float, float, float, float]


def padded(X: Array) -> Array:
    """With zero columns up to a multiple of four, as the kernels need."""
    return np.ascontiguousarray(np.pad(X, ((0, 0), (0, -X.shape[1] % 4))))


@helper
def _distances(columns: Array, count: int, point: Array, out: Array) -> None:
    for row in range(count):
        out[row] = 0.0
    for d in range(0, len(point), 4):
        p, q, r, s = point[d], point[d + 1], point[d + 2], point[d + 3]
        for row in range(count):
            a, b, c, e = columns[d, row] - p, columns[d + 1, row] - q, columns[d + 2, row] - r, columns[d + 3, row] - s
            out[row] += (a * a + b * b) + (c * c + e * e)


@helper
def _transpose(rows: Array, start: int, count: int, columns: Array) -> None:
    for row in range(count):
        for d in range(rows.shape[1]):
            columns[d, row] = rows[start + row, d]


@kernel
def squared_distances(X: Array) -> Array:
    columns, found = np.empty((X.shape[1], len(X))), np.empty((len(X), len(X)))
    _transpose(X, 0, len(X), columns)
    for row in range(len(X)):
        _distances(columns, len(X), X[row], found[row])
    return found


@kernel
def nearest(queries: Array, points: Array) -> Array:
    """The K + 1 smallest squared distances from each query to the points, ascending; infinite where they run out."""
    found = np.empty((K + 1, len(queries)))
    columns, distance, best = np.empty((queries.shape[1], _BLOCK)), np.empty(_BLOCK), np.empty((K + 1, _BLOCK))
    for start in range(0, len(queries), _BLOCK):
        count = min(_BLOCK, len(queries) - start)
        _transpose(queries, start, count, columns)
        best[:] = np.inf
        for point in range(len(points)):
            _distances(columns, count, points[point], distance)
            for rank in range(K + 1):
                held = best[rank]
                for row in range(count):
                    held[row], distance[row] = _ordered(held[row], distance[row])
        for rank in range(K + 1):
            for row in range(count):
                found[rank, start + row] = best[rank, row]
    return found


@helper
def _ordered(a: float, b: float) -> tuple[float, float]:
    return (a if a < b else b), (a if a > b else b)


@helper
def _insert(five: Five, value: float) -> Five:
    a, value = _ordered(five[0], value)
    b, value = _ordered(five[1], value)
    c, value = _ordered(five[2], value)
    d, value = _ordered(five[3], value)
    return a, b, c, d, _ordered(five[4], value)[0]


@kernel
def foreign_neighbours(own_a: Array, foreign_a: Array, reach: Array, own_b: Array, foreign_b: Array) -> int:
    """Over all pairs (a, b), how many of their K nearest neighbours are of the other class.

    The own lists start with the row itself, at 0. Only a pair with a among the first `reach[b]` rows can have any.
    The i-th and j-th of two lists, counted from 1, can be among the m smallest sums only if i × j ≤ m.
    """
    total = 0
    for b in range(len(reach)):
        o1, o2, o3, o4, o5 = own_b[1, b], own_b[2, b], own_b[3, b], own_b[4, b], own_b[5, b]
        f0, f1, f2, f3, f4 = foreign_b[0, b], foreign_b[1, b], foreign_b[2, b], foreign_b[3, b], foreign_b[4, b]
        for a in range(reach[b]):
            p1, p2, g0, g1 = own_a[1, a], own_a[2, a], foreign_a[0, a], foreign_a[1, a]
            own = (o1, o2, o3, o4, o5)
            for value in (p1, p2, own_a[3, a], own_a[4, a], own_a[5, a], p1 + o1, p1 + o2, p2 + o1):
                own = _insert(own, value)
            foreign = (g0 + f0, g0 + f1, g0 + f2, g0 + f3, g0 + f4)
            for value in (g1 + f0, g1 + f1, foreign_a[2, a] + f0, foreign_a[3, a] + f0, foreign_a[4, a] + f0):
                foreign = _insert(foreign, value)
            for rank in range(K):
                total += foreign[rank] <= own[K - 1 - rank] * TIE
    return total
