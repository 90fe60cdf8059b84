"""Making, breeding and mutating partitions."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.selection import highest
from gaforge.partition.cells import Partitions

_CLUSTERED_ROWS, _LLOYD_STEPS = 600, 6
_MIXTURE = ("class_kmeans", "kmeans", "class_kmeans", "rows", "class_kmeans", "random")


def kmeans(X: Array, k: int, rng: Generator) -> Array:
    """A few of Lloyd's steps on a sample of the rows: a starting point, not a converged clustering."""
    X = X[rng.choice(len(X), min(len(X), max(k, _CLUSTERED_ROWS)), replace=False)]
    origin = X.mean(axis=0)
    X, centres = X - origin, X[np.arange(k) % len(X)] - origin
    for _ in range(_LLOYD_STEPS):
        members = ((centres**2).sum(axis=1) - 2 * X @ centres.T).argmin(axis=1) == np.arange(k)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ X / np.maximum(sizes, 1), centres)
    return centres + origin


@dataclass
class Breeder:
    X: Array
    y: Array
    settings: Partition
    most: int

    def __post_init__(self) -> None:
        self.lowest, self.highest, self.spread = self.X.min(axis=0), self.X.max(axis=0), self.X.std(axis=0)
        self.class_rows = [np.flatnonzero(self.y == code) for code in np.unique(self.y)]

    def generate(self, sizes: Array, methods: list[str], rng: Generator) -> Partitions:
        centroids = np.zeros((len(sizes), self.most, self.X.shape[1]))
        for slots, k, method in zip(centroids, sizes.tolist(), methods, strict=True):
            slots[:k] = self._centroids(method, k, rng)
        return Partitions(np.zeros(len(sizes)), centroids, sizes, np.ones((len(sizes), self.X.shape[1])))

    def aliens(self, count: int, rng: Generator) -> Partitions:
        mixed = self.settings.generation == "mixed"
        methods = [_MIXTURE[place % len(_MIXTURE)] if mixed else self.settings.generation for place in range(count)]
        return self.generate(rng.integers(self.settings.min_centroids, self.most + 1, count), methods, rng)

    def _centroids(self, method: str, k: int, rng: Generator) -> Array:
        if method == "random":
            return rng.uniform(self.lowest, self.highest, (k, len(self.lowest)))
        if method == "rows":
            return self.X[rng.choice(len(self.X), k, replace=False)]
        if method == "kmeans":
            return kmeans(self.X, k, rng)
        # One centroid for each class, the largest first; the rest by the square root of the class sizes.
        sizes = np.array([len(rows) for rows in self.class_rows])
        shares = highest(sizes[None], k)[0].astype(int)
        shares += rng.multinomial(k - shares.sum(), np.sqrt(sizes) / np.sqrt(sizes).sum())
        samples = (self.X[rng.permutation(rows)[:_CLUSTERED_ROWS]] for rows in self.class_rows)
        return np.vstack([kmeans(sample, share, rng) for sample, share in zip(samples, shares, strict=True) if share])

    def cross(self, mothers: Partitions, fathers: Partitions, rng: Generator) -> Partitions:
        """Each parent's centroids are split in two groups, and the second groups are exchanged."""
        both, used = np.hstack([mothers.centroids, fathers.centroids]), np.hstack([mothers.used, fathers.used])
        if self.settings.split == "hyperplane":
            offsets = both - self.X[rng.integers(len(self.X), size=len(both))][:, None]
            first_group = np.einsum("pkd,pd->pk", offsets, rng.standard_normal((len(both), both.shape[2]))) > 0
        else:
            first_group = rng.random(used.shape) < 0.5
        to_first_child = first_group ^ (np.arange(used.shape[1]) >= self.most)
        chosen, used = np.vstack([to_first_child & used, ~to_first_child & used]), np.vstack([used, used])
        # A child outside the bounds loses centroids at random, or gains some of its parents' others.
        sizes = np.clip(chosen.sum(axis=1), self.settings.min_centroids, self.most)
        children = Partitions.join([mothers, fathers])
        children.keep(highest(rng.random(used.shape) + used + chosen, sizes), np.vstack([both, both]))
        return children

    def mutate(self, partitions: Partitions, rng: Generator) -> Partitions:
        """Coordinates move. With the same probability a centroid leaves, and a free place is taken by a row."""
        shape, chance = partitions.centroids.shape, self.settings.mutation_probability
        moves = (
            (rng.random(shape) < chance) * rng.standard_normal(shape) * self.spread * self.settings.mutation_strength
        )
        used, rows = partitions.used, self.X[rng.integers(len(self.X), size=shape[:2])]
        kept = used ^ (rng.random(used.shape) < chance)
        kept = np.where(kept.sum(axis=1, keepdims=True) >= self.settings.min_centroids, kept, used)
        partitions.keep(kept, np.where(used[:, :, None], partitions.centroids + moves, rows))
        return partitions
