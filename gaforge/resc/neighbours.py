"""Nearest neighbours of concatenated pairs, without concatenating.

The squared distance from (a, b) to (c, d) is D[a, c] + D[b, d]. So a pair's nearest neighbours in a block are the
smallest sums of two short sorted lists. Lists are stored 6 x rows, so that a loop over rows vectorises.
"""

import math

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel

K = 5
TIE = 1 + 1e-9
"""A foreign neighbour that is as near as one of the own class, up to rounding, comes first."""
_BLOCK = 128
_WORD = 64
Five = tuple[float, float, float, float, float]


def padded(X: Array) -> Array:
    """With zero columns up to a multiple of four, as the kernels need."""
    return np.ascontiguousarray(np.pad(X, ((0, 0), (0, -X.shape[1] % 4))))


@helper
def _four_squares(a: float, b: float, c: float, d: float) -> float:
    return (a * a + b * b) + (c * c + d * d)


@helper
def _distances(columns: Array, count: int, point: Array, out: Array) -> None:
    for row in range(count):
        out[row] = 0.0
    for d in range(0, len(point), 4):
        p = point[d]
        q = point[d + 1]
        r = point[d + 2]
        s = point[d + 3]
        for row in range(count):
            out[row] += _four_squares(
                columns[d, row] - p, columns[d + 1, row] - q, columns[d + 2, row] - r, columns[d + 3, row] - s
            )


@helper
def _transpose(rows: Array, start: int, count: int, columns: Array) -> None:
    for row in range(count):
        for d in range(rows.shape[1]):
            columns[d, row] = rows[start + row, d]


@kernel
def squared_distances(X: Array) -> Array:
    columns = np.empty((X.shape[1], len(X)))
    found = np.empty((len(X), len(X)))
    _transpose(X, 0, len(X), columns)
    for row in range(len(X)):
        _distances(columns, len(X), X[row], found[row])
    return found


@kernel
def nearest(queries: Array, points: Array) -> Array:
    """The K + 1 smallest squared distances from each query to the points, ascending; infinite where they run out."""
    found = np.full((K + 1, len(queries)), np.inf)
    columns = np.empty((points.shape[1], _BLOCK))
    distance = np.empty(_BLOCK)
    for start in range(0, len(points), _BLOCK):
        count = min(_BLOCK, len(points) - start)
        _transpose(points, start, count, columns)
        for query in range(len(queries)):
            _distances(columns, count, queries[query], distance)
            _keep_nearest(distance, count, found, query)
    return found


@kernel
def nearest_among(rows: Array) -> Array:
    """As `nearest(rows, rows)`, with each distance worked out once for both of its ends."""
    found = np.full((K + 1, len(rows)), np.inf)
    columns = np.empty((rows.shape[1], _BLOCK))
    distance = np.empty(_BLOCK)
    for start in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - start)
        _transpose(rows, start, count, columns)
        farthest = found[K, start : start + count]
        for query in range(start + count):
            _distances(columns, count, rows[query], distance)
            _keep_nearest(distance, count, found, query)
            is_nearer = False
            for place in range(count if query < start else 0):
                is_nearer |= distance[place] < farthest[place]
            for place in range(count if is_nearer else 0):
                if distance[place] < farthest[place]:
                    _keep(distance[place], found, start + place)
    return found


@helper
def _keep_nearest(distance: Array, count: int, found: Array, query: int) -> None:
    """Few blocks hold anything nearer, and that is quick to see."""
    farthest = found[K, query]
    is_nearer = False
    for place in range(count):
        is_nearer |= distance[place] < farthest
    for place in range(count if is_nearer else 0):
        if distance[place] < found[K, query]:
            _keep(distance[place], found, query)


@helper
def _keep(distance: float, found: Array, row: int) -> None:
    for rank in range(K + 1):
        found[rank, row], distance = _ordered(found[rank, row], distance)


@kernel
def within(queries: Array, points: Array, radii: Array) -> Array:
    """Queries x words of bits, a bit for each point: whether the query lies within that point's squared radius."""
    found = np.zeros((len(queries), -(-len(points) // _WORD)), np.uint64)
    columns = np.empty((points.shape[1], _WORD))
    distance = np.empty(_WORD)
    for word in range(found.shape[1]):
        start = word * _WORD
        count = min(_WORD, len(points) - start)
        _transpose(points, start, count, columns)
        reach = radii[start : start + count]
        for query in range(len(queries)):
            _distances(columns, count, queries[query], distance)
            bits = np.uint64(0)
            for place in range(count):
                bits |= np.uint64(distance[place] <= reach[place]) << np.uint64(place)
            found[query, word] = bits
    return found


@kernel
def nearest_within(points: Array, queries: Array, chosen: Array, is_within: Array) -> Array:
    """As `nearest` from the points to the chosen queries, but over those alone that `within` has marked."""
    found = np.full((K + 1, len(points)), np.inf)
    for query in chosen:
        for word in range(is_within.shape[1]):
            bits = is_within[query, word]
            while bits:
                others = bits & (bits - np.uint64(1))
                point = word * _WORD + math.frexp(float(bits - others))[1] - 1
                bits = others
                distance = 0.0
                for d in range(0, points.shape[1], 4):
                    distance += _four_squares(
                        points[point, d] - queries[query, d],
                        points[point, d + 1] - queries[query, d + 1],
                        points[point, d + 2] - queries[query, d + 2],
                        points[point, d + 3] - queries[query, d + 3],
                    )
                _keep(distance, found, point)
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
def foreign_neighbours(own_a: Array, foreign_a: Array, safety: Array, own_b: Array, foreign_b: Array) -> int:
    """Over all pairs (a, b), how many of their K nearest neighbours are of the other class.

    The own lists start with the row itself, at 0. K pairs of the own class lie within own[K] of (a, b), so it can
    have a foreign one only if a's safety, by which the first halves are sorted, is at most −foreign[0] of b.
    The i-th and j-th of two lists, counted from 1, can be among the m smallest sums only if i × j ≤ m.
    """
    total = 0
    for b in range(foreign_b.shape[1]):
        if safety[0] > -foreign_b[0, b]:
            continue
        o1 = own_b[1, b]
        o2 = own_b[2, b]
        o3 = own_b[3, b]
        o4 = own_b[4, b]
        o5 = own_b[5, b]
        f0 = foreign_b[0, b]
        f1 = foreign_b[1, b]
        f2 = foreign_b[2, b]
        f3 = foreign_b[3, b]
        f4 = foreign_b[4, b]
        for a in range(np.searchsorted(safety, -foreign_b[0, b], side="right")):
            p1 = own_a[1, a]
            p2 = own_a[2, a]
            g0 = foreign_a[0, a]
            g1 = foreign_a[1, a]
            own = (o1, o2, o3, o4, o5)
            for value in (p1, p2, own_a[3, a], own_a[4, a], own_a[5, a], p1 + o1, p1 + o2, p2 + o1):
                own = _insert(own, value)
            foreign = (g0 + f0, g0 + f1, g0 + f2, g0 + f3, g0 + f4)
            for value in (g1 + f0, g1 + f1, foreign_a[2, a] + f0, foreign_a[3, a] + f0, foreign_a[4, a] + f0):
                foreign = _insert(foreign, value)
            for rank in range(K):
                total += foreign[rank] <= own[K - 1 - rank] * TIE
    return total
