"""Beam search: the best models of one size decide which of the next size are tried."""

import itertools
import logging
import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config import signature as sections
from gaforge.errors import InputError, NoModel
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Standing, Stopping, evolve
from gaforge.signature.analysis.family import family_of
from gaforge.signature.genome.population import BIN, MAX_GENES, POW2, RATIO, TER, Population, pack
from gaforge.signature.genome.ranking import identities, ranked
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found, Leaders
from gaforge.signature.searches.niches import Niches

log = logging.getLogger(__name__)

MAX_MODELS = 5_000_000
_FEWEST_KEPT = 25
"""A percentage of a small pool would close the beam after two or three sizes."""


@dataclass
class Beam:
    kept: Population
    """The best of the current size, which lead to the next."""
    models: Population
    """The best of all sizes."""
    evaluations: int


def search(scorer: Scorer, settings: sections.Beam, context: Context) -> Found:
    beam = BeamSearch(scorer, settings)
    found = Found.of(evolve(beam, Stopping(beam.k_stop - beam.k_start), context, "Size"))
    if not len(found.models):
        raise NoModel(
            "No viable model: the beam kept features of one direction only. Raise beam.best_models_criterion."
        )
    return found


class BeamSearch:
    def __init__(self, scorer: Scorer, settings: sections.Beam) -> None:
        self.scorer = scorer
        self.settings = settings
        self.direction = scorer.pool.chosen.direction
        start = max(self.settings.k_start, 1)
        stop = self.settings.k_stop
        niches = Niches.viable(scorer, start, stop and max(start, stop), "beam.k_start, beam.k_stop")
        self.k_start = niches.k_min
        self.k_stop = niches.k_max
        self.languages = set(niches.languages) - {POW2}
        if POW2 in niches.languages:
            log.info("Beam search gives every feature a coefficient of ±1, so it searches pow2 as ter.")
            self.languages.add(TER)
        self.niche_count = len(self.languages) * niches.n_data_types

    def start(self, rng: Generator) -> Beam:
        features = np.flatnonzero((self.direction > 0) | (self.languages != {BIN}))
        state = self._scored(self._combinations(features, self.k_start, "beam.k_start"), None)
        if state is None:
            raise NoModel("No viable model of the first size. Change beam.k_start or general.language.")
        return state

    def advance(self, state: Beam, generation: int, rng: Generator) -> Beam | None:
        features = self._promising_features(state.kept)
        k = self.k_start + generation
        exhaustive = self.settings.method == "LimitedExhaustive"
        subsets = self._recombined(features, k) if exhaustive else self._extended(state.kept, features)
        return self._scored(subsets, state)

    def standing(self, state: Beam) -> Standing:
        found = Leaders(state.kept, state.evaluations).standing(self.scorer)
        best = float(state.models.fit[0]) if len(state.models) else found.best_fit
        return Standing(best, state.evaluations, found.details | {"best_fit_of_size": found.best_fit})

    def _scored(self, subsets: Array, previous: Beam | None) -> Beam | None:
        models = self._models(subsets)
        if not len(models):
            return None
        models = ranked(self.scorer.evaluated(models))
        criterion = self.settings.best_models_criterion
        most = self.settings.max_nb_of_models or None
        if criterion > 1:
            kept = models.take(slice(max(_FEWEST_KEPT, math.ceil(len(models) * criterion / 100))))
        else:
            kept = family_of(models, self.scorer, criterion, self.settings.fbm_ci_method)
        # Single features are stepping stones to a ratio, not ratios.
        asked = np.isin(models.language, [*self.languages, *([BIN] if TER in self.languages else [])])
        best = models.take(np.flatnonzero(asked)[:most])
        if previous and self.scorer.settings.keep_trace:
            best = ranked(Population.join([previous.models, best])).take(slice(most or MAX_MODELS))
        return Beam(kept, best, len(models) + (previous.evaluations if previous else 0))

    def _models(self, subsets: Array) -> Population:
        """A model for each subset, language and data type that suit each other. A ter without a minus is a bin."""
        signs = self.direction[subsets]
        plus = (signs > 0).any(axis=1)
        minus = (signs < 0).any(axis=1)
        single = subsets.shape[1] == 1
        suits = {
            BIN: ~minus & (single or bool(self.languages & {BIN, TER})),
            TER: minus & (single | plus & (TER in self.languages)),
            RATIO: plus & minus & (RATIO in self.languages),
        }
        if not (self.direction > 0).any():
            suits[TER] = minus
        shapes = Population.join(
            [Population.of(pack(subsets[rows], signs[rows]), language, 0) for language, rows in suits.items()]
        )
        models = Population.join([shapes] * len(self.scorer.pool.data_types))
        models.data_type[:] = np.arange(len(self.scorer.pool.data_types)).repeat(len(shapes))
        return models

    def _promising_features(self, kept: Population) -> Array:
        """Most significant first."""
        usage = kept.usage(len(self.direction))
        chosen = usage > 0
        if self.settings.best_models_criterion > 1:
            top_tenth = kept.take(slice(math.ceil(len(kept) / 10)))
            chosen = (usage >= 0.01 * len(kept)) | (top_tenth.usage(len(usage)) > 0)
            if RATIO in self.languages and kept.k[0] > 1:
                for sign in (-1, 1):
                    commonest = np.argsort(-usage * (self.direction == sign), kind="stable")[: len(kept) // 2]
                    chosen[commonest] |= (usage[commonest] > 0) & (self.direction[commonest] == sign)
        features = np.flatnonzero(chosen)
        return features[np.argsort(self.scorer.pool.chosen.significance[features], kind="stable")]

    def _recombined(self, features: Array, k: int) -> Array:
        most = self.settings.max_nb_of_models
        key = "beam.max_nb_of_models"
        if not most or math.comb(len(features), k) <= most:
            return self._combinations(features, k, key)
        room = next(size for size in itertools.count(k) if math.comb(size + 1, k) > most)
        plus, minus = (features[self.direction[features] == sign] for sign in (1, -1))
        n_minus = min(len(minus), max(room // 2, room - len(plus)))
        subsets = self._combinations(np.concatenate([plus[: room - n_minus], minus[:n_minus]]), k, key)
        if BIN not in self.languages:
            return subsets
        mixed = subsets[(self.direction[subsets] < 0).any(axis=1)]
        return np.concatenate([mixed, self._combinations(plus[:room], k, key)])

    def _extended(self, kept: Population, features: Array) -> Array:
        most = self.settings.max_nb_of_models
        parents = _distinct(kept.features[:, : kept.k[0]])
        if most and len(parents) * len(features) > most:
            parents = parents[: max(5, most // len(features))]
        self._refuse_oversize(len(parents) * len(features), parents.shape[1] + 1, "beam.max_nb_of_models")
        holds = np.zeros((len(parents), len(self.direction)), dtype=bool)
        np.put_along_axis(holds, parents, True, axis=1)
        parent, feature = np.nonzero(~holds[:, features])
        return _distinct(np.column_stack([parents[parent], features[feature]]))

    def _combinations(self, features: Array, k: int, key: str) -> Array:
        self._refuse_oversize(math.comb(len(features), k), k, key)
        flat = itertools.chain.from_iterable(itertools.combinations(features.tolist(), k))
        return np.fromiter(flat, np.int32).reshape(-1, k)

    def _refuse_oversize(self, subsets: int, k: int, key: str) -> None:
        limit = min(MAX_MODELS, MAX_GENES // k) // self.niche_count
        if subsets > limit:
            count = f"{subsets:,}" if subsets < 10**18 else f"about 10^{math.log10(subsets):.0f}"
            change = f"Lower {key}" if key == "beam.k_start" else f"Set {key} to a number from 1 to {limit:,}"
            raise InputError(
                f"Beam search would try {count} combinations of {k} features; with these languages and data types "
                f"the limit is {limit:,}. {change}, or preselect fewer with data.max_features_per_class."
            )


def _distinct(subsets: Array) -> Array:
    """The first of each set of features."""
    same = identities(Population.of(pack(subsets, np.zeros_like(subsets)), BIN, 0))
    return subsets[np.sort(np.unique(same, return_index=True)[1])]
