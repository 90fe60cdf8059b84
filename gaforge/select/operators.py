"""Operators on batches of feature masks."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.evolution.selection import highest, lead_weights, roulette, tournament
from gaforge.stats.ranks import midranks

_LARGEST_START = 100


@dataclass(frozen=True)
class Bounds:
    least: int
    most: int
    kept: Array
    """A mask of the features that must stay."""

    def random_masks(self, count: int, rng: Generator) -> Array:
        sizes = rng.integers(self.least, max(self.least, min(self.most, _LARGEST_START)) + 1, count)
        return self._resized(np.zeros((count, len(self.kept)), dtype=bool), sizes, rng)

    def allow(self, masks: Array) -> Array:
        sizes = masks.sum(axis=1)
        return (sizes >= self.least) & (sizes <= self.most) & masks[:, self.kept].all(axis=1)

    def repair(self, masks: Array, rng: Generator) -> Array:
        masks = masks | self.kept
        wrong = ~self.allow(masks)
        masks[wrong] = self._resized(masks[wrong], np.clip(masks[wrong].sum(axis=1), self.least, self.most), rng)
        return masks

    def _resized(self, masks: Array, sizes: Array, rng: Generator) -> Array:
        return highest(rng.random(masks.shape) + masks + 2 * self.kept, sizes)


def choose_parents(fit: Array, pairs: int, settings: Select, rng: Generator) -> tuple[Array, Array]:
    if settings.selection_method == "tournament":
        first, second = tournament(fit, 2 * pairs, settings.tournament_size, rng).reshape(2, pairs)
        return first, second
    weights = midranks(fit) if settings.rank_based else lead_weights(fit)
    second_weights = np.ones(len(fit)) if settings.selection_method == "hybrid" else weights
    return roulette(weights, pairs, rng), roulette(second_weights, pairs, rng)


def cross(first: Array, second: Array, settings: Select, rng: Generator) -> Array:
    """Two complementary children for each pair."""
    pairs, width = first.shape
    if settings.crossover_method == "uniform":
        from_second = rng.random(first.shape) >= settings.inheritance_prob
    else:
        if settings.crossover_method == "correlated":
            switches = rng.random(first.shape) < settings.switch_prob
        else:
            cuts = min(1 if settings.crossover_method == "single" else 2, width - 1)
            switches = highest(rng.random(first.shape) - (np.arange(width) == 0), np.full(pairs, cuts))
        from_second = np.logical_xor.accumulate(switches, axis=1)
    return np.vstack([np.where(from_second, second, first), np.where(from_second, first, second)])


def mutate(masks: Array, kept: Array, settings: Select, rng: Generator) -> Array:
    if settings.mutation_method == "flip":
        return masks ^ (rng.random(masks.shape) < settings.mutation_rate)
    leaving = masks & ~kept
    entering = ~masks
    swaps = rng.binomial(masks.shape[1], settings.mutation_rate, len(masks))
    swaps = np.minimum(swaps, np.minimum(leaving.sum(axis=1), entering.sum(axis=1)))
    priority = rng.random(masks.shape)
    return masks ^ highest(priority + leaving, swaps) ^ highest(priority + entering, swaps)
