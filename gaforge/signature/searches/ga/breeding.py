"""Crossover and mutation of signatures.

Each child draws from its own stream, a hash of a counter, so the split over threads cannot change it.
"""

import math
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import helper, kernel
from gaforge.signature.genome.genes import (
    LARGEST_COEFFICIENT,
    PAD,
    STRUCK_OUT,
    coefficient_of,
    feature_of,
    gene_of,
    is_subtracted,
    with_coefficient,
)
from gaforge.signature.genome.population import BIN, POW2, Population

_ATTEMPTS = 30
_ABOVE_ALL_COEFFICIENTS = 127
_QUANTILES = 512
_STEEP_QUANTILES = 8
_EXPONENTIAL = -np.log(np.arange(_QUANTILES + 2).clip(1, _QUANTILES) / _QUANTILES)
_COIN_MIXERS = (np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35))
_STEP = np.uint64(0x9E3779B97F4A7C15)


class Rules(NamedTuple):
    pool_size: int
    k_min: int
    k_max: int
    mutated_children: float
    touched_features: float
    non_null_chance: float


def breed(parents: Population, leading: Array, seeds: Array, rules: Rules, children: Population) -> None:
    """Fill `children`. Each takes its niche from its `leading` parent, whose copy it is if it stays stillborn."""
    children.language[:], children.data_type[:] = parents.language[leading], parents.data_type[leading]
    _breed((parents.genes, parents.k), (children.genes, children.k, children.language), leading, seeds, rules)


@helper
def _bits(state: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@helper
def _uniform(stream: Array) -> float:
    stream[0] += _STEP
    return (np.int64(_bits(stream[0]) >> np.uint64(11)) + 0.5) * 2.0**-53


@helper
def _exponential(stream: Array) -> float:
    """From a table of its quantiles, which is several times quicker than a logarithm."""
    place = _uniform(stream) * _QUANTILES
    step = np.int64(place)
    if step < _STEEP_QUANTILES:
        return -math.log(place / _QUANTILES)
    lower = _EXPONENTIAL[np.uint64(step)]
    return lower + (place - step) * (_EXPONENTIAL[np.uint64(step + 1)] - lower)


@helper
def _coin(feature: int, salt: np.uint32) -> int:
    """0 or 1, by a hash. Unlike draws from a stream, such coins do not wait for one another."""
    mixed = np.uint32(np.uint32(np.uint32(feature) ^ salt) * _COIN_MIXERS[0])
    mixed = np.uint32(np.uint32(mixed ^ (mixed >> np.uint32(15))) * _COIN_MIXERS[1])
    return int(mixed >> np.uint32(31))


@helper
def _cross(parents: tuple[Array, Array], first: int, second: int, stream: Array, halves: Array, out: Array) -> int:
    """For each feature of either parent a coin picks the parent to copy, absence included.

    The coin is a hash of the feature, so each parent's genes are sifted by themselves and then merged.
    """
    stream[0] += _STEP
    one = np.uint64(1)
    salt = np.uint32(_bits(stream[0]))
    from_first = _sift(parents, first, salt, 0, halves)
    from_second = _sift(parents, second, salt, 1, halves)
    count = from_first + from_second
    # From both ends at once, since each step of a merge waits for the one before.
    i = one
    j = one
    back_i = from_first
    back_j = from_second
    for place in range((count + one) >> one):
        a = halves[0, i]
        b = halves[1, j]
        out[place] = min(a, b)
        i = i + np.uint64(a < b)
        j = j + np.uint64(a >= b)
        c = halves[0, back_i]
        d = halves[1, back_j]
        out[count - one - place] = max(c, d)
        back_i = back_i - np.uint64(c > d)
        back_j = back_j - np.uint64(c <= d)
    return int(np.int64(count))


@helper
def _sift(parents: tuple[Array, Array], parent: int, salt: np.uint32, side: int, halves: Array) -> np.uint64:
    """The parent's genes whose coin shows that side go into that row of `halves`, between two sentinels.

    The third row takes the coins, which are thrown in a loop of their own so that it vectorises.
    """
    genes, sizes = parents
    size = np.uint64(sizes[parent])
    for place in range(size):
        halves[2, place] = _coin(feature_of(genes[parent, place]), salt) ^ side
    end = np.uint64(1)
    halves[side, 0] = -1
    for place in range(size):
        halves[side, end] = genes[parent, place]
        end += np.uint64(halves[2, place])
    halves[side, end] = PAD
    return end - np.uint64(1)


@helper
def _touch_present(genes: Array, k: int, language: int, rules: Rules, stream: Array) -> int:
    """A touched feature leaves, returns as ±1 or, in pow2, doubles or halves."""
    chance = rules.non_null_chance
    gap = -1 / math.log1p(-min(rules.touched_features, 1 - 1e-12))
    place = int(min(_exponential(stream) * gap, k))
    left = 0
    while place < k:
        gene = genes[np.uint64(place)]
        fate = _uniform(stream)
        coefficient = coefficient_of(gene)
        # Each fate is worked out and one is picked, which is quicker than branches that cannot be foreseen.
        renewed = 1 if language == BIN else 2 * (fate < chance / 2) - 1
        doubled = coefficient * (1 + (abs(coefficient) < LARGEST_COEFFICIENT))
        halved = coefficient >> (abs(coefficient) > 1)
        stays = fate < chance * (3 if language == POW2 else 1)
        changed = renewed * (fate < chance) + (doubled * (fate < 2 * chance) + halved * (fate >= 2 * chance)) * (
            fate >= chance
        )
        genes[np.uint64(place)] = with_coefficient(gene, changed * stays + STRUCK_OUT * (not stays))
        left += not stays
        place += 1 + int(min(_exponential(stream) * gap, k))
    return k - left


@helper
def _draw_arrivals(room: int, rules: Rules, stream: Array, points: Array) -> int:
    """Ascending positions in the pool, as a Poisson process, so that the cost does not grow with the pool.

    If more would arrive than there is room for, the same points are stretched over the whole pool.
    """
    rate = -math.log1p(-min(rules.touched_features * rules.non_null_chance, 1 - 1e-12))
    if rate == 0 or room <= 0:
        return 0
    spacing = 1 / rate
    count = 0
    point = _exponential(stream) * spacing
    while point < rules.pool_size and count < room:
        points[count] = point
        count += 1
        point += _exponential(stream) * spacing
    if point < rules.pool_size:
        for place in range(count):
            points[place] *= rules.pool_size / point
    return count


@helper
def _admit(present: Array, n_present: int, arriving: Array, n_arriving: int, out: Array) -> int:
    """Merges both without the struck-out genes. A feature that is there, or has just left, does not arrive."""
    present[n_present] = arriving[n_arriving] = PAD
    i = j = k = np.uint64(0)
    previous = -1
    for _ in range(n_present + n_arriving):
        a = present[i]
        b = arriving[j]
        is_present = a <= with_coefficient(b, _ABOVE_ALL_COEFFICIENTS)
        gene = a if is_present else b
        out[k] = gene
        k += np.uint64((feature_of(gene) != previous) & (coefficient_of(gene) != STRUCK_OUT))
        previous = feature_of(gene)
        i = i + np.uint64(is_present)
        j = j + np.uint64(not is_present)
    return int(np.int64(k))


@helper
def _is_viable(genes: Array, k: int, language: int, rules: Rules) -> bool:
    negatives = 0
    for place in range(k if language != BIN and language != POW2 else 0):
        negatives += is_subtracted(genes[place])
    return rules.k_min <= k <= rules.k_max and (language == BIN or language == POW2 or 0 < negatives < k)


@kernel
def _breed(
    parents: tuple[Array, Array], children: tuple[Array, ...], leading: Array, seeds: Array, rules: Rules
) -> None:
    genes, sizes = parents
    child_genes, child_sizes, languages = children
    count, width = genes.shape
    halves = np.empty((3, width + 2), np.int32)
    crossed = np.empty(3 * width + 1, np.int32)
    mutated = np.empty(3 * width + 1, np.int32)
    arriving = np.empty(width + 1, np.int32)
    points = np.empty(width)
    stream = np.empty(1, np.uint64)
    for child in range(len(seeds)):
        stream[0] = seeds[child]
        first = leading[child]
        language = languages[child]
        for _ in range(_ATTEMPTS):
            second = (first + 1 + int(_uniform(stream) * (count - 1))) % count
            k = _cross(parents, first, second, stream, halves, crossed)
            for place in range(0 if language == POW2 else k):
                is_negative = is_subtracted(crossed[place]) & (language != BIN)
                crossed[place] = with_coefficient(crossed[place], 1 - 2 * is_negative)
            if rules.touched_features > 0 and _uniform(stream) < rules.mutated_children:
                staying = _touch_present(crossed, k, language, rules, stream)
                n_arriving = _draw_arrivals(rules.k_max - staying, rules, stream, points)
                salt = np.uint32(_bits(stream[0] ^ _STEP))
                for arrival in range(n_arriving):
                    feature = min(int(points[arrival]), rules.pool_size - 1)
                    arriving[arrival] = gene_of(feature, 1 - 2 * (_coin(feature, salt) & (language != BIN)))
                k = _admit(crossed, k, arriving, n_arriving, mutated)
                crossed, mutated = mutated, crossed
            if _is_viable(crossed, k, language, rules):
                break
        else:
            k = sizes[first]
            for place in range(k):
                crossed[place] = genes[first, place]
        for place in range(k):
            child_genes[child, place] = crossed[place]
        for place in range(np.uint64(k), np.uint64(width)):
            child_genes[child, place] = PAD
        child_sizes[child] = k
