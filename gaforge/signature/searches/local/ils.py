"""Iterated local search: one walker in each niche climbs, is pushed aside, and climbs again."""

import numpy as np
from numpy.random import Generator

from gaforge.config.signature import Ils
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.local.moves import Walk, WalkState


def search(scorer: Scorer, settings: Ils, context: Context) -> Found:
    stopping = Stopping(settings.max_iterations, settings.max_no_improve, 1)
    return Found.of(evolve(IteratedSearch(scorer, settings, "ils"), stopping, context, "Iteration"))


class IteratedSearch(Walk[Ils]):
    def advance(self, state: WalkState, generation: int, rng: Generator) -> WalkState:
        settings = self.settings
        walkers = state.walkers
        everyone = np.arange(len(state.walkers))
        pushed = walkers.take(everyone)
        for _ in range(settings.perturbation_size if generation > 1 else 0):
            pushed = self.random_moves(pushed, everyone, rng)
        seen = self.climb(pushed, settings.local_search_steps, rng)
        better = np.flatnonzero((pushed.fit > walkers.fit) | ((pushed.fit == walkers.fit) & (pushed.k < walkers.k)))
        walkers.adopt(better, pushed, better)
        return self.followed(state, walkers, seen)
