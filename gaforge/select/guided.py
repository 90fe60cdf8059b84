"""The search for a likelihood model: estimates rank the subsets, and only the few that matter are fitted."""

from dataclasses import replace

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Evolved, Standing, Stopping, evolve
from gaforge.select.fitness import Fitness
from gaforge.select.operators import Bounds
from gaforge.select.search import CLIMBING_BUDGET, State, Subsets, SubsetSearch

_MOST_TERMS = 400
_FEWEST_NEW_FEATURES = 20
_MOST_ROUNDS = 40
_MOST_RESTARTS = 3
_MOST_LOSING_STEPS = 12
_FITTED_AT_ONCE = 10
_MOST_NEIGHBOURS = 100
_LARGEST_POPULATION = 200
_ESTIMATING_WORK = 2e10
"""An estimate costs about the cube of its terms."""
_DOUBT = 4.0
_NEGLIGIBLE = 12.0
_HOPELESS = 20.0
"""Deviances below the best: an estimate may be that far off; a subset has no Akaike weight; no path leads back."""


def _most_promising(fitness: Fitness, centre: Array) -> Array:
    """A mask of that subset's features and the best beside them, as many as estimates can afford."""
    widths = fitness.charges.widths
    if widths.sum() <= _MOST_TERMS:
        return np.ones(len(centre), bool)
    order = np.lexsort((-fitness.promise(centre), ~centre))
    count = np.searchsorted(widths[order].cumsum(), _MOST_TERMS, side="right")
    return np.isin(np.arange(len(order)), order[: max(count, centre.sum() + _FEWEST_NEW_FEATURES)])


class _Guide(SubsetSearch):
    """The same search under the estimates around one subset, on the features that promise most beside it."""

    def __init__(self, fitness: Fitness, bounds: Bounds, settings: Select, centre: Array) -> None:
        self.exact = fitness
        self.centre = centre
        self.offered = _most_promising(fitness, centre)
        self.estimates = fitness.near(centre, self.offered)
        self.errors = np.zeros(len(centre))
        """What fitting has shown the estimate of each single move to lack."""
        self.leaders: dict[bytes, float] = {}
        terms = centre @ fitness.charges.widths
        self.budget = int(np.clip(_ESTIMATING_WORK / (terms + 8) ** 3, 2000, CLIMBING_BUDGET))
        size = min(2 * int(self.offered.sum()) + 2, _LARGEST_POPULATION, self.budget // 100)
        own = Bounds(bounds.least, min(bounds.most, int(self.offered.sum())), bounds.kept[self.offered])
        super().__init__(self._estimate, own, settings.model_copy(update={"pop_size": settings.pop_size or size}))

    def widened(self, masks: Array) -> Array:
        """As masks of all the features."""
        whole = np.zeros((len(masks), len(self.offered)), bool)
        whole[:, self.offered] = masks
        return whole

    def _estimate(self, masks: Array) -> Array:
        whole = self.widened(masks)
        wrong = np.flatnonzero(self.errors)
        return self.exact.judged(self.estimates, whole) + (whole[:, wrong] != self.centre[wrong]) @ self.errors[wrong]

    def standing(self, state: State) -> Standing:
        """The history gets no estimate."""
        leader = self.widened(self.masks(state.archive.take(state.archive.fit.argmax(axis=0, keepdims=True))))
        if leader.tobytes() not in self.leaders:
            self.leaders[leader.tobytes()] = float(self.exact(leader)[0])
        return replace(super().standing(state), best_fit=self.leaders[leader.tobytes()])


class GuidedSearch:
    def __init__(self, exact: SubsetSearch, fitness: Fitness, context: Context) -> None:
        self.exact = exact
        self.fitness = fitness
        self.context = context
        self.settings = exact.settings
        start = exact.bounds.repair(exact.bounds.kept[None].copy(), context.rng("first subset"))
        self.archive = exact.scored(start)[1]
        """The subsets that were fitted."""
        self.estimated = 0

    def run(self, stopping: Stopping, restarts: bool) -> Evolved[State]:
        guide = self._descend()
        if restarts and self.fitness.criterion != "cv" and self._look_further(guide):
            guide = self._descend()
        guide.known.clear()
        evolved = evolve(guide, stopping, self.context)
        self.estimated += len(evolved.state.archive)
        if self._settle(guide, evolved.state.archive):
            guide = self._descend()
        for restart in range(_MOST_RESTARTS * restarts):
            seen = [guide.scored(guide.centre[None, guide.offered])[0]]
            peaks = guide.restart(guide.centre[guide.offered], seen, self.context.child(restart), guide.budget)
            self.estimated += sum(map(len, seen))
            if not self._settle(guide, peaks, 3 * _DOUBT) | self._settle(guide, Subsets.join(seen)):
                break
            guide = self._descend()
        self._settle(guide, self._single_moves(guide), _NEGLIGIBLE, _MOST_NEIGHBOURS)
        self._fill_results(guide)
        return evolved

    def _descend(self) -> _Guide:
        """To a subset that no move improves. The guide is the one around it."""
        for _ in range(_MOST_ROUNDS):
            best = self.exact.best(self.archive, 1)
            guide = _Guide(self.fitness, self.exact.bounds, self.settings, self.exact.masks(best)[0])
            self.context.report("Stepwise search", 0, 0, f"best fit {best.fit[0]:.4f}, k {guide.centre.sum()}")
            singles = self._single_moves(guide)
            improved = self._settle(guide, singles)
            self._correct(guide, singles)
            seen: list[Subsets] = []
            guide.climb(guide.centre[guide.offered], seen, self.context)
            self.estimated += sum(map(len, seen))
            found = Subsets.join(seen)
            improved |= self._settle(guide, found, most=_FITTED_AT_ONCE // 2 if improved else _FITTED_AT_ONCE)
            improved = improved or self._settle(guide, self._swaps(guide))
            if not improved or self.context.stop.is_set():
                break
        return guide

    def _look_further(self, guide: _Guide) -> bool:
        """Features may be worth their charge only together. So add some at a loss, and climb from each such subset."""
        before = self.archive.fit.max()
        for _ in range(_MOST_LOSING_STEPS):
            singles = self._single_moves(guide)
            larger = singles.take(np.flatnonzero(guide.masks(singles).sum(axis=1) > guide.centre.sum()))
            masks = guide.widened(guide.masks(guide.best(larger, 1)))
            fitted, fresh = self.exact.scored(masks)
            self.archive = Subsets.join([self.archive, fresh])
            if self.context.stop.is_set() or fitted.fit.max(initial=-np.inf) < self.archive.fit.max() - _HOPELESS:
                break
            guide = _Guide(self.fitness, self.exact.bounds, self.settings, masks[0])
            peak, _ = guide.climb(guide.centre[guide.offered], [], self.context)
            self._settle(guide, guide.scored(peak[None])[0])
        return bool(self.archive.fit.max() > before + 1e-6)

    def _single_moves(self, guide: _Guide) -> Subsets:
        masks = guide.centre[guide.offered] ^ np.eye(guide.offered.sum(), dtype=bool)
        return guide.scored(masks[guide.bounds.allow(masks)])[0]

    def _swaps(self, guide: _Guide) -> Subsets:
        centre = guide.centre[guide.offered]
        flips = np.eye(len(centre), dtype=bool)
        masks = centre ^ (flips[centre & ~guide.bounds.kept, None] | flips[~centre]).reshape(-1, len(centre))
        return guide.scored(masks[:: 1 + len(masks) // guide.budget])[0]

    def _correct(self, guide: _Guide, singles: Subsets) -> None:
        """Near separation a strong feature seems free to drop. No further estimate may rest on that."""
        masks = guide.widened(guide.masks(singles))
        errors = self.exact.recalled(masks) - singles.fit
        wrong = errors < -self._in_fit(_DOUBT / 2)
        guide.errors[(masks[wrong] != guide.centre).argmax(axis=1)] = errors[wrong]
        guide.known.clear()

    def _settle(self, guide: _Guide, subsets: Subsets, reach: float = _DOUBT, most: int = _FITTED_AT_ONCE) -> bool:
        """Fit the most promising that are new and within reach of the best. Returns whether one is better."""
        best = self.archive.fit.max()
        promising = subsets.take(np.flatnonzero(subsets.fit >= best - self._in_fit(reach)))
        masks = guide.widened(guide.masks(guide.best(promising, most + len(self.archive))))
        fresh = self.exact.scored(masks[np.isnan(self.exact.recalled(masks))][:most])[1]
        self.archive = Subsets.join([self.archive, fresh])
        return bool(fresh.fit.max(initial=-np.inf) > best + self._in_fit(1e-6))

    def _fill_results(self, guide: _Guide) -> None:
        """So that the runners-up are listed."""
        near = Subsets.join([self._single_moves(guide), self._swaps(guide)])
        masks = guide.widened(guide.masks(guide.best(near, self.settings.n_results)))
        self.archive = Subsets.join([self.archive, self.exact.scored(masks)[1]])

    def _in_fit(self, deviance: float) -> float:
        return deviance * self.fitness.per_deviance
