"""Improving one partition by gradient descent.

At first a centroid holds a mixture of a text column's levels. Then each takes its strongest level, the columns of
negligible weight are dropped, and the rest is fitted to that.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.partition.cells import EUCLIDEAN
from gaforge.partition.descent import LEVEL_SHARPNESS, Layout, Recipe, descend
from gaforge.partition.problem import Problem
from gaforge.stats.adam import Adam

BATCH = 128
_MIXED_STEPS = 200
_FIXED_STEPS = 100
_ADAM = Adam(rate=0.06, square_renewal=0.02, least_divisor=1e-6)
_FIXED_RATE = 0.03
_CERTAIN = 20.0
"""The parameter of a level that is a mixture's only one."""
_NEGLIGIBLE = 0.04
"""Log odds for a standard deviation, or for a level."""
_LEAST_START = 0.25
"""The root of a stretch starts at least here, so that a dropped column can come back."""
_WEIGHT_DIGITS = 3


class Refined(NamedTuple):
    centroids: Array
    weights: Array
    sharpness: float


class Refiner:
    def __init__(self, problem: Problem, most_columns: int) -> None:
        self.most_columns = most_columns or None
        self.space = space = problem.space
        self.X = ((problem.X - space.centres) / space.spreads).astype(np.float32)
        self.y = problem.y
        self.cumulative = np.cumsum(problem.weights)
        ends = (np.array([values[[0, -1]] for values in space.values]).T - space.centres) / space.spreads
        starts = np.append(0, np.cumsum(np.maximum(space.n_levels, 1)))
        self.layout = Layout(starts, space.is_text, ends[0].copy(), ends[1].copy())

    def refined(self, start: Refined, labels: Array, recipe: Recipe, rng: Generator) -> Refined:
        space = self.space
        power = 2 if recipe.distance == EUCLIDEAN else 1
        per_deviation = space.spreads / space.scales
        learns_weights = math.isfinite(recipe.sparsity)
        stretches = (start.weights * per_deviation) ** power
        roots = np.sqrt(stretches / stretches.max())
        if learns_weights:
            roots = np.maximum(roots, _LEAST_START)
        parameters = np.concatenate([self._places(start.centroids, 1 / LEVEL_SHARPNESS).ravel(), roots, [0.0]])
        places = parameters[: -len(roots) - 1].reshape(len(labels), -1)
        roots = parameters[-len(roots) - 1 : -1]

        columns = np.flatnonzero(space.varies) if space.varies.any() else np.arange(len(roots))
        descend(
            self.X, self.y, self._batches(_MIXED_STEPS, rng), labels, columns, self.layout, recipe, _ADAM, parameters
        )
        places[:] = self._places(self._centroids(places), _CERTAIN)
        if learns_weights:
            stretches = roots[columns] ** 2 * math.exp(parameters[-1])
            heaviest = np.argsort(-stretches, kind="stable")[: self.most_columns]
            columns = np.sort(columns[heaviest[stretches[heaviest] >= min(_NEGLIGIBLE, stretches.max())]])
        adam = _ADAM._replace(rate=_FIXED_RATE)
        descend(
            self.X, self.y, self._batches(_FIXED_STEPS, rng), labels, columns, self.layout, recipe, adam, parameters
        )

        weights = np.zeros(len(roots))
        weights[columns] = (roots[columns] ** 2 * math.exp(parameters[-1])) ** (1 / power) / per_deviation[columns]
        largest = weights.max()
        return Refined(self._centroids(places), _rounded(weights / largest), largest**power)

    def _batches(self, steps: int, rng: Generator) -> Array:
        """Steps x rows, drawn by weight at even intervals, which covers them better than chance."""
        count = steps * BATCH
        marks = (np.arange(count) + rng.random()) * (self.cumulative[-1] / count)
        return rng.permutation(np.searchsorted(self.cumulative[:-1], marks)).reshape(steps, BATCH)

    def _places(self, centroids: Array, lead: float) -> Array:
        """Centroids x places. In a text column the centroid's own level gets `lead`, and the others 0."""
        firsts = self.layout.starts[:-1]
        is_text = self.layout.is_text
        places = np.zeros((len(centroids), self.layout.starts[-1]))
        places[:, firsts[~is_text]] = ((centroids - self.space.centres) / self.space.spreads)[:, ~is_text]
        np.put_along_axis(places, firsts[is_text] + centroids[:, is_text].astype(np.int64), lead, axis=1)
        return places

    def _centroids(self, places: Array) -> Array:
        starts = self.layout.starts
        centroids = places[:, starts[:-1]] * self.space.spreads + self.space.centres
        for column in np.flatnonzero(self.layout.is_text):
            centroids[:, column] = places[:, starts[column] : starts[column + 1]].argmax(axis=1)
        return centroids


def _rounded(weights: Array) -> Array:
    """The search judges the short numbers that are printed."""
    return np.array([float(f"{weight:.{_WEIGHT_DIGITS}g}") for weight in weights.tolist()])
