"""The genetic algorithm."""

import numpy as np
from numpy.random import Generator

from gaforge.config.signature import Ga
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Standing, Stopping, evolve
from gaforge.evolution.selection import by_niche
from gaforge.signature.genome.population import Models
from gaforge.signature.genome.ranking import diverse, ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found, Leaders
from gaforge.signature.searches.ga.breeding import Rules, breed
from gaforge.signature.searches.niches import Niches, random_models
from gaforge.stats.splits import stratified_share


def search(scorer: Scorer, settings: Ga, context: Context) -> Found:
    stopping = Stopping(settings.max_epochs, settings.max_age_best_model, settings.min_epochs)
    quick = scorer.in_single_precision()
    found = Found.of(evolve(GeneticSearch(quick, settings, context), stopping, context))
    if settings.random_sampling_pct or quick.values is not scorer.values:
        generation = len(found.history) - 1
        exact = GeneticSearch(scorer, settings, context).scorer_of(generation)
        found.models = ranked((scorer if settings.random_sampling_pct else exact).evaluated(found.models))
        found.evaluations += len(found.models) * bool(settings.random_sampling_pct)
    return found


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

    def start(self, rng: Generator) -> Leaders:
        each = max(1, self.settings.population_size // len(self.niches))
        models = self.scorer_of(0).evaluated(random_models(self.scorer, self.niches, each, rng))
        return Leaders(ranked(models), len(models))

    def advance(self, state: Leaders, generation: int, rng: Generator) -> Leaders:
        scorer = self.scorer_of(generation)
        evaluations = state.evaluations
        parents = self._parents(state.models, generation, rng)
        if self._draw(generation) != self._draw(generation - 1):
            parents = scorer.evaluated(parents)
            evaluations += len(parents)
        seeds = rng.integers(2**64, size=max(1, self.settings.population_size - len(parents)), dtype=np.uint64)
        # Children of one data type come together, so that its values stay in the processor's cache.
        leading = np.argsort(parents.data_type, kind="stable")[np.sort(rng.integers(len(parents), size=len(seeds)))]
        everyone = parents.with_room(len(seeds))
        children = everyone.take(slice(len(parents), None))

        def raise_children(part: slice) -> None:
            litter = children.take(part)
            breed(parents, leading[part], seeds[part], self.rules, litter)
            scorer.evaluate_here(litter)

        scorer.in_chunks(raise_children, len(seeds))
        return Leaders(ranked(everyone), evaluations + len(seeds))

    def standing(self, state: Leaders) -> Standing:
        return state.standing(self.scorer)

    def _parents(self, models: Models, generation: int, rng: Generator) -> Models:
        settings, per_percent = self.settings, len(models) / 100
        elite = max(1, int(per_percent * settings.select_elite_pct))
        best = int(per_percent * settings.select_niche_pct / len(self.niches))
        random = int(per_percent * settings.select_random_pct / len(self.niches))
        chosen = by_niche(models.niche, elite, best, random, rng)
        parents = models.take(chosen if len(chosen) > 1 else slice(2))
        if settings.forced_diversity_pct and generation % max(settings.forced_diversity_epochs, 1) == 0:
            return parents.take(diverse(parents, settings.forced_diversity_pct / 100))
        return parents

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
