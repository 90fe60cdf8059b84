"""The languages and data types in which a search can build models, and random models in them."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import SizeLimits
from gaforge.errors import InputError, NoModel
from gaforge.jit import helper, kernel
from gaforge.parallel import map_slices
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import BIN, LANGUAGES, MAX_GENES, POW2, RATIO, TER, Population, pack
from gaforge.signature.scoring.scorer import Scorer

log = logging.getLogger(__name__)

_REDRAWS = 50


@dataclass(frozen=True)
class Niches:
    languages: list[int]
    n_data_types: int
    k_min: int
    k_max: int

    @classmethod
    def viable(cls, scorer: Scorer, k_min: int, k_max: int, keys: str, drawable: Array | None = None) -> "Niches":
        """`keys` names the size limits in messages. `drawable` masks the features that a model may start with."""
        direction = scorer.pool.chosen.direction
        k_min = max(k_min, 1)
        k_max = min(k_max or len(direction), len(direction))
        direction = direction if drawable is None else direction[drawable]
        plus = int((direction > 0).sum())
        minus = int((direction < 0).sum())
        obstacles = {
            name: obstacle
            for name in scorer.settings.languages
            if (obstacle := _obstacle(LANGUAGES.index(name), plus, minus, k_min, k_max))
        }
        languages = [LANGUAGES.index(name) for name in scorer.settings.languages if name not in obstacles]
        reasons = "; ".join(f"{name} {obstacle}" for name, obstacle in obstacles.items())
        if not languages:
            raise NoModel(f"No viable model: {reasons}. Change general.language, {keys} or the preselection.")
        if obstacles:
            log.warning(f"Left out of the search: {reasons}.")
        return cls(languages, len(scorer.pool.data_types), k_min, k_max)

    @classmethod
    def for_random_start(cls, scorer: Scorer, limits: SizeLimits, section: str) -> "Niches":
        keys = f"{section}.k_min, {section}.k_max"
        return cls.viable(scorer, limits.k_min, limits.k_max, keys, scorer.pool.prior_weight > 0)

    def __len__(self) -> int:
        return len(self.languages) * self.n_data_types

    def spread(self, each: int) -> tuple[Array, Array]:
        """The language and data type of `each` models per niche."""
        language, data_type = np.divmod(np.arange(len(self)).repeat(each), self.n_data_types)
        return np.array(self.languages, np.int8)[language], data_type.astype(np.int8)

    def refuse_oversize(self, count: int, keys: str) -> None:
        if count * self.k_max > MAX_GENES:
            raise InputError(
                f"{count:,} models of up to {self.k_max:,} features are past the limit of {MAX_GENES:,} "
                f"coefficients. Lower {keys}."
            )


def _obstacle(language: int, plus: int, minus: int, k_min: int, k_max: int) -> str:
    if language == BIN and plus < k_min:
        return f"needs {k_min} or more features that are higher in the positive class, and there are {plus}"
    if plus + minus < k_min:
        return f"needs {k_min} or more features, and there are {plus + minus}"
    if language in (TER, RATIO) and not (plus and minus):
        return "needs features of both directions, and all lean to one class"
    return "needs at least 2 features in a model" if language in (TER, RATIO) and k_max < 2 else ""


def random_features(scorer: Scorer, niches: Niches, language: Array, weights: Array, rng: Generator) -> Array:
    """For each model a uniform number of features, drawn by weight without replacement; −1 fills the row."""
    drawn = np.empty((len(language), niches.k_max), np.int32)
    for binary in (False, True):
        rows = np.flatnonzero((language == BIN) == binary)
        usable = weights * (scorer.pool.chosen.direction > 0) if binary else weights
        if len(rows):
            least = np.maximum(niches.k_min, 1 + np.isin(language[rows], (TER, RATIO)))
            sizes = rng.integers(least, min(niches.k_max, int(np.count_nonzero(usable))) + 1)
            drawn[rows] = draw_distinct(usable, sizes, rng.random((len(rows), niches.k_max)), scorer.threads)
    return drawn


def random_models(scorer: Scorer, niches: Niches, each: int, rng: Generator) -> Population:
    """Signs follow the features' directions, and pow2 starts at ±4."""
    language, data_type = niches.spread(each)
    direction = scorer.pool.chosen.direction
    genes = np.array([[*pack(np.arange(len(direction)), direction * size), PAD] for size in (1, 4)], np.int32)
    found = []
    for _ in range(_REDRAWS):
        features = random_features(scorer, niches, language, scorer.pool.prior_weight, rng)
        models = Population.of(genes[(language == POW2).astype(np.int32)[:, None], features], language, data_type)
        viable = models.viable()
        found.append(models.take(viable))
        language = language[~viable]
        data_type = data_type[~viable]
        if not len(language):
            break
    if not any(found):
        raise NoModel(
            "No viable model was drawn: nearly all features lean to one class. Add bin or pow2 to general.language."
        )
    return Population.join(found)


def draw_distinct(weights: Array, sizes: Array, uniforms: Array, threads: int = 1) -> Array:
    size = max(256, -(-len(sizes) // threads))
    return np.vstack(map_slices(lambda part: _draw(weights, sizes[part], uniforms[part]), len(sizes), size, threads))


@helper
def _set_leaf(tree: Array, node: int, weight: float) -> None:
    # Sums are rebuilt, not adjusted: weights that span many orders of magnitude would leave residues.
    tree[node] = weight
    while node > 1:
        weight += tree[node ^ 1]
        node >>= 1
        tree[node] = weight


@kernel
def _draw(weights: Array, sizes: Array, uniforms: Array) -> Array:
    leaves = 1
    while leaves < len(weights):
        leaves *= 2
    tree = np.zeros(2 * leaves)
    for feature in range(len(weights)):
        _set_leaf(tree, leaves + feature, weights[feature])
    drawn = np.full(uniforms.shape, -1, np.int32)
    for row in range(len(sizes)):
        for place in range(sizes[row]):
            node = 1
            point = uniforms[row, place] * tree[1]
            while node < leaves:
                left = tree[2 * node]
                right = (point >= left) & (tree[2 * node + 1] > 0)
                point -= left * right
                node = 2 * node + right
            drawn[row, place] = node - leaves
            _set_leaf(tree, node, 0.0)
        for place in range(sizes[row]):
            _set_leaf(tree, leaves + drawn[row, place], weights[drawn[row, place]])
    return drawn
