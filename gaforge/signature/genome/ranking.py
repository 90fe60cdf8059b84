"""The order of models, clones and diversity."""

import numpy as np

from gaforge.arrays import Array
from gaforge.jit import kernel
from gaforge.signature.genome.population import LANGUAGES, RATIO, Population

_BLOCK = 1024
_TIED_DECIMALS = 6


def identities(models: Population) -> Array:
    """Equal for clones: the same genes, language and data type."""
    return _hashes(models.genes, models.k, models.niche)


def rank_order(fit: Array, k: Array, identity: Array) -> Array:
    """Best first, without clones. Fits that agree to six decimals tie, and the smaller model leads."""
    # Plain sorts of numbers that carry their position in their last bits: several times faster than any argsort.
    bits = max(len(fit) - 1, 1).bit_length()
    positions = np.arange(len(fit), dtype=np.uint64)
    mask = np.uint64(2**bits - 1)
    order = (np.sort(identity & ~mask | positions) & mask).astype(np.int64)
    distinct = order[np.append(True, np.diff(identity[order]) != 0)]

    unit = min(1.0, 10 ** np.ceil(np.log10(np.abs(fit).max() or 1)))  # an RMSE has the target's units
    loss = np.round(-fit[distinct] / unit * 10**_TIED_DECIMALS)
    level = loss - loss.min()
    n_sizes = int(k.max()) + 1
    if not level.max() * n_sizes < 2.0 ** (62 - bits):
        level = np.unique(loss, return_inverse=True)[1]
    keys = (level.astype(np.int64) * n_sizes + k[distinct]) << bits
    return distinct[np.sort(keys | np.arange(len(distinct))) & int(mask)]


def ranked(models: Population) -> Population:
    return models.take(rank_order(models.fit, models.k, identities(models)))


def diverse(models: Population, min_distance: float) -> Array:
    """Going best first, the models at least that signed Jaccard distance from all those kept in their group.

    A group is a data type's ratios, or its sums.
    """
    kept = np.ones(len(models), dtype=bool)
    if min_distance > 0:
        groups = models.data_type * len(LANGUAGES) + (models.language == RATIO)
        signed = np.where(models.used, models.features * 2 + (models.coefficients > 0), 0)
        signed = (np.cumsum(np.bincount(signed.ravel()) > 0) - 1)[signed]
        for group in np.unique(groups):
            members = groups == group
            kept[members] = _spread_out(signed[members], models.k[members], signed.max() + 1, min_distance)
    return np.flatnonzero(kept)


@kernel
def _hashes(genes: Array, k: Array, niche: Array) -> Array:
    hashes = np.empty(len(k), np.uint64)
    for model in range(len(k)):
        total = np.uint64(niche[model])
        for place in range(k[model]):
            mixed = np.uint64(genes[model, place]) * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
            total += mixed ^ (mixed >> np.uint64(29))
        hashes[model] = total
    return hashes


@kernel
def _spread_out(items: Array, k: Array, n_items: int, min_distance: float) -> Array:
    """Each pass keeps a block of models and strikes out the later ones that are too near any of those."""
    alive = np.ones(len(k), np.bool_)
    shared = np.empty(_BLOCK, np.int32)
    sizes = np.empty(_BLOCK, np.int32)
    start = 0
    while start < len(k):
        holds = np.zeros((n_items, _BLOCK), np.uint8)
        kept = 0
        first = start
        start = len(k)
        for model in range(first, len(k)):
            if not alive[model]:
                continue
            shared[:kept] = 0
            for place in range(k[model]):
                holders = holds[items[model, place]]
                for slot in range(kept):
                    shared[slot] += holders[slot]
            near = 0
            for slot in range(kept):
                union = sizes[slot] + k[model] - shared[slot]
                near += union - shared[slot] < min_distance * union - 1e-9
            if near:
                alive[model] = False
            elif kept < _BLOCK:
                for place in range(k[model]):
                    holds[items[model, place], kept] = 1
                sizes[kept] = k[model]
                kept += 1
            else:
                start = min(start, model)
    return alive
