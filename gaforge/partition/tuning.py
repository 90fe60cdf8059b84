"""Choosing distance, size and regularisation on rows held out inside the fit.

Refined centroids fit their training rows so well that training fitness alone always asks for too many of them.
"""

import itertools
import math

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.partition.cells import DISTANCES, EUCLIDEAN, MANHATTAN, Rows
from gaforge.partition.fitness import cell_probabilities, quality
from gaforge.partition.refinement import Recipe
from gaforge.partition.search import Workshop
from gaforge.stats.design import Design

_ANCHORS = (0.005, 0.1)
_WEIGHT_DECAY = 3.0
_FOLDS = 5
_ENOUGH_HELD_OUT = 2500
_MOST_ROWS = 20_000
_ROWS_PER_CENTROID = 0.25
"""A further centroid must win this many held-out rows."""


def tune(
    X: Array, y: Array, row_weights: Array, design: Design, class_weights: Array, settings: Partition, context: Context
) -> tuple[Recipe, int]:
    """The recipe, and the most centroids that the search may use."""
    distances = (MANHATTAN, EUCLIDEAN) if settings.distance == "auto" else (DISTANCES.index(settings.distance),)
    decay = _WEIGHT_DECAY / len(y) if settings.feature_weights else math.inf
    recipes = [Recipe(distance, anchor, decay) for distance in distances for anchor in _ANCHORS]
    if not settings.refine or len(y) < 2 * settings.min_centroids * settings.min_cell_rows + _FOLDS:
        return recipes[0], settings.max_centroids
    rows = np.sort(context.rng("tuning rows").permutation(len(y))[:_MOST_ROWS])
    X, y = X[rows], y[rows]
    row_weights = row_weights[rows]
    design = design.take(rows)
    sizes = _sizes(
        len(np.unique(y)), len(y) * (_FOLDS - 1) // _FOLDS - 1 if design.times is None else len(y) // 2 - 1, settings
    )

    def try_fold(trial: int) -> Array:
        rng = context.rng("tuning", trial)
        splits = design.inner_folds(y, _FOLDS, context.rng("tuning folds", trial // _FOLDS)).splits()
        training, held = splits[trial % _FOLDS % len(splits)]
        found = np.zeros((len(recipes), len(sizes)))
        if len(training) // settings.min_cell_rows < sizes.max():
            return found
        workshop, unseen = (
            Workshop(
                X[training], y[training], class_weights, settings, rng, design.take(training), row_weights[training]
            ),
            Rows(X[held], row_weights[held]),
        )
        starts, prior = workshop.breeder.generate(sizes, ["class_kmeans"] * len(sizes), rng), workshop.fitness.prior
        for scores, recipe in zip(
            found, itertools.takewhile(lambda _: not context.stop.is_set(), recipes), strict=False
        ):
            refined = workshop.refined(starts, recipe, rng)
            shares = cell_probabilities(
                workshop.fitness.counts(refined, recipe.distance).sum(axis=2) * class_weights, prior, 1.0
            )
            counts = unseen.counts(refined, recipe.distance, y[held], len(prior)) * class_weights
            scores[:] = sum(quality(counts, shares, prior, name) for name in ("accuracy", settings.fitness)) / 2
        return found

    trials = int(np.clip(math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(y)), 2, 2 * _FOLDS))
    scores = np.mean(map_threads(try_fold, range(trials), context.threads), axis=0) - _ROWS_PER_CENTROID * sizes / len(
        y
    )
    recipe, size = np.unravel_index(scores.argmax(), scores.shape)
    return recipes[recipe], settings.max_centroids if size == len(sizes) - 1 else int(sizes[size])


def _sizes(n_classes: int, n_rows: int, settings: Partition) -> Array:
    """One centroid a class, then doubling. A penalty that the user set decides the size instead."""
    most = max(settings.min_centroids, min(settings.max_centroids, n_rows // settings.min_cell_rows))
    ladder = [n_classes * 2**step for step in range(8) if n_classes * 2**step <= 0.7 * most]
    return np.unique(
        np.clip([*(ladder if settings.centroid_penalty is None else ()), most], settings.min_centroids, most)
    )
