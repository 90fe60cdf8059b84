"""The genetic algorithm."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import Ga
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Standing, Stopping, evolve
from gaforge.evolution.selection import by_niche
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import diverse, identities, rank_order, ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found, standing_of
from gaforge.signature.searches.ga.breeding import Rules, breed
from gaforge.signature.searches.niches import Niches, random_models
from gaforge.stats.splits import stratified_share


def search(scorer: Scorer, settings: Ga, context: Context) -> Found:
    stopping = Stopping(settings.max_epochs, settings.max_age_best_model, settings.min_epochs)
    quick = scorer.in_single_precision()
    evolved = evolve(GeneticSearch(quick, settings, context), stopping, context)
    last = evolved.state
    found = Found(last.models.take(last.order), evolved.history, evolved.evaluations)
    if settings.random_sampling_pct:
        found.models = ranked(scorer.evaluated(found.models))
        found.evaluations += len(found.models)
    elif quick.values is not scorer.values:
        exact = GeneticSearch(scorer, settings, context).scorer_of(len(found.history) - 1)
        found.models = ranked(exact.evaluated(found.models))
    return found


@dataclass
class Generation:
    """Its models stay where they were born: putting their genes in order would take a tenth of the search."""

    models: Population
    identities: Array
    order: Array
    """The positions of the models, best first and without clones."""
    evaluations: int

    @classmethod
    def of(cls, models: Population, identities: Array, evaluations: int) -> Self:
        return cls(models, identities, rank_order(models.fit, models.k, identities), evaluations)


class GeneticSearch:
    def __init__(self, scorer: Scorer, settings: Ga, context: Context) -> None:
        self.scorer = scorer
        self.context = context
        self.settings = settings
        self.niches = Niches.for_random_start(scorer, settings, "ga")
        self.niches.refuse_oversize(settings.population_size, "ga.population_size or ga.k_max")
        self.rules = Rules(
            len(scorer.pool),
            self.niches.k_min,
            self.niches.k_max,
            settings.mutated_children_pct / 100,
            settings.mutated_features_pct / 100,
            settings.mutation_non_null_chance_pct / 100,
        )

    def start(self, rng: Generator) -> Generation:
        each = max(1, self.settings.population_size // len(self.niches))
        models = self.scorer_of(0).evaluated(random_models(self.scorer, self.niches, each, rng))
        return Generation.of(models, identities(models), len(models))

    def advance(self, state: Generation, generation: int, rng: Generator) -> Generation:
        scorer = self.scorer_of(generation)
        chosen = self._parents(state, generation, rng)
        n_children = max(1, self.settings.population_size - len(chosen))
        everyone = state.models.with_room(n_children, chosen)
        parents = everyone.take(slice(len(chosen)))
        children = everyone.take(slice(len(chosen), None))
        evaluations = state.evaluations + n_children
        if self._draw(generation) != self._draw(generation - 1):
            parents.fit[:] = scorer.evaluated(parents).fit
            evaluations += len(parents)
        seeds = rng.integers(2**64, size=n_children, dtype=np.uint64)
        # Children of one data type come together, so that its values stay in the processor's cache.
        leading = np.argsort(parents.data_type, kind="stable")[np.sort(rng.integers(len(parents), size=n_children))]

        def raise_children(part: slice) -> Array:
            litter = children.take(part)
            breed(parents, leading[part], seeds[part], self.rules, litter)
            scorer.evaluate_here(litter)
            return identities(litter)

        born = scorer.in_chunks(raise_children, n_children)
        return Generation.of(everyone, np.concatenate([state.identities[chosen], *born]), evaluations)

    def standing(self, state: Generation) -> Standing:
        return standing_of(state.models, state.order, state.evaluations, self.scorer)

    def _parents(self, state: Generation, generation: int, rng: Generator) -> Array:
        """Their positions, best first."""
        settings = self.settings
        per_percent = len(state.order) / 100
        elite = max(1, int(per_percent * settings.select_elite_pct))
        best = int(per_percent * settings.select_niche_pct / len(self.niches))
        random = int(per_percent * settings.select_random_pct / len(self.niches))
        ranks = by_niche(state.models.niche[state.order], elite, best, random, rng)
        chosen = state.order[ranks] if len(ranks) > 1 else state.order[:2]
        if settings.forced_diversity_pct and generation % max(settings.forced_diversity_epochs, 1) == 0:
            return chosen[diverse(state.models.take(chosen), settings.forced_diversity_pct / 100)]
        return chosen

    def _draw(self, generation: int) -> int:
        """Counts the draws of the samples, or the inner folds, on which fits are measured."""
        scoring = self.scorer.settings
        period = self.settings.random_sampling_epochs if self.settings.random_sampling_pct else 0
        period = scoring.inner_folds_period if scoring.overfit_penalty else period
        return generation // period if period else 0

    def scorer_of(self, generation: int) -> Scorer:
        if not self.settings.random_sampling_pct:
            return self.scorer.with_inner_folds(self.context.rng("inner folds", self._draw(generation)))
        rng = self.context.rng("sampling", self._draw(generation))
        chosen = stratified_share(self.scorer.target.strata, self.settings.random_sampling_pct / 100, rng, at_least=1)
        return self.scorer.of_samples(np.flatnonzero(chosen))
