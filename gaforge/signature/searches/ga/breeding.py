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
from gaforge.signature.genome.population import BIN, POW2, Models

_ATTEMPTS = 30
_QUANTILES = 512
_STEEP_QUANTILES = 8
_EXPONENTIAL = -np.log(np.arange(_QUANTILES + 2).clip(1, _QUANTILES) / _QUANTILES)
_STEP = np.uint64(0x9E3779B97F4A7C15)


class Rules(NamedTuple):
    pool_size: int
    k_min: int
    k_max: int
    mutated_children: float
    touched_features: float
    non_null_chance: float


def breed(parents: Models, leading: Array, seeds: Array, rules: Rules, children: Models) -> None:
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
def _cross(first: Array, k_first: int, second: Array, k_second: int, stream: Array, out: Array) -> int:
    """For each feature of either parent a coin picks the parent to copy, absence included."""
    one, state = np.uint64(1), stream[0]
    i, j, k = np.uint64(0), np.uint64(0), np.uint64(0)
    end_first, end_second = np.uint64(k_first), np.uint64(k_second)
    while (i < end_first) | (j < end_second):
        a = first[i] if i < end_first else PAD
        b = second[j] if j < end_second else PAD
        in_first = np.uint64(feature_of(a) <= feature_of(b))
        in_second = np.uint64(feature_of(b) <= feature_of(a))
        state += _STEP
        coin = _bits(state) & one
        out[k] = b + np.int64(coin) * (a - b)
        k += (coin & in_first) | ((one - coin) & in_second)
        i, j = i + in_first, j + in_second
    stream[0] = state
    return int(np.int64(k))


@helper
def _new_sign(language: int, stream: Array) -> int:
    return 1 if language == BIN else 2 * (_uniform(stream) < 0.5) - 1


@helper
def _touch_present(genes: Array, k: int, language: int, rules: Rules, stream: Array) -> int:
    """A touched feature leaves, returns as ±1 or, in pow2, doubles or halves."""
    chance = rules.non_null_chance
    gap = -1 / math.log1p(-min(rules.touched_features, 1 - 1e-12))
    place = int(min(_exponential(stream) * gap, k))
    while place < k:
        gene, fate = genes[place], _uniform(stream)
        coefficient = coefficient_of(gene)
        if fate < chance:
            genes[place] = with_coefficient(gene, _new_sign(language, stream))
        elif language == POW2 and fate < 2 * chance:
            genes[place] = with_coefficient(gene, coefficient * (2 if abs(coefficient) < LARGEST_COEFFICIENT else 1))
        elif language == POW2 and fate < 3 * chance:
            genes[place] = with_coefficient(gene, coefficient // (2 if abs(coefficient) > 1 else 1))
        else:
            genes[place] = with_coefficient(gene, STRUCK_OUT)
        place += 1 + int(min(_exponential(stream) * gap, k))
    left = 0
    for place in range(k):
        left += coefficient_of(genes[place]) == STRUCK_OUT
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
    count, point = 0, _exponential(stream) * spacing
    while point < rules.pool_size and count < room:
        points[count] = point
        count += 1
        point += _exponential(stream) * spacing
    if point < rules.pool_size:
        for place in range(count):
            points[place] *= rules.pool_size / point
    return count


@kernel
def _breed(parents: tuple[Array, ...], children: tuple[Array, ...], leading: Array, seeds: Array, rules: Rules) -> None:
    genes, sizes = parents
    child_genes, child_sizes, languages = children
    count, width = genes.shape
    crossed, merged = np.empty(2 * width + 1, np.int64), np.empty(3 * width + 1, np.int64)
    points, stream = np.empty(width), np.empty(1, np.uint64)
    for child in range(len(seeds)):
        stream[0] = seeds[child]
        first, language, k, born = leading[child], languages[child], 0, False
        for _ in range(_ATTEMPTS):
            second = (first + 1 + int(_uniform(stream) * (count - 1))) % count
            inherited = _cross(genes[first], sizes[first], genes[second], sizes[second], stream, crossed)
            if language != POW2:
                for place in range(inherited):
                    negative = is_subtracted(crossed[place]) & (language != BIN)
                    crossed[place] = with_coefficient(crossed[place], 1 - 2 * negative)
            arrivals = 0
            if rules.touched_features > 0 and _uniform(stream) < rules.mutated_children:
                staying = _touch_present(crossed, inherited, language, rules, stream)
                arrivals = _draw_arrivals(rules.k_max - staying, rules, stream, points)

            crossed[inherited] = PAD
            k, place, previous = 0, 0, -1
            for arrival in range(arrivals + 1):
                feature = min(int(points[arrival]), rules.pool_size - 1) if arrival < arrivals else feature_of(PAD)
                while feature_of(crossed[place]) < feature:
                    merged[k] = crossed[place]
                    k += coefficient_of(crossed[place]) != STRUCK_OUT
                    place += 1
                if feature != previous and feature != feature_of(crossed[place]):
                    merged[k] = gene_of(feature, _new_sign(language, stream))
                    k += 1
                previous = feature

            negatives = 0
            for place in range(k):
                negatives += is_subtracted(merged[place])
            born = rules.k_min <= k <= rules.k_max and (language == BIN or language == POW2 or 0 < negatives < k)
            if born:
                break
        if not born:
            k = sizes[first]
            for place in range(k):
                merged[place] = genes[first, place]
        for place in range(width):
            child_genes[child, place] = merged[place] if place < k else PAD
        child_sizes[child] = k
