"""The GA over partitions, whose best newcomers are refined."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.config.tabular import Partition
from gaforge.evolution.loop import Standing
from gaforge.evolution.selection import elite, roulette
from gaforge.parallel import map_threads
from gaforge.partition.cells import Partitions
from gaforge.partition.descent import Recipe
from gaforge.partition.fitness import Fitness, cell_classes
from gaforge.partition.operators import Breeder
from gaforge.partition.problem import Problem
from gaforge.partition.refinement import Refined, Refiner
from gaforge.stats.ranks import midranks

_PRUNED_AT_ONCE = 4


class Toolkit:
    """All that makes and measures the partitions of one problem."""

    def __init__(self, problem: Problem, settings: Partition, rng: Generator) -> None:
        self.problem = problem
        self.fitness = Fitness(problem, settings, rng)
        self.breeder = Breeder(problem, settings)
        self.refiner = Refiner(problem, settings.max_features)

    def refined(self, partitions: Partitions, recipe: Recipe, rng: Generator, threads: int = 1) -> Partitions:
        """Copies of them, evaluated."""
        partitions = partitions.take(np.arange(len(partitions)))
        counts = self.fitness.counts(partitions, recipe.distance, threads).sum(axis=2) * self.problem.class_weights
        # Rarer classes are favoured a little, or they would seldom be served by a second centroid.
        counts /= np.sqrt(np.maximum(self.problem.prior, 1e-12))
        streams = [np.random.default_rng(seed) for seed in rng.integers(2**63, size=len(partitions))]

        def refine(number: int) -> None:
            used = slice(partitions.k[number])
            labels = cell_classes(counts[number, used], self.fitness.is_wanted)
            start = Refined(
                partitions.centroids[number, used], partitions.weights[number], partitions.sharpness[number]
            )
            found = self.refiner.refined(start, labels, recipe, streams[number])
            partitions.centroids[number, used] = found.centroids
            partitions.weights[number] = found.weights
            partitions.sharpness[number] = found.sharpness

        map_threads(refine, range(len(partitions)), threads)
        partitions.centroids = self.problem.space.possible(partitions.centroids)
        return self.fitness.evaluate(partitions, recipe.distance, threads)

    def pruned(self, best: Partitions, distance: int, threads: int = 1) -> Partitions:
        """One partition, without those of its lightest columns that do not pay for themselves."""
        while (n_weighted := np.count_nonzero(best.weights)) > 1:
            lightest = np.argsort(best.weights[0], kind="stable")[-n_weighted:-1][:_PRUNED_AT_ONCE]
            trials = best.take(np.zeros(len(lightest), np.int64))
            trials.weights[np.arange(len(lightest)), lightest] = 0.0
            trial = self.fitness.evaluate(trials, distance, threads).best_first().take(slice(1))
            if trial.fit[0] <= best.fit[0]:
                break
            best = trial
        return best


@dataclass
class State:
    population: Partitions
    """Best first."""
    evaluations: int


@dataclass
class PartitionSearch:
    toolkit: Toolkit
    recipe: Recipe
    settings: Partition
    threads: int

    def start(self, rng: Generator) -> State:
        return self._joined([], self.toolkit.breeder.aliens(self.settings.pop_size, rng), 0, rng)

    def advance(self, state: State, generation: int, rng: Generator) -> State:
        settings = self.settings
        breeder = self.toolkit.breeder
        population = state.population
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
        groups = [self.toolkit.fitness.evaluate(newcomers, self.recipe.distance, self.threads)]
        if self.settings.refine:
            promising = newcomers.take(elite(newcomers.fit, self.settings.refine))
            refined = self.toolkit.refined(promising, self.recipe, rng, self.threads).best_first()
            if self.settings.feature_weights:
                pruned = self.toolkit.pruned(refined.take(slice(1)), self.recipe.distance, self.threads)
                refined = Partitions.join([pruned, refined.take(slice(1, None))])
            groups.append(refined)
        population = Partitions.join(survivors + groups).best_first().take(slice(self.settings.pop_size))
        return State(population, evaluations + sum(map(len, groups)))
