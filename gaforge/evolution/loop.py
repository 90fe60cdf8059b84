"""The one generation loop."""

import logging
import time
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from numpy.random import Generator

from gaforge.evolution.checkpoints import flattened, restored
from gaforge.evolution.context import Context

log = logging.getLogger(__name__)

State = TypeVar("State")
_CHECKPOINT_SECONDS = 2.0


@dataclass(frozen=True)
class Standing:
    """How a search stands after a generation."""

    best_fit: float
    evaluations: int
    """Candidates scored so far."""
    details: dict[str, Any] = field(default_factory=dict)
    """Further columns of history.csv; `k` is also shown as progress."""
    leader: float | None = None
    """Identifies the best individual, where its fit alone does not."""


class Search(Protocol[State]):
    """A state is a dataclass of arrays and numbers, and holds all that the next generation depends on."""

    def start(self, rng: Generator) -> State: ...

    def advance(self, state: State, generation: int, rng: Generator) -> State | None:
        """The next generation, or None if there can be none."""

    def standing(self, state: State) -> Standing: ...


@dataclass(frozen=True)
class Stopping:
    generations: int
    patience: int | None = None
    """Generations without a new leader."""
    min_generations: int = 0
    goal: float = float("inf")

    def reached(self, generation: int, idle: int, best_fit: float) -> bool:
        stalled = self.patience is not None and idle >= self.patience and generation >= self.min_generations
        return generation >= self.generations or stalled or best_fit >= self.goal


@dataclass
class Evolved(Generic[State]):
    state: State
    history: list[dict[str, Any]]

    @property
    def evaluations(self) -> int:
        return int(self.history[-1]["evaluations"])


def evolve(search: Search[State], stopping: Stopping, context: Context, stage: str = "Generation") -> Evolved[State]:
    state = search.start(context.rng("generation", 0))
    name = f"search {context.path}"
    history: list[dict[str, Any]] = []
    leader = None
    idle = 0
    if context.checkpoints and (stored := context.checkpoints.load(name)):
        (history, leader, idle) = stored[0]
        state = restored(state, stored[1])
        log.info(f"Resuming a search at generation {len(history):,}.")
    due = time.monotonic() + _CHECKPOINT_SECONDS
    while True:
        if context.checkpoints and (context.stop.is_set() or time.monotonic() > due):
            before = time.monotonic()
            context.checkpoints.save(name, (history, leader, idle), flattened(state))
            due = time.monotonic() + max(_CHECKPOINT_SECONDS, 30 * (time.monotonic() - before))
        generation = len(history)
        standing = search.standing(state)
        current = standing.best_fit if standing.leader is None else standing.leader
        leader, idle = current, idle + 1 if current == leader else 0
        history.append(
            {"generation": generation, "best_fit": standing.best_fit, "evaluations": standing.evaluations}
            | standing.details
        )
        size = f", k {standing.details['k']}" if "k" in standing.details else ""
        context.report(stage, generation, stopping.generations, f"best fit {standing.best_fit:.4f}{size}")
        if context.stop.is_set() or stopping.reached(generation, idle, standing.best_fit):
            break
        following = search.advance(state, generation + 1, context.rng("generation", generation + 1))
        if following is None:
            break
        state = following
    return Evolved(state, history)
