"""The units of an abundance table, so that a model never scores numbers in other units."""

import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.matrices import Matrix, divided_by_rows, is_sparse, stored

log = logging.getLogger(__name__)

Units = Literal["fractions", "percentages", "per_million", "counts"]
WHOLES: dict[Units, float] = {"fractions": 1.0, "percentages": 100.0, "per_million": 1e6}
ROUNDING = 1.02
"""Rounded shares may add up to this much of the whole."""
_CELLS_AT_ONCE = 2**16
_IMPLAUSIBLE = 20.0


def totals(X: Matrix) -> Array:
    sums = X.sum(axis=1)
    if is_sparse(X):
        return sums
    gappy = np.isnan(sums)
    sums[gappy] = np.nansum(X[gappy], axis=1)
    return sums


def largest_of(X: Matrix) -> float:
    return float(np.fmax.reduce(stored(X), axis=None, initial=0.0))


def closed_at(sums: Array) -> Units | None:
    """The whole that the totals pile up against: none exceeds it, and a quarter of them reach it."""
    upper_quartile = np.sort(sums)[3 * len(sums) // 4]
    reached = (
        units for units, whole in WHOLES.items() if 0.97 * whole <= upper_quartile <= sums.max() <= ROUNDING * whole
    )
    return next(reached, None)


def bounded_by(sums: Array) -> Units | None:
    """What the values would be if they were shares of which some were left out."""
    return next((units for units in ("fractions", "percentages") if sums.max() <= ROUNDING * WHOLES[units]), None)


def are_whole(X: Matrix) -> bool:
    cells, step = (X.data, 2**16) if is_sparse(X) else (X, 64)
    blocks = (cells[start : start + step] for start in range(0, len(cells), step))
    return not any((block > np.floor(block)).any() for block in blocks)


def mixed_units(X: Matrix, sums: Array) -> Array | None:
    """A mask of the samples that hold fractions, if the others hold something at least ten times as large."""
    small = (sums > 0) & (sums <= ROUNDING)
    large = sums > ROUNDING
    if not (small.any() and large.any()) or X.shape[1] < 3 or are_whole(X[np.flatnonzero(small)]):
        return None
    clearly_apart = sums[large].min() >= 10 * sums[small].max() and np.median(sums[small]) > 0.05
    return small if clearly_apart and (small.sum() > 1 or sums[small][0] > 0.97) else None


def to_fractions(X: Matrix, source: str) -> Matrix:
    if (stored(X) < 0).any():
        raise InputError(
            f"{source} has negative values, so its samples cannot be divided by their totals. Check --kind and data.normalize."
        )
    sums = totals(X)
    return divided_by_rows(X, np.where(sums > 0, sums, 1.0))


def typical_values(X: Matrix, columns: Sequence[int] | Array) -> list[float]:
    """Each of those columns' median where it is above zero; 0 if it never is."""
    if is_sparse(X):
        X = X[:, columns]
        positives = (np.sort(cells[cells > 0]) for cells in np.split(X.data, X.indptr[1:-1]))
        return [float(cells[(len(cells) - 1) // 2]) if len(cells) else 0.0 for cells in positives]
    typical = []
    step = max(1, _CELLS_AT_ONCE // len(X))
    for start in range(0, len(columns), step):
        ordered = np.sort(np.fmax(X.T[columns[start : start + step]], 0.0), axis=1)
        middles = len(X) - 1 - np.count_nonzero(ordered > 0, axis=1) // 2
        typical += ordered[np.arange(len(ordered)), middles].tolist()
    return typical


def log_ratios(X: Matrix, typical: list[float]) -> Array:
    """Of each positive cell to the typical value of its column."""
    divisors = np.where(np.array(typical) > 0, typical, np.nan)
    ratios = X.data / np.repeat(divisors, np.diff(X.indptr)) if is_sparse(X) else X / divisors
    return np.log(ratios[ratios > 0])


def is_far_off(X: Matrix, typical: list[float], fewest_cells: int) -> bool:
    ratios = log_ratios(X, typical)
    return len(ratios) >= fewest_cells and bool(abs(np.median(ratios)) > np.log(_IMPLAUSIBLE))


def far_off_columns(X: Array, typical: list[float]) -> list[int]:
    """Those that are positive nearly throughout, and typically over 50 times off: metres for millimetres, or logarithms."""
    dense = np.flatnonzero((np.count_nonzero(X > 0, axis=0) >= max(5, 0.9 * len(X))) & (np.array(typical) > 0))
    ratios = np.array(typical_values(X[:1000], dense)) / np.array(typical)[dense]
    return dense[(ratios > 50) | (ratios < 1 / 50)].tolist()


def shown_units(X: Matrix, sums: Array, whole_table: bool) -> Units | None:
    """Those that a later table shows. If no feature was cut, totals somewhat under the whole are telling too."""
    if (stored(X) < 0).any():
        return None
    largest = largest_of(X)
    for units, whole in WHOLES.items():
        shares = sums / whole
        nearly_whole = np.median(shares) >= 0.5 if whole_table and units != "per_million" else shares.min() >= 0.995
        if nearly_whole and shares.max() <= ROUNDING and (units == "fractions" or largest > 2):
            return units
    return "counts" if largest >= 50 and are_whole(X) else None
