"""The objective: how much the two concatenated classes overlap, for a choice of Set_N."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.parallel import map_slices
from gaforge.resc.neighbours import TIE, K, foreign_neighbours, nearest, nearest_among, nearest_within, padded, within

_ROUNDING = 1e-9
_ROWS_PER_JOB = 1024


def balanced_size(n_minority: int, n_majority: int) -> int:
    """|P|² / |N| rounded, at least 1 and at most the search space."""
    return int(np.clip((2 * n_minority**2 + n_majority) // (2 * n_majority), 1, space_size(n_majority)))


def space_size(n_majority: int) -> int:
    return max(1, n_majority // 2)


@dataclass
class _FirstHalves:
    """One class's rows as the first half of a pair, the most exposed to the other class first."""

    own: Array
    foreign: Array
    safety: Array

    @classmethod
    def of(cls, own: Array, foreign: Array) -> "_FirstHalves":
        safety = foreign[0] - own[K] * TIE**2
        order = np.argsort(safety)
        return cls(own.take(order, axis=1), foreign.take(order, axis=1), safety[order])

    def foreign_count(self, own_b: Array, foreign_b: Array) -> int:
        return foreign_neighbours(self.own, self.foreign, self.safety, own_b, foreign_b)


@dataclass
class _Exposure:
    """The few rows that can bring a foreign neighbour into any pair, whatever Set_N is."""

    minority: _FirstHalves
    rows: Array
    """The minority's that matter as second halves."""
    own_lists: Array
    """Of those rows."""
    intrudes: Array
    """For each majority row, as bits: those of them to which it lies near enough."""
    is_exposed: Array
    """A mask of the majority rows that matter as second halves."""


class Overlap:
    """P is the minority's rows and N the majority's. The blocks are P x P and N x Set_N."""

    def __init__(self, minority: Array, majority: Array, threads: int = 1) -> None:
        self.P = padded(minority)
        self.N = padded(majority)
        self.n_to_p = _nearest_on_threads(self.N, self.P, threads)
        n_to_n = nearest_among(self.N) if threads <= 2 else _nearest_on_threads(self.N, self.N, threads)
        self.majority = _FirstHalves.of(n_to_n, self.n_to_p)
        # The share of majority rows among each majority row's K neighbours in the original space.
        self.purity = 1 - (self.n_to_p[:K] <= n_to_n[:0:-1] * TIE).mean(axis=0)
        self.size = balanced_size(len(minority), len(majority))

    def __call__(self, set_n: Array) -> float:
        exposure = self._exposure
        foreign_lists = nearest_within(exposure.rows, self.N, set_n, exposure.intrudes)
        in_minority = exposure.minority.foreign_count(exposure.own_lists, foreign_lists)
        exposed = set_n[exposure.is_exposed[set_n]]
        in_majority = 0
        if len(exposed):
            own_lists = nearest(self.N[exposed], self.N[set_n])
            in_majority = self.majority.foreign_count(own_lists, self.n_to_p.take(exposed, axis=1))
        return (in_minority / len(self.P) ** 2 + in_majority / (len(self.N) * len(set_n))) / (2 * K)

    @cached_property
    def _exposure(self) -> _Exposure:
        p_to_p = nearest_among(self.P)
        p_to_n = nearest(self.P, self.N)
        minority = _FirstHalves.of(p_to_p, p_to_n)
        # A pair (a, b) has K of its own class within either half's own[K]. That bounds how far from b a row of
        # Set_N may lie and still make a foreign neighbour.
        foreign = p_to_n[0]
        own = p_to_p[K] * TIE**2
        radius = np.array([(np.minimum(own, own_b) - foreign).max() for own_b in own]) + _ROUNDING * own
        matters = p_to_n[0] <= radius
        return _Exposure(
            minority=minority,
            rows=self.P[matters],
            own_lists=np.ascontiguousarray(p_to_p[:, matters]),
            intrudes=within(self.N, self.P[matters], radius[matters]),
            is_exposed=self.n_to_p[0] <= -self.majority.safety[0],
        )

    def search_space(self, rng: Generator) -> Array:
        """The purest half of the majority."""
        shuffled = rng.permutation(len(self.N))
        return shuffled[np.argsort(-self.purity[shuffled], kind="stable")[: space_size(len(self.N))]]


def _nearest_on_threads(queries: Array, points: Array, threads: int) -> Array:
    return np.hstack(map_slices(lambda part: nearest(queries[part], points), len(queries), _ROWS_PER_JOB, threads))


def weighted_set(weights: Array, size: int, rng: Generator) -> Array:
    """Without replacement. Rows of weight 0 are taken only when the others run out."""
    return np.argsort(rng.exponential(size=len(weights)) / np.maximum(weights, 1e-30))[:size]
