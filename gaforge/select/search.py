"""The GA over subsets, and the local search that closes it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.evolution.batch import Batch
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Standing
from gaforge.evolution.selection import elite
from gaforge.select.operators import Bounds, choose_parents, cross, mutate

_SWAPPED_OUT = 20
_SWAPPED_IN = 40
_CLIMBS = 40
CLIMBING_BUDGET = 150_000


@dataclass
class Subsets(Batch):
    packed: Array
    """Masks, eight features to a byte."""


@dataclass
class State:
    population: Subsets
    archive: Subsets
    """Every subset scored so far, once."""


class SubsetSearch:
    def __init__(self, fitness: Callable[[Array], Array], bounds: Bounds, settings: Select) -> None:
        self.fitness = fitness
        self.bounds = bounds
        self.settings = settings
        self.size = settings.pop_size or max(2 * len(bounds.kept), 4)
        self.known: dict[bytes, float] = {}

    def masks(self, subsets: Subsets) -> Array:
        return np.unpackbits(subsets.packed, axis=1, count=len(self.bounds.kept)).view(bool)

    def start(self, rng: Generator) -> State:
        return State(*self.scored(self.bounds.random_masks(self.size, rng)))

    def advance(self, state: State, generation: int, rng: Generator) -> State:
        self._recall(state.archive)
        settings = self.settings
        population = state.population
        replaced = min(max(1, round(self.size * settings.generation_gap)), self.size - settings.elitism)
        masks = self.masks(population)
        first, second = choose_parents(population.fit, -(-replaced // 2), settings, rng)
        children = mutate(cross(masks[first], masks[second], settings, rng)[:replaced], self.bounds.kept, settings, rng)
        scored, fresh = self.scored(self.bounds.repair(children, rng))
        survivors = population.take(elite(population.fit, self.size - replaced))
        return State(Subsets.join([survivors, scored]), Subsets.join([state.archive, fresh]))

    def standing(self, state: State) -> Standing:
        best = state.archive.take(state.archive.fit.argmax(axis=0, keepdims=True))
        details = {"k": int(self.masks(best).sum()), "mean_fit": float(state.population.fit.mean())}
        return Standing(float(best.fit[0]), len(state.archive), details)

    def best(self, archive: Subsets, count: int) -> Subsets:
        """Of fits that differ by rounding alone, the smaller subset leads."""
        sizes = np.bitwise_count(archive.packed).sum(axis=1)
        order = np.lexsort((sizes, -np.round(archive.fit, 10)))[:count]
        return archive.take(order[np.isfinite(archive.fit[order])])

    def polish(self, archive: Subsets, context: Context) -> Subsets:
        self._recall(archive)
        found = [archive]
        self.restart(self.masks(self.best(archive, 1))[0], found, context, CLIMBING_BUDGET)
        return Subsets.join(found)

    def restart(self, best: Array, found: list[Subsets], context: Context, budget: int) -> Subsets:
        """Climb from that subset, then again from random steps away from the best so far. Returns the peaks.

        `found` gains all that is scored, and the climbs end once that is past the budget.
        """
        rng = context.rng("local search")
        limit = len(self.known) + budget
        peaks = [best]
        best_fit = float(self.recalled(best[None])[0])
        for climb in range(_CLIMBS):
            if context.stop.is_set() or len(self.known) > limit:
                break
            moved = rng.random(len(best)) < np.where(best, 0.4, min(0.4, 0.4 * best.sum() / max(1, (~best).sum())))
            top, fit = self.climb(self.bounds.repair((best ^ (moved & (climb > 0)))[None], rng)[0], found, context)
            peaks.append(top)
            if fit > best_fit:
                best = top
                best_fit = fit
            context.report("Local search", climb + 1, _CLIMBS, f"k {best.sum()}")
        return self.scored(np.unique(peaks, axis=0))[0]

    def climb(self, mask: Array, found: list[Subsets], context: Context) -> tuple[Array, float]:
        def fits(masks: Array) -> Array:
            allowed = self.bounds.allow(masks)
            values = np.full(len(masks), -np.inf)
            scored, fresh = self.scored(masks[allowed])
            values[allowed] = scored.fit
            found.append(fresh)
            return values

        fit = fits(mask[None])[0]
        flips = np.eye(len(mask), dtype=bool)
        while not context.stop.is_set():
            single = fits(mask ^ flips)
            order = np.argsort(-single, kind="stable")
            if single.max() > fit + 1e-12:  # take the best move, or several good ones at once
                moves = np.logical_or.accumulate(flips[order[single[order] > fit + 1e-12]])
                moves = moves[2 ** np.arange(len(moves).bit_length()) - 1]
            else:
                # At a size limit the barred moves say nothing about which features to swap, so all are tried.
                leaving = order[(mask & ~self.bounds.kept)[order]]
                entering = order[~mask[order]]
                leaving = leaving[: _SWAPPED_OUT if mask.sum() > self.bounds.least else None]
                entering = entering[: _SWAPPED_IN if mask.sum() < self.bounds.most else None]
                moves = (flips[leaving[:_SWAPPED_IN], None] | flips[entering]).reshape(-1, len(mask))
            values = fits(mask ^ moves)
            if not values.max(initial=-np.inf) > fit + 1e-12:
                break
            mask = mask ^ moves[values.argmax()]
            fit = values.max()
        return mask, float(fit)

    def _recall(self, archive: Subsets) -> None:
        """A resumed search has the archive but not yet its index."""
        if len(self.known) != len(archive):
            self.known = dict(zip(_keys(archive.packed), archive.fit.tolist(), strict=True))

    def recalled(self, masks: Array) -> Array:
        """The fit of each; NaN if it was never scored."""
        return np.array([self.known.get(key, np.nan) for key in _keys(np.packbits(masks, axis=1))])

    def scored(self, masks: Array) -> tuple[Subsets, Subsets]:
        """All of them, and those never scored before."""
        packed = np.packbits(masks, axis=1)
        keys = _keys(packed)
        unknown = {key: row for row, key in enumerate(keys) if key not in self.known}
        rows = np.array(list(unknown.values()), dtype=np.int64)
        fresh = Subsets(self.fitness(masks[rows]) if unknown else np.empty(0), packed[rows])
        self.known.update(zip(unknown, fresh.fit.tolist(), strict=True))
        return Subsets(np.array([self.known[key] for key in keys]), packed), fresh


def _keys(packed: Array) -> list[bytes]:
    return np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist()
