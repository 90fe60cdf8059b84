"""Choosing parents and survivors. Each function returns positions in a population."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array


def elite(fit: Array, count: int) -> Array:
    return np.argsort(-fit, kind="stable")[:count]


def by_niche(niches: Array, elite_count: int, best_count: int, random_count: int, rng: Generator) -> Array:
    """From a population ranked best first: its elite and, of the rest, each niche's best and some at random."""
    chosen = np.arange(len(niches)) < elite_count
    rest = niches[elite_count:]
    for niche in np.flatnonzero(np.bincount(rest)):
        members = np.flatnonzero(rest == niche) + elite_count
        chosen[members[:best_count]] = True
        chosen[rng.permutation(members)[:random_count]] = True
    return np.flatnonzero(chosen)
