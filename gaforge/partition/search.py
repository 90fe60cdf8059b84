"""The GA over partitions, whose best newcomers are refined."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Partition
from gaforge.evolution.loop import Standing
from gaforge.evolution.selection import elite, roulette
from gaforge.parallel import map_threads
from gaforge.partition.cells import Partitions
from gaforge.partition.fitness import Fitness
from gaforge.partition.operators import Breeder
from gaforge.partition.refinement import Recipe, Refiner
from gaforge.stats.design import Design
from gaforge.stats.ranks import midranks


class Workshop:
    """All that makes and measures partitions of one set of rows."""

    def __init__(
        self,
        X: Array,
        y: Array,
        class_weights: Array,
        settings: Partition,
        rng: Generator,
        design: Design | None = None,
        row_weights: Array | None = None,
    ) -> None:
        most = max(settings.min_centroids, min(settings.max_centroids, len(y) // settings.min_cell_rows))
        self.fitness = Fitness(X, y, class_weights, settings, rng, design, row_weights)
        self.breeder, self.refiner = (
            Breeder(X, y, settings, most),
            Refiner(X, y, class_weights[y] * self.fitness.rows.row_weights),
        )

    def refined(self, partitions: Partitions, recipe: Recipe, rng: Generator, threads: int = 1) -> Partitions:
        partitions = partitions.take(np.arange(len(partitions)))
        counts = self.fitness.counts(partitions, recipe.distance, threads).sum(axis=2) * self.fitness.class_weights
        labels = _labels(counts, self.fitness.prior)
        streams = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=len(partitions))]

        def refine(row: int) -> None:
            centroids, weights = partitions.centroids[row, : partitions.k[row]], partitions.weights[row]
            centroids[:], weights[:] = self.refiner.refined(
                centroids, labels[row, : len(centroids)], weights, recipe, streams[row]
            )

        map_threads(refine, range(len(partitions)), threads)
        return self.fitness.evaluate(partitions, recipe.distance, threads)


def _labels(counts: Array, prior: Array) -> Array:
    """The class that each centroid is to serve. Rare classes are favoured a little, or they would never get one."""
    return (counts / np.sqrt(np.maximum(prior, 1e-12))).argmax(axis=2)


@dataclass
class State:
    population: Partitions
    """Best first."""
    evaluations: int


@dataclass
class PartitionSearch:
    workshop: Workshop
    recipe: Recipe
    settings: Partition
    threads: int

    def start(self, rng: Generator) -> State:
        return self._joined([], self.workshop.breeder.aliens(self.settings.pop_size, rng), 0, rng)

    def advance(self, state: State, generation: int, rng: Generator) -> State:
        settings, breeder, population = self.settings, self.workshop.breeder, state.population
        survivors = min(max(1, round(settings.pop_size * settings.survival_rate)), settings.pop_size - 1)
        aliens = min(round(settings.pop_size * settings.alien_rate), settings.pop_size - survivors)
        count = settings.pop_size - survivors - aliens
        # Squared ranks: fits lie too close together for their own values to favour anyone.
        mothers, fathers = (
            population.take(roulette(midranks(population.fit) ** 2, -(-count // 2), rng)) for _ in range(2)
        )
        children = breeder.mutate(breeder.cross(mothers, fathers, rng), rng).take(slice(count))
        newcomers = Partitions.join([children, breeder.aliens(aliens, rng)])
        return self._joined([population.take(slice(survivors))], newcomers, state.evaluations, rng)

    def standing(self, state: State) -> Standing:
        population = state.population
        return Standing(
            float(population.fit[0]),
            state.evaluations,
            {"k": int(population.k[0]), "mean_fit": float(population.fit.mean())},
        )

    def _joined(self, survivors: list[Partitions], newcomers: Partitions, evaluations: int, rng: Generator) -> State:
        groups = [self.workshop.fitness.evaluate(newcomers, self.recipe.distance, self.threads)]
        if self.settings.refine:
            promising = newcomers.take(elite(newcomers.fit, self.settings.refine))
            groups.append(self.workshop.refined(promising, self.recipe, rng, self.threads))
        population = Partitions.join(survivors + groups).best_first().take(slice(self.settings.pop_size))
        return State(population, evaluations + sum(map(len, groups)))
