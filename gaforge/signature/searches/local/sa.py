"""Simulated annealing: one walker in each niche."""

import math

import numpy as np
from numpy.random import Generator

from gaforge.config.signature import Sa
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.local.moves import Walk, WalkState


def search(scorer: Scorer, settings: Sa, context: Context) -> Found:
    annealing = Annealing(scorer, settings)
    return Found.of(evolve(annealing, Stopping(math.ceil(annealing.steps / annealing.stride)), context, "Snapshot"))


class Annealing(Walk[Sa]):
    def __init__(self, scorer: Scorer, settings: Sa) -> None:
        super().__init__(scorer, settings, "sa")
        self.steps = settings.max_iterations
        self.stride = min(settings.snapshot_interval or 100, 1000)
        if settings.min_temperature and settings.cooling_rate < 1:
            cooled = math.log(settings.min_temperature / settings.initial_temperature) / math.log(settings.cooling_rate)
            self.steps = min(self.steps, max(0, math.floor(cooled) + 1))

    def advance(self, state: WalkState, generation: int, rng: Generator) -> WalkState:
        walkers = state.walkers
        everyone = np.arange(len(state.walkers))
        seen = []
        steps = np.arange((generation - 1) * self.stride, min(generation * self.stride, self.steps))
        temperatures = self.settings.initial_temperature * self.settings.cooling_rate**steps
        # Accepting a loss with probability exp(−loss/T) is accepting one below an exponential draw.
        for tolerated in rng.exponential(size=(len(steps), len(walkers))) * temperatures[:, None]:
            moved = self.random_moves(walkers, everyone, rng)
            accepted = np.flatnonzero(moved.fit >= walkers.fit - tolerated)
            walkers.adopt(accepted, moved, accepted)
            seen.append(moved.models)
        return self.followed(state, walkers, seen)
