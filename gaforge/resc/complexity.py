"""Measures of how hard two classes are to separate. Lower is easier. docs/resc.md gives the definitions."""

import numpy as np

from gaforge.arrays import Array
from gaforge.resc.neighbours import TIE, K, padded, squared_distances


def complexity(X: Array, rare: Array) -> dict[str, float]:
    distances = np.sqrt(squared_distances(padded(X)))
    np.fill_diagonal(distances, np.inf)
    same = rare[:, None] == rare
    own, foreign = (np.sort(np.where(side, distances, np.inf), axis=1)[:, :K] for side in (same, ~same))
    foreign_share = ((foreign <= own[:, ::-1] * TIE) & np.isfinite(foreign)).mean(axis=1)
    edges = _spanning_tree(distances)
    crossing = edges[~same[edges[:, 0], edges[:, 1]]]
    centres = _covering_centres(distances, same)
    found = {"F2": _overlap_volume(X, rare)}
    for suffix, rows in (("", np.ones(len(X), dtype=bool)), ("_majority", ~rare), ("_minority", rare)):
        near = own[rows, 0].sum()
        far = foreign[rows, 0].sum()
        found |= {
            f"N1{suffix}": np.isin(np.flatnonzero(rows), crossing).mean() if suffix else len(crossing) / len(X),
            f"N2{suffix}": near / (near + far) if near + far else 0.5,
            f"N3{suffix}": np.mean(foreign[rows, 0] <= own[rows, 0] * TIE),
            f"CM{suffix}": np.mean(foreign_share[rows] if suffix else foreign_share > 0.5),
            f"T1{suffix}": centres[rows].mean(),
        }
    return {name: float(value) for name, value in found.items()}


def _overlap_volume(X: Array, rare: Array) -> float:
    shared = np.minimum(X[rare].max(axis=0), X[~rare].max(axis=0)) - np.maximum(
        X[rare].min(axis=0), X[~rare].min(axis=0)
    )
    varies = np.ptp(X, axis=0) > 0
    return float(np.prod(np.maximum(shared[varies], 0) / np.ptp(X, axis=0)[varies]))


def _spanning_tree(distances: Array) -> Array:
    """Prim's algorithm."""
    count = len(distances)
    edges = np.empty((count - 1, 2), np.int64)
    reach = np.full(count, np.inf)
    via = np.zeros(count, np.int64)
    outside = np.ones(count, dtype=bool)
    latest = 0
    for edge in edges:
        outside[latest] = False
        reach[latest] = np.inf
        closer = outside & (distances[latest] < reach)
        reach[closer] = distances[latest, closer]
        via[closer] = latest
        latest = int(reach.argmin())
        edge[:] = via[latest], latest
    return edges


def _covering_centres(distances: Array, same: Array) -> Array:
    """Spheres grow until they touch one of the other class. Largest first, each absorbs the rows inside it."""
    across = np.where(same, np.inf, distances)
    enemy = across.argmin(axis=1)
    gap = across.min(axis=1)
    radius = gap / 2
    for row in np.argsort(gap, kind="stable"):
        if gap[enemy[row]] < gap[row]:
            radius[row] = gap[row] - radius[enemy[row]]
    centres, covered = np.zeros((2, len(gap)), dtype=bool)
    for row in np.argsort(-radius, kind="stable"):
        if not covered[row]:
            centres[row] = True
            covered |= same[row] & (distances[row] < radius[row])
    return centres
