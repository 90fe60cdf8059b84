"""A jury -> the small signatures that follow its score most closely."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import BIN, POW2, RATIO, TER, Models, pack
from gaforge.signature.models.committee import balance_offsets
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.scoring.scores import Values
from gaforge.signature.searches.stable.experts import Experts
from gaforge.signature.searches.stable.forward import forward

_BLENDS = 600


def distil(
    experts: Experts, scorer: Scorer, most: int, niches: list[tuple[int, int]], samples: Array, rng: Generator
) -> Models:
    """For each niche, a model of each size from 1 to the most. Sizes that the search did not reach repeat the last.

    The jury also scores blends of two samples. Those are free, and keep a few real samples from being fitted by chance.
    """
    pool = scorer.pool
    models = experts.models
    used = np.flatnonzero(models.usage(len(pool)))
    first, second = rng.choice(samples, (2, _BLENDS))
    blends = np.where(rng.random((len(used), _BLENDS)) < 0.5, first, second)
    columns = np.hstack([np.tile(rng.permutation(samples)[:_BLENDS], (len(used), 1)), blends])
    values = Values(len(pool.data_types), *columns.shape)
    values.planes[:] = scorer.values.planes[:, used[:, None], columns]
    places = np.searchsorted(used, np.arange(len(pool)))
    target = Experts(models.renumbered(places), experts.weights, experts.offsets, 0.0).score(values)
    target = (target - target.mean()) / (target.std() or 1)

    votes = np.bincount(places[models.features[models.used]], np.sign(models.coefficients[models.used]), len(used))
    if not votes.any():  # the experts disagree on every sign
        votes = pool.chosen.direction[used].astype(float)
    offsets, paths = balance_offsets(pool.data_types, pool.epsilon), []
    for language, data_type in niches:
        support = np.maximum(votes, 0) if language == BIN else np.abs(votes)
        offered = np.argsort(-support, kind="stable")[: min(2 * most + 10, np.count_nonzero(support))]
        options = np.sign(votes[offered]).astype(np.int64)[:, None] * ((4, 2, 1) if language == POW2 else (1,))
        offset = offsets[data_type] * (language == RATIO)
        chosen, coefficients = forward(
            values.planes[data_type, offered], options, target, most, offset, language in (TER, RATIO)
        )
        genes = np.full((most, most), PAD)
        genes[:, : len(chosen)] = np.where(
            np.tri(most, len(chosen), dtype=bool), pack(used[offered[chosen]], coefficients), PAD
        )
        paths.append(Models.of(genes, language, data_type))
    return Models.join(paths)
