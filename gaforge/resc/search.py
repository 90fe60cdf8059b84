"""The six GA variants and the two sampling baselines. An individual is a set of majority rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Resc
from gaforge.evolution.batch import Batch
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Standing, Stopping, evolve
from gaforge.evolution.selection import elite, roulette, tournament
from gaforge.parallel import map_threads
from gaforge.resc.overlap import Overlap, weighted_set

VARIANTS = {
    "GA1": ("tournament", "gene_pool"),
    "GA2": ("tournament", "one_point"),
    "GA3": ("tournament", "two_point"),
    "GA4": ("roulette", "gene_pool"),
    "GA5": ("roulette", "one_point"),
    "GA6": ("roulette", "two_point"),
}


@dataclass
class Choice:
    """One method's Set_N, as positions among the majority rows."""

    set_n: Array
    overlap: float
    evaluations: int = 1
    history: list[dict[str, Any]] = field(default_factory=list)


def choose_sets(overlap: Overlap, settings: Resc, context: Context) -> dict[str, Choice]:
    """By method, the least overlap first."""
    space = overlap.search_space(context.rng("search space"))
    rng = context.rng("first generation")
    first = np.array([rng.choice(space, overlap.size, replace=False) for _ in range(settings.pop_size)])
    finished = []

    def run(variant: str) -> Choice:
        search = SetSearch(overlap, space, first, variant, settings)
        evolved = evolve(search, Stopping(settings.generations, goal=1.0), context.child(variant).alone())
        finished.append(variant)
        context.report(
            "Variant", len(finished), len(settings.variants), f"{variant}: fit {evolved.state.sets.fit.max():.4f}"
        )
        best = evolved.state.sets.best_first().members[0]
        return Choice(np.sort(best), overlap(best), evolved.evaluations, evolved.history)

    choices: dict[str, Choice] = dict(
        zip(settings.variants, map_threads(run, settings.variants, context.threads), strict=True)
    )
    for name, weights in (("weighted", overlap.purity), ("random", np.ones(len(overlap.purity)))):
        set_n = np.sort(weighted_set(weights, overlap.size, context.rng(name)))
        choices[name] = Choice(set_n, overlap(set_n))
    return dict(sorted(choices.items(), key=lambda item: item[1].overlap))


@dataclass
class Sets(Batch):
    members: Array


@dataclass
class State:
    sets: Sets
    evaluations: int


class SetSearch:
    def __init__(self, overlap: Overlap, space: Array, first: Array, variant: str, settings: Resc) -> None:
        self.overlap = overlap
        self.space = space
        self.first = first
        self.settings = settings
        self.selection, self.crossover = VARIANTS[variant]

    def start(self, rng: Generator) -> State:
        return self._scored(self.first, State(Sets(np.empty(0), self.first[:0]), 0))

    def advance(self, state: State, generation: int, rng: Generator) -> State:
        fit = state.sets.fit
        members = state.sets.members
        count = 2 * (len(fit) // 2)
        if self.selection == "tournament":
            parents = tournament(fit, count, self.settings.tournament_size, rng)
        else:
            parents = roulette(1 - (1 - fit) / ((1 - fit).sum() or 1), count, rng)
        mothers, fathers = members[parents].reshape(2, count // 2, -1)
        children = mutate(cross(mothers, fathers, self.crossover, rng), self.space, self.settings.mutation_rate, rng)
        return self._scored(np.vstack([members[elite(fit, 1)], children])[: len(fit)], state)

    def standing(self, state: State) -> Standing:
        return Standing(float(state.sets.fit.max()), state.evaluations, {"mean_fit": float(state.sets.fit.mean())})

    def _scored(self, members: Array, previous: State) -> State:
        """A set that was in the last generation keeps its fit."""
        known = {row.tobytes(): fit for row, fit in zip(np.sort(previous.sets.members), previous.sets.fit, strict=True)}
        before = len(known)
        ordered = np.sort(members)
        for row in ordered:
            if row.tobytes() not in known:
                known[row.tobytes()] = 1 - self.overlap(row)
        fit = np.array([known[row.tobytes()] for row in ordered])
        return State(Sets(fit, members), previous.evaluations + len(known) - before)


def cross(mothers: Array, fathers: Array, method: str, rng: Generator) -> Array:
    """Two children for each pair. A row that a splice would repeat is replaced by another of the parents'."""
    pairs, size = mothers.shape
    first = np.vstack([mothers, fathers])
    second = np.vstack([fathers, mothers])
    if method == "gene_pool":
        union = np.hstack([first, second])
        order = np.argsort(rng.random(union.shape) + _repeated(union), axis=1)
        return np.take_along_axis(union, order[:, :size], axis=1)
    # A set of two has room for one cut, and a set of one for none.
    n_cuts = min(1 if method == "one_point" else 2, size - 1)
    cuts = np.array([rng.choice(size - 1, n_cuts, replace=False) for _ in range(pairs)]) + 1
    swapped = np.tile((np.arange(size) >= cuts[:, :, None]).sum(axis=1) % 2 == 1, (2, 1))
    return _without_repeats(np.where(swapped, second, first), first)


def mutate(sets: Array, space: Array, rate: float, rng: Generator) -> Array:
    is_replaced = rng.random(sets.shape) < rate
    mutated = sets.copy()
    mutated[is_replaced] = rng.choice(space, np.count_nonzero(is_replaced))
    return _without_repeats(mutated, sets)


def _repeated(rows: Array) -> Array:
    """Where a value has stood earlier in its row."""
    width = rows.shape[1]
    # One plain sort of value and place together is several times quicker than a stable argsort.
    values, places = np.divmod(np.sort(rows * width + np.arange(width)), width)
    later, positions = np.nonzero(values[:, 1:] == values[:, :-1])
    repeated = np.zeros(rows.shape, dtype=bool)
    repeated[later, places[later, positions + 1]] = True
    return repeated


def _without_repeats(sets: Array, spare: Array) -> Array:
    gaps, used = np.hsplit(_repeated(np.hstack([sets, spare])), 2)
    sets = sets.copy()
    sets[gaps] = spare[~used & (np.cumsum(~used, axis=1) <= gaps.sum(axis=1, keepdims=True))]
    return sets
