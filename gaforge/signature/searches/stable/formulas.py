"""A jury -> the formulas in Gpredomics' languages that follow its score most closely."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.errors import NoModel
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import BIN, POW2, RATIO, TER, Population, pack
from gaforge.signature.models.linear_jury import jury_scores
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.stable.forward import forward

_BLENDS = 600
_TEACHING_FEATURES = 300

Niche = tuple[int, int]
"""A language and a data type."""


def usable_niches(scorer: Scorer, languages: list[int]) -> list[Niche]:
    """Negative values have no ratio."""
    niches = [
        (language, data_type)
        for data_type, plane in enumerate(scorer.values.planes)
        for language in languages
        if language != RATIO or plane.min() >= 0
    ]
    if not niches:
        raise NoModel("No viable model: stable builds no ratio of negative values. Add ter to general.language.")
    return niches


def _votes(weights: Array, Z: Array) -> Array:
    """Each feature's say in the jury. A formula has no scales, so a feature must also follow the jury's score alone."""
    slopes = weights[0] + weights[1:].mean(axis=0)
    score = jury_scores(weights[None], Z)[0]
    covariances = Z @ (score - score.mean())
    votes: Array = np.sign(slopes) * np.sqrt(np.maximum(slopes * covariances, 0))
    return votes


def formulas_of(
    weights: Array, Z: Array, scorer: Scorer, niches: list[Niche], most: int, samples: Array, rng: Generator
) -> Population:
    """For each niche, a model of each size from 1 to the most. Sizes that the search did not reach repeat the last.

    `weights` is the jury's, views x features. It also scores blends of two samples. Those are free, and keep a few real
    samples from being fitted by chance.
    """
    pool = scorer.pool
    all_votes = _votes(weights, Z[:, samples])
    used = np.argsort(-np.abs(all_votes), kind="stable")[:_TEACHING_FEATURES]
    votes = all_votes[used] if all_votes.any() else pool.chosen.direction[used].astype(float)
    first, second = rng.choice(samples, (2, _BLENDS))
    blends = np.where(rng.random((len(used), _BLENDS)) < 0.5, first, second)
    columns = np.hstack([np.tile(rng.permutation(samples)[:_BLENDS], (len(used), 1)), blends])
    teacher = jury_scores(weights[None, :, used], Z[used[:, None], columns])[0].astype(float)
    teacher = (teacher - teacher.mean()) / (teacher.std() or 1)

    paths = []
    for language, data_type in niches:
        support = np.maximum(votes, 0) if language == BIN else np.abs(votes)
        offered = np.argsort(-support, kind="stable")[: min(most + 10, np.count_nonzero(support))]
        options = np.sign(votes[offered]).astype(np.int64)[:, None] * ((4, 2, 1) if language == POW2 else (1,))
        # About the least value that a present feature has.
        offset = (3 * pool.epsilon if pool.data_types[data_type] == "raw" else 1.0) * (language == RATIO)
        values = scorer.values.planes[data_type][used[offered, None], columns[offered]]
        chosen, coefficients = forward(values, options, teacher, most, offset, language in (TER, RATIO))
        genes = np.full((most, most), PAD)
        entered = np.tri(most, len(chosen), dtype=bool)
        genes[:, : len(chosen)] = np.where(entered, pack(used[offered[chosen]], coefficients), PAD)
        paths.append(Population.of(genes, language, data_type))
    return Population.join(paths)
