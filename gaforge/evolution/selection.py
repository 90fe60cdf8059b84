"""Choosing parents, survivors and genes."""

import itertools

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array


def elite(fit: Array, count: int) -> Array:
    return np.argsort(-fit, kind="stable")[:count]


def highest(priority: Array, counts: Array | int) -> Array:
    """A mask of each row's so many highest entries."""
    return np.argsort(np.argsort(-priority, axis=1, kind="stable"), axis=1) < np.reshape(counts, (-1, 1))


def by_niche(niches: Array, elite_count: int, best_count: int, random_count: int, rng: Generator) -> Array:
    """From a population ranked best first: its elite and, of the rest, each niche's best and some at random."""
    chosen = np.arange(len(niches)) < elite_count
    rest = niches[elite_count:]
    members = np.argsort(rest, kind="stable") + elite_count
    ends = np.bincount(rest).cumsum().tolist()
    for start, end in itertools.pairwise([0, *ends]):
        chosen[members[start:end][:best_count]] = True
        chosen[members[start + rng.choice(end - start, min(random_count, end - start), False, shuffle=False)]] = True
    return np.flatnonzero(chosen)


def tournament(fit: Array, count: int, size: int, rng: Generator) -> Array:
    """Each is the fittest of `size` drawn at random."""
    entrants = rng.integers(len(fit), size=(count, size))
    return entrants[np.arange(count), fit[entrants].argmax(axis=1)]


def roulette(weights: Array, count: int, rng: Generator) -> Array:
    """In proportion to the weights; uniformly if all are zero."""
    total = weights.sum()
    return rng.choice(len(weights), count, p=weights / total if total > 0 else None)


def lead_weights(fit: Array) -> Array:
    """The lead over the worst, which serves fits of either sign."""
    finite = np.isfinite(fit)
    return np.where(finite, fit - fit.min(where=finite, initial=np.inf), 0.0) if finite.any() else np.zeros(len(fit))
