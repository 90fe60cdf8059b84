"""Ant colony optimisation, as a max-min ant system."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import Aco
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import BIN, POW2, Population, pack
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.local.moves import Walk, Walkers, WalkState
from gaforge.signature.searches.niches import random_features

_POLISHED = 5
_PRUNING_ROUNDS = 3
_CLIMBING_STEPS = 3


@dataclass
class Colony(WalkState):
    pheromone: Array
    """2 x features: for adding and for subtracting each."""


def search(scorer: Scorer, settings: Aco, context: Context) -> Found:
    stopping = Stopping(settings.max_iterations, settings.max_age_best_model, settings.min_iterations)
    return Found.of(evolve(AntSearch(scorer, settings, "aco"), stopping, context, "Iteration"))


class AntSearch(Walk[Aco]):
    def start(self, rng: Generator) -> Colony:
        settings = self.settings
        self.niches.refuse_oversize(settings.n_ants, "aco.n_ants or aco.k_max")
        return Colony(**vars(super().start(rng)), pheromone=np.full((2, len(self.scorer.pool)), settings.tau_max))

    def advance(self, state: Colony, generation: int, rng: Generator) -> Colony:
        settings = self.settings
        ants = ranked(
            Population.join([self.scorer.evaluated(self._ants(state.pheromone, rng)), state.models.take(slice(1))])
        )
        self.evaluations += len(ants) - 1
        leaders = self.placed(ants.take(slice(_POLISHED)))
        self._prune(leaders)
        trail = self.followed(state, leaders, [ants, *self.climb(leaders, _CLIMBING_STEPS, rng)])
        pheromone = state.pheromone * (1 - settings.rho)
        for model, weight in ((leaders.best_first(), 1.0), (trail.models, settings.elite_weight)):
            k = model.k[0]
            fit = model.fit[0]
            # A fit that is no proportion, such as −RMSE, says nothing about how much to lay.
            pheromone[model.subtracted[0, :k] * 1, model.features[0, :k]] += weight * (fit if 0 < fit <= 1 else 1) / k
        return Colony(**vars(trail), pheromone=np.clip(pheromone, max(settings.tau_min, 1e-12), settings.tau_max))

    def _ants(self, pheromone: Array, rng: Generator) -> Population:
        settings = self.settings
        pool = self.scorer.pool
        significance = pool.chosen.significance
        evidence = np.where(significance < 0, np.maximum(-significance, 1), 1 / (np.abs(significance) + 1e-10))
        logs = settings.alpha * np.log(pheromone.sum(axis=0)) + settings.beta * np.log(evidence)
        weights = np.exp(np.maximum(logs - logs.max(), -300)) * pool.prior_weight
        language, data_type = self.niches.spread(max(1, settings.n_ants // len(self.niches)))
        features = random_features(self.scorer, self.niches, language, weights, rng)
        signs = np.where(rng.random(features.shape) < (pheromone[0] / pheromone.sum(axis=0))[features], 1, -1)
        signs = np.where(np.isin(language, (BIN, POW2))[:, None], pool.chosen.direction[features], signs)
        sizes = np.where((language == POW2)[:, None], 2 ** rng.integers(4, size=features.shape), 1)
        models = Population.of(np.where(features < 0, PAD, pack(features, signs * sizes)), language, data_type)
        return models.take(models.viable())

    def _prune(self, leaders: Walkers) -> None:
        """Try each feature's removal, then remove as many of the least useful as helps most."""
        for row in np.repeat(np.arange(len(leaders)), _PRUNING_ROUNDS):
            k = int(leaders.k[row])
            genes = leaders.genes[row]
            if k <= self.niches.k_min:
                continue
            parents = np.full(k, row)
            places = np.arange(len(genes))
            single = self.scored(leaders, parents, np.sort(np.where(places == places[:k, None], PAD, genes)))
            turn = np.append(np.argsort(np.argsort(-single.fit, kind="stable")), places[k:])
            several = self.scored(leaders, parents[1:], np.sort(np.where(turn < places[1:k, None], PAD, genes)))
            fit = np.where(several.viable() & (several.k >= self.niches.k_min), several.fit, -np.inf)
            if fit.max() >= leaders.fit[row]:
                leaders.adopt(row, several, fit.argmax())
