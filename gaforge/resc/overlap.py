"""The objective: how much the two concatenated classes overlap, for a choice of Set_N."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.parallel import map_slices
from gaforge.resc.neighbours import TIE, K, foreign_neighbours, nearest, padded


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

    def foreign_share(self, own_b: Array, foreign_b: Array) -> float:
        # K pairs of the own class lie within own[K] of (a, b), so most pairs are settled by this one comparison.
        reach = np.searchsorted(self.safety, -foreign_b[0], side="right")
        return foreign_neighbours(self.own, self.foreign, reach, own_b, foreign_b) / (K * len(self.safety) * len(reach))


class Overlap:
    """P is the minority's rows and N the majority's. The blocks are P x P and N x Set_N."""

    def __init__(self, minority: Array, majority: Array, threads: int = 1) -> None:
        self.P, self.N = padded(minority), padded(majority)

        def lists(queries: Array, points: Array) -> Array:
            return np.hstack(map_slices(lambda part: nearest(queries[part], points), len(queries), 1024, threads))

        self.p_to_p, self.n_to_p, n_to_n = lists(self.P, self.P), lists(self.N, self.P), lists(self.N, self.N)
        self.minority = _FirstHalves.of(self.p_to_p, lists(self.P, self.N))
        self.majority = _FirstHalves.of(n_to_n, self.n_to_p)
        # The share of majority rows among each majority row's K neighbours in the original space.
        self.purity = 1 - (self.n_to_p[:K] <= n_to_n[:0:-1] * TIE).mean(axis=0)
        self.size = balanced_size(len(minority), len(majority))

    def __call__(self, set_n: Array) -> float:
        chosen = self.N[set_n]
        in_minority = self.minority.foreign_share(self.p_to_p, nearest(self.P, chosen))
        return (in_minority + self.majority.foreign_share(nearest(chosen, chosen), self.n_to_p.take(set_n, axis=1))) / 2

    def search_space(self, rng: Generator) -> Array:
        """The purest half of the majority."""
        shuffled = rng.permutation(len(self.N))
        return shuffled[np.argsort(-self.purity[shuffled], kind="stable")[: space_size(len(self.N))]]


def weighted_set(weights: Array, size: int, rng: Generator) -> Array:
    """Without replacement. Rows of weight 0 are taken only when the others run out."""
    return np.argsort(rng.exponential(size=len(weights)) / np.maximum(weights, 1e-30))[:size]
