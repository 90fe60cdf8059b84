"""One resample of `stable`: a chain of short searches, each on what the earlier ones left unexplained."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import Stable
from gaforge.errors import NoModel
from gaforge.parallel import map_slices
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import BIN, POW2, RATIO, TER, Models, pack
from gaforge.signature.models.committee import balance_offsets, opinions
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.scoring.scores import Values
from gaforge.signature.searches.stable.forward import correlations, forward
from gaforge.stats.logistic import sigmoid

_MOST_CANDIDATES = 1000
_TOTAL_STEP = 4.0
"""The chain's steps add up to this many logits, which is well short of fitting the samples.

A standard deviation of a continuous target counts as 2.5 logits.
"""
_OFFERED = 20
_TURNS = {"log": 2, "raw": 2, "prev": 1, "zscore": 2}


@dataclass
class Experts:
    models: Models
    weights: Array
    offsets: Array
    intercept: float

    def score(self, values: Values) -> Array:
        return self.weights @ opinions(self.models, values, self.offsets) + self.intercept

    @classmethod
    def mean(cls, chains: list["Experts"]) -> "Experts":
        weights = np.concatenate([chain.weights for chain in chains]) / len(chains)
        offsets, intercept = (
            np.concatenate([chain.offsets for chain in chains]),
            np.mean([chain.intercept for chain in chains]),
        )
        return cls(Models.join([chain.models for chain in chains]), weights, offsets, float(intercept))


class _Niche:
    """A language and data type on the samples of one resample, cut down to its most promising features."""

    def __init__(self, scorer: Scorer, language: int, data_type: int, samples: Array) -> None:
        self.language, self.data_type, pool = language, data_type, scorer.pool
        self.offset = balance_offsets(pool.data_types, pool.epsilon)[data_type]
        planes, y = scorer.values.planes, scorer.measure.y
        self.features = np.arange(len(pool))
        if len(pool) > _MOST_CANDIDATES:
            screened = pool.data_types.index("log") if language == RATIO and "log" in pool.data_types else data_type
            shares = np.bincount(samples, minlength=len(y)) / len(samples)
            rows = scorer.values.padded[screened]
            evidence = np.concatenate(
                map_slices(lambda part: correlations(rows[part], shares, y), len(pool), 2**20 // len(y), scorer.threads)
            )
            strength = (np.maximum(evidence, 0) if language == BIN else np.abs(evidence)) * np.sqrt(pool.prior_weight)
            self.features = np.sort(np.argsort(-strength.round(9), kind="stable")[:_MOST_CANDIDATES])
        self.values, self.prior = (
            planes[data_type, self.features].take(samples, axis=1),
            pool.prior_weight[self.features],
        )
        if language == RATIO:  # a ratio acts through logarithms, so its features are judged by theirs
            self.marginal = correlations(
                np.log1p(self.values / self.offset), np.full(len(samples), 1 / len(samples)), y[samples]
            )


def expert_niches(scorer: Scorer, languages: list[int]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The experts' niches in the order of their turns, and the signature's niches.

    Raw values serve experts as ratios where they can, and the other types as sums. Negative values have no balance.
    """
    summed = next((language for language in (TER, POW2, BIN) if language in languages), None)
    turns, niches = [], []
    for data_type, name in enumerate(scorer.pool.data_types):
        usable = [language for language in languages if language != RATIO or scorer.values.planes[data_type].min() >= 0]
        niches += [(language, data_type) for language in usable]
        language = RATIO if RATIO in usable and (name == "raw" or summed is None) else summed
        turns += [(turn, language, data_type) for turn in range(_TURNS[name]) if language is not None]
    if not turns:
        raise NoModel("No viable model: stable builds no ratio of negative values. Add ter to general.language.")
    return [(language, data_type) for _, language, data_type in sorted(turns)], niches


def grow_chain(
    scorer: Scorer, settings: Stable, turns: list[tuple[int, int]], samples: Array, rng: Generator
) -> Experts:
    y = scorer.measure.y[samples]
    niches = {key: _Niche(scorer, *key, samples) for key in dict.fromkeys(turns)}
    genes = np.full((settings.searches, settings.search_size), PAD)
    continuous = not scorer.target.is_discrete
    y = (y - y.mean()) / y.std() if continuous else y
    weights, intercept = np.zeros(settings.searches), 0.0 if continuous else float(np.log(y.mean() / (1 - y.mean())))
    total_step = _TOTAL_STEP / 2.5 if continuous else _TOTAL_STEP
    explained = np.full(len(y), intercept)
    order = [niches[turns[number % len(turns)]] for number in range(settings.searches)]
    boosted = sum(niche.language != RATIO for niche in order)
    for number, niche in enumerate(order):
        is_ratio = niche.language == RATIO
        drawn = rng.integers(len(y), size=len(y))
        if is_ratio:  # balances pool related features, which works best on the target itself
            target, evidence = y, niche.marginal
        else:
            target = y - (explained if continuous else sigmoid(explained))
            evidence = correlations(niche.values, np.bincount(drawn, minlength=len(y)) / len(y), target)
        appeal = (np.maximum(evidence, 0) if niche.language == BIN else np.abs(evidence)) ** 3 * niche.prior
        offered = np.argsort(rng.exponential(size=len(appeal)) / np.maximum(appeal, 1e-200))[
            : min(_OFFERED, np.count_nonzero(appeal > 1e-24))
        ]
        signs, aim = np.where(evidence[offered] < 0, -1, 1), target[drawn] - target[drawn].mean()
        chosen, coefficients = forward(
            niche.values[offered].take(drawn, axis=1),
            signs[:, None],
            aim,
            settings.search_size,
            niche.offset * is_ratio,
            is_ratio,
        )
        if len(chosen) < 1 + is_ratio:
            continue
        rows = niche.values[offered[chosen]]
        above, below = (coefficients > 0) @ rows, (coefficients < 0) @ rows
        opinion = np.log((above + niche.offset) / (below + niche.offset)) if is_ratio else above - below
        genes[number, : len(chosen)] = pack(niche.features[offered[chosen]], coefficients)
        weights[number] = total_step / (boosted or len(order)) / opinion.std()
        intercept -= weights[number] * opinion.mean()
        if not is_ratio:
            explained += weights[number] * (opinion - opinion.mean())
    language, data_type, offsets = (
        np.array([getattr(niche, name) for niche in order]) for name in ("language", "data_type", "offset")
    )
    found = weights > 0
    return Experts(Models.of(genes, language, data_type).take(found), weights[found], offsets[found], intercept)
