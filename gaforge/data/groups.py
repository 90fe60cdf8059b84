"""Evidence that rows belong together: values that carry one target, and duplicates."""

import math

import numpy as np

from gaforge.arrays import Array
from gaforge.targets import Target

MANY_GROUPS = 8
_BEYOND_CHANCE = 4.0
_PROBED_COLUMNS = 60
_TELLING_COLUMNS = 20
"""Different samples often agree in fewer, so the target must agree too."""


def codes_of(values: Array) -> Array:
    """A number for each distinct value; each gap is a value of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def joined(first: Array, second: Array) -> Array:
    """Rows that share either code share one. It is the lowest of their first codes."""
    while True:
        lowest = np.full(second.max() + 1, first.max())
        np.minimum.at(lowest, second, first)
        renamed = np.arange(first.max() + 1)
        np.minimum.at(renamed, first, lowest[second])
        while ((further := renamed[renamed]) != renamed).any():
            renamed = further
        if (renamed[first] == first).all():
            return first
        first = renamed[first]


def agreement(codes: Array, signals: Array) -> tuple[float, float]:
    """How alike the rows of one code are, from 0 by chance to 1, and its degrees of freedom.

    `signals` is rows x any number of columns. This is the intraclass correlation of an analysis of variance.
    """
    sizes = np.bincount(codes)
    freedom = len(codes) - np.count_nonzero(sizes)
    overall = signals.var(axis=0, ddof=1).sum() if freedom else 0.0
    if not overall > 0:
        return 0.0, 0.0
    means = np.column_stack([np.bincount(codes, column) / np.maximum(sizes, 1) for column in signals.T])
    return float(1 - ((signals - means[codes]) ** 2).sum() / freedom / overall), float(freedom)


def carries_target(values: Array, target: Target, others: Array, is_number: bool) -> bool:
    """Whether many values each come with nearly one target. `others` holds the other features of the rows."""
    codes = codes_of(values)
    repeated = np.bincount(codes)[codes] > 1
    if len(np.unique(codes[repeated])) < MANY_GROUPS or np.bincount(codes).max() > len(codes) / 3:
        return False
    if is_number and repeated.mean() < 0.5 and (values > np.floor(values)).any():  # a measurement with some ties
        return False
    signals = target.signals()
    alike = _agreement_beyond_chance(codes[repeated], target.take(np.flatnonzero(repeated)), signals[repeated])
    if not alike:
        return False
    if _resemble_only_each_other(codes, others, is_number):
        return True
    # A measurement that the target follows smoothly is a predictor: its neighbouring values agree as well.
    is_smooth = is_number and _neighbour_agreement(codes, signals) > alike / 2
    return alike >= target.least_group_agreement and not is_smooth


def _agreement_beyond_chance(codes: Array, target: Target, signals: Array) -> float:
    """0 unless it is high, and no luck."""
    alike, freedom = agreement(codes, signals)
    return alike if alike >= 0.6 and alike * math.sqrt(2 * target.rare_share() * freedom) >= _BEYOND_CHANCE else 0.0


def numbering_agreement(values: Array, target: Target) -> float:
    """How alike the targets of one value are, if the values are numbered as subjects are; else 0.

    Subjects are often numbered arm by arm or by size, so a target may follow their numbers as it would a measurement.
    But the numbers are consecutive, and have as many rows each, or start at 1 and stand in blocks.
    """
    levels, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) < MANY_GROUPS or np.median(sizes) < 2 or (levels != np.floor(levels)).any():
        return 0.0
    are_consecutive = levels[-1] - levels[0] < 1.25 * len(levels)
    in_blocks = levels[0] == 1 and np.count_nonzero(np.diff(codes)) < len(levels)
    if not (are_consecutive and (in_blocks or np.median(sizes) == sizes.max())):
        return 0.0
    return _agreement_beyond_chance(codes, target, target.signals())


def _neighbour_agreement(codes: Array, signals: Array) -> float:
    """As `agreement`, between one row of each code and one of the next."""
    ones = signals[np.unique(codes, return_index=True)[1]]
    return float(1 - (np.diff(ones, axis=0) ** 2).mean(axis=0).sum() / 2 / (signals.var(axis=0).sum() or 1))


def _resemble_only_each_other(codes: Array, others: Array, is_number: bool) -> bool:
    others = others[:, :: 1 + others.shape[1] // _PROBED_COLUMNS]
    ranks = [np.searchsorted(np.sort(column), column) for column in others.T if not np.isnan(column).all()]
    if not ranks:
        return False
    signals = np.column_stack(ranks).astype(float)
    alike = agreement(codes, signals)[0]
    return alike - (_neighbour_agreement(codes, signals) if is_number else 0) > 0.4


def repeating_columns(X: Array) -> list[int]:
    """Those with many values that each repeat, to judge by the first rows."""
    ordered = np.sort(X[: max(1000, 10 * math.isqrt(len(X)))], axis=0)
    repeats = ordered[1:] == ordered[:-1]
    starts = np.count_nonzero(repeats[1:] > repeats[:-1], axis=0) + repeats[:1].sum(axis=0)
    return np.flatnonzero(starts >= min(MANY_GROUPS, len(ordered) // 8)).tolist()


def duplicate_codes(X: Array, y: Array | None = None) -> Array | None:
    """A code for each row, which equal rows share. None unless some are equal beyond what their columns' values explain."""
    if len(X) < 2 or not X.shape[1]:
        return None
    if y is not None and X.shape[1] < _TELLING_COLUMNS:
        X = np.column_stack([X, y])
    if len(np.unique(X[:, 0], equal_nan=True)) == len(X):
        return None
    codes = np.unique(row_hashes(X), return_inverse=True)[1]
    sizes = np.bincount(codes)
    rows = np.flatnonzero(sizes[codes] > 1)
    if not len(rows):
        return None
    # How many others would equal each row, if the columns were independent.
    expected = np.full(len(rows), float(len(X)))
    firsts = np.unique(codes, return_index=True)[1]
    all_pairs = len(X) ** 2 / 2
    for column in X.T[:: 1 + X.shape[1] // 500]:
        values = np.unique(column, return_inverse=True)[1]
        shares = np.bincount(values[firsts]) / len(firsts)
        expected *= shares[values[rows]]
        all_pairs *= float(shares @ shares)
    found = (sizes * (sizes - 1) / 2).sum()
    is_real = np.zeros(len(X), dtype=bool)
    is_real[rows] = expected < 0.1
    if not is_real.any() or (all_pairs > 0.02 and found < 4 + 4 * all_pairs):
        return None
    return np.where(is_real, codes, len(sizes) + np.arange(len(X)))


def row_hashes(X: Array) -> Array:
    multipliers = np.asarray(np.random.default_rng(0).integers(2**63, size=X.shape[1]), np.uint64) * 2 + 1
    found = np.zeros(len(X), np.uint64)
    step = max(1, 200_000 // len(X))
    for start in range(0, X.shape[1], step):
        bits = (X[:, start : start + step] + 0.0).view(np.uint64)
        # Round numbers differ in their high bits alone, which a product would push out.
        bits ^= bits >> np.uint64(32)
        bits *= multipliers[start : start + step]
        bits ^= bits >> np.uint64(29)
        found += bits.sum(axis=1)
    return found
