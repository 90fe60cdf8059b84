"""Making, breeding and mutating partitions."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.selection import highest
from gaforge.partition.cells import EUCLIDEAN, Partitions, Rows
from gaforge.partition.problem import Problem

_CLUSTERED_ROWS = 600
_LLOYD_STEPS = 6
_MIXTURE = ("class_kmeans", "kmeans", "class_kmeans", "rows", "class_kmeans", "random")


class Breeder:
    def __init__(self, problem: Problem, settings: Partition) -> None:
        self.problem = problem
        self.space = problem.space
        self.settings = settings
        self.most = problem.most_centroids(settings.min_centroids, settings.max_centroids, settings.min_cell_rows)
        self.class_rows = [np.flatnonzero(problem.y == code) for code in np.unique(problem.y)]

    def generate(self, sizes: Array, methods: list[str], rng: Generator) -> Partitions:
        count = len(sizes)
        width = self.problem.X.shape[1]
        centroids = np.zeros((count, self.most, width))
        for slots, k, method in zip(centroids, sizes.tolist(), methods, strict=True):
            slots[:k] = self._centroids(method, k, rng)
        return Partitions(
            fit=np.zeros(count),
            centroids=self.space.possible(centroids),
            k=sizes,
            weights=np.ones((count, width)),
            sharpness=np.ones(count),
            labels=np.zeros((count, self.most), np.int64),
        )

    def aliens(self, count: int, rng: Generator) -> Partitions:
        mixed = self.settings.generation == "mixed"
        methods = [_MIXTURE[place % len(_MIXTURE)] if mixed else self.settings.generation for place in range(count)]
        fewest = np.clip(len(self.class_rows), self.settings.min_centroids, self.most)
        return self.generate(rng.integers(fewest, self.most + 1, count), methods, rng)

    def _centroids(self, method: str, k: int, rng: Generator) -> Array:
        X = self.problem.X
        if method == "random":
            lowest, greatest = np.array([(values[0], values[-1]) for values in self.space.values]).T
            return rng.uniform(lowest, greatest, (k, len(lowest)))
        if method == "rows":
            return X[rng.choice(len(X), k, replace=False)]
        if method == "kmeans":
            return self._kmeans(np.arange(len(X)), k, rng)
        # One centroid for each class, the largest first; the rest by the square root of the class sizes.
        sizes = np.array([len(rows) for rows in self.class_rows])
        shares = highest(sizes[None], k)[0].astype(int)
        shares += rng.multinomial(k - shares.sum(), np.sqrt(sizes) / np.sqrt(sizes).sum())
        parts = zip(self.class_rows, shares, strict=True)
        return np.vstack([self._kmeans(rows, share, rng) for rows, share in parts if share])

    def _kmeans(self, rows: Array, k: int, rng: Generator) -> Array:
        """A few of Lloyd's steps on a sample of those rows: a starting point, not a converged clustering."""
        X = self.problem.X[rng.choice(rows, min(len(rows), max(k, _CLUSTERED_ROWS)), replace=False)]
        sample = Rows(X, self.space.scales, self.space.is_text)
        centres = X[np.arange(k) % len(X)]
        for _ in range(_LLOYD_STEPS if k > 1 else 1):
            cells = sample.nearest(centres, np.ones(X.shape[1]), EUCLIDEAN).cells
            has_rows = np.bincount(cells, minlength=k) > 0
            centres[has_rows] = self.space.middles(X, cells, k)[has_rows]
        return centres

    def cross(self, mothers: Partitions, fathers: Partitions, rng: Generator) -> Partitions:
        """Each parent's centroids are split in two groups, and the second groups are exchanged."""
        both = np.hstack([mothers.centroids, fathers.centroids])
        used = np.hstack([mothers.used, fathers.used])
        if self.settings.split == "hyperplane":
            offsets = self.space.offsets(both, self._some_rows((len(both), 1), rng))
            in_first_group = (offsets * rng.standard_normal((len(both), 1, both.shape[2]))).sum(axis=2) > 0
        else:
            in_first_group = rng.random(used.shape) < 0.5
        to_first_child = in_first_group ^ (np.arange(used.shape[1]) >= self.most)
        chosen = np.vstack([to_first_child & used, ~to_first_child & used])
        # A child outside the bounds loses centroids at random, or gains some of its parents' others.
        sizes = np.clip(chosen.sum(axis=1), self.settings.min_centroids, self.most)
        priority = rng.random(chosen.shape) + np.vstack([used, used]) + chosen
        children = Partitions.join([mothers, fathers])
        children.keep(highest(priority, sizes), np.vstack([both, both]))
        return children

    def mutate(self, partitions: Partitions, rng: Generator) -> Partitions:
        """Numbers move and levels change. With the same probability a centroid leaves, and a row takes a free place."""
        shape = partitions.centroids.shape
        chance = self.settings.mutation_probability
        rows = self._some_rows(shape[:2], rng)
        steps = rng.standard_normal(shape) * self.space.spreads * self.settings.mutation_strength
        moved = np.where(self.space.is_text, rows, partitions.centroids + steps)
        mutated = np.where(rng.random(shape) < chance, moved, partitions.centroids)

        used = partitions.used
        kept = used ^ (rng.random(used.shape) < chance)
        kept = np.where(kept.sum(axis=1, keepdims=True) >= self.settings.min_centroids, kept, used)
        partitions.keep(kept, self.space.possible(np.where(used[:, :, None], mutated, rows)))
        return partitions

    def _some_rows(self, shape: tuple[int, ...], rng: Generator) -> Array:
        return self.problem.X[rng.integers(len(self.problem), size=shape)]
