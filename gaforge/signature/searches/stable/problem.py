"""A training set as `stable` works on it. Tables are features x samples, in single precision."""

from dataclasses import dataclass, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.matrices import dense_columns, stored
from gaforge.parallel import map_slices
from gaforge.signature.models.scales import Standard, standardised
from gaforge.signature.scoring.known import Known
from gaforge.signature.scoring.pool import PAST_ROUNDING, Pool, lowest_value, some_cells
from gaforge.stats.design import Design, Split
from gaforge.stats.rounding import DIGITS, rounded
from gaforge.targets import Target

FOLDS = 5
_SKEWED = 1.0
"""Above this median skewness, values count by their logarithms."""
_DOUBT_IN_SUBJECTS = 75.0
_CHUNK_CELLS = 2**18
_CACHED_CELLS = 2**16


@dataclass(frozen=True)
class Problem:
    train: Dataset
    rows: Array
    """Its samples, in the order of all that follows."""
    pool: Pool
    scale: Standard
    Z: Array
    variation: Array
    """Each feature's standard deviation before it was standardised; 0 if it is constant or barred."""
    target: Target
    """Standardised, with weights that sum to what the samples are worth."""
    design: Design
    known: Known
    resamples: list[Split]

    @classmethod
    def of(cls, train: Dataset, rows: Array, pool: Pool, resamples: int, context: Context) -> "Problem":
        target = train.target.take(rows)
        design = train.design.take(rows)
        splits = _resamples(target, design, resamples, context)
        if target.weights is not None:
            target = replace(target, weights=target.weights * target.worth / target.weights.sum())
        target = target.standardised()
        known = Known.of(train, rows, target)
        scale, Z, variation = _standardise(train, rows, pool, known.shares, context.threads)
        if not variation.any():
            raise NoModel("No viable model: no feature varies among the training samples.")
        return cls(train, rows, pool, scale, Z, variation, target, design, known, splits)

    @property
    def shares(self) -> Array:
        return self.known.shares.astype(np.float32)

    @property
    def left_out(self) -> Array:
        """The samples that each resample leaves out, one resample after the other."""
        return np.concatenate([split.held_out for split in self.resamples])

    @property
    def passes(self) -> float:
        """How many times `left_out` covers the samples."""
        return len(self.left_out) / len(self.rows)

    @property
    def n_subjects(self) -> float:
        """How many independent samples they are worth."""
        groups = self.design.groups
        independent = 1.0 if groups is None else len(np.unique(groups)) / len(groups)
        return float(self.target.counts.sum()) * independent

    @property
    def doubt(self) -> float:
        """How far a feature that hardly varies is held back. Among many subjects, a rare taxon can prove itself."""
        return _DOUBT_IN_SUBJECTS / self.n_subjects

    def cells(self, features: Array | slice) -> Array:
        return _cells(self.train, self.rows, self.pool.chosen.columns[features])


def mean_products(first: Array, second: Array, shares: Array, bounds: tuple[float, float] | None = None) -> Array:
    """For each feature, over the samples; `first` is clipped to the bounds. `shares` is samples, or samples x sets.

    In parts that stay in the processor's cache.
    """
    step = max(1, _CACHED_CELLS // first.shape[1])
    parts = (slice(start, start + step) for start in range(0, len(first), step))
    return np.concatenate(
        [((first[part].clip(*bounds) if bounds else first[part]) * second[part]) @ shares for part in parts]
    )


def _cells(train: Dataset, rows: Array, columns: Array) -> Array:
    return dense_columns(train.X, columns).T.take(rows, axis=1)


def _resamples(target: Target, design: Design, count: int, context: Context) -> list[Split]:
    folds = min(FOLDS, target.most_inner_folds(design), len(target) // 2)
    if folds < 2:
        raise NoModel(
            f"The stable search leaves samples out, so it needs at least 4, and two of each class. It has {target.in_words()}."
        )
    resamples = []
    for number in range(count):
        if number % folds == 0:
            splits = design.inner_folds(target.strata, folds, context.rng("resample folds", number // folds)).splits()
        split = splits[number % folds % len(splits)]
        if len(split.held_out) and target.take(split.training).varies:
            resamples.append(split)
    if not resamples:
        raise NoModel("No viable model: the target does not vary once some samples are left out.")
    return resamples


def _standardise(train: Dataset, rows: Array, pool: Pool, shares: Array, threads: int) -> tuple[Standard, Array, Array]:
    floor = _floor(train, pool)
    Z = np.empty((len(pool), len(rows)), np.float32)
    typical, spread, variation = np.empty((3, len(pool)))

    def work(part: slice) -> None:
        cells = _cells(train, rows, pool.chosen.columns[part])
        values = cells if floor is None else np.log(cells + floor)
        mean = values @ shares
        deviation = np.sqrt((values - mean[:, None]) ** 2 @ shares)
        usable = (np.ptp(values, axis=1) > 0) & (deviation > 1e-100) & (pool.prior_weight[part] > 0)
        variation[part] = deviation * usable
        spread[part] = rounded(np.where(usable, deviation, 1.0))
        if floor is None:
            typical[part] = rounded(mean, like=spread[part])
        else:
            typical[part] = rounded(np.exp(mean), like=np.exp(mean) * np.minimum(10 * spread[part], 1))
        Z[part] = standardised(cells, floor, typical[part], spread[part]) * usable[:, None]

    map_slices(work, len(pool), _CHUNK_CELLS // len(rows), threads)
    scale = Standard(
        features=pool.names, fill=pool.fill.tolist(), typical=typical.tolist(), spread=spread.tolist(), floor=floor
    )
    return scale, Z, variation


def _floor(train: Dataset, pool: Pool) -> float | None:
    """What is added before the logarithm is taken; None if the values are better as they are."""
    if stored(train.X).min(initial=0) < 0:
        return None
    cells = some_cells(train.X, pool.chosen.columns)
    centred = (cells - cells.mean(axis=0))[:, np.ptp(cells, axis=0) > 0]
    if not centred.size:
        return None
    centred /= np.abs(centred).max(axis=0)
    squares = centred * centred
    skewness = (squares * centred).mean(axis=0) / squares.mean(axis=0) ** 1.5
    return floor_of(cells, pool) if np.median(skewness) > _SKEWED else None


def floor_of(cells: Array, pool: Pool) -> float:
    return pool.stated_epsilon or float(rounded(lowest_value(cells) * PAST_ROUNDING, digits=DIGITS - 1))
