"""Rows that sum up the other rows, such as Total and Average."""

import re
import warnings
from collections.abc import Iterable

import numpy as np

from gaforge.arrays import Array

_CERTAIN = r"(?:grand[ _])?(?:totals?|sum|mean|average)"
_POSSIBLE = r"(?:row|col)[ _.]?(?:sum|mean)s?|total[ (].{1,20}|avg|median|min(?:imum)?|max(?:imum)?|sd|std?\.? ?dev|std|count|(?:25|50|75)%"
_SUMMARY_NAME = re.compile(rf"\n(?![A-Za-z]\d)((?i:({_CERTAIN})|{_POSSIBLE}):?)(?=\n)")
_PROBED_COLUMNS = 40


def summary_names(names: Iterable[str]) -> dict[str, bool]:
    """The names that a summary may have, each with whether nothing else would have it."""
    return {found[1]: bool(found[2]) for found in _SUMMARY_NAME.finditer("\n" + "\n".join(names) + "\n")}


def resolution(values: Array) -> float:
    """The last decimal place that the values were written to."""
    values = values[np.isfinite(values)]
    for digits in range(10):
        if np.allclose(values, values.round(digits), rtol=1e-13, atol=0):
            return 10.0**-digits
    return 1e-10


def summary_rows(X: Array, named: list[int]) -> list[int]:
    """The rows of X that hold a statistic of the others. Only a sum, or a sum with its mean, is known without a name."""
    if len(X) - len(named) < 2 or not X.shape[1]:
        return []
    probe = X[:, :_PROBED_COLUMNS]
    if np.count_nonzero(probe[:200] > 0) < probe[:200].size / 4:  # sparse: take columns that hold something
        probe = X[:, np.sort(np.argsort(-np.count_nonzero(X[:200] > 0, axis=0), kind="stable")[:_PROBED_COLUMNS])]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        others = np.delete(probe, named, axis=0) if named else probe
        found = [row for row in named if _is_statistic(probe[row], others)]
        rest = np.delete(np.arange(len(X)), found)
        return found + rest[_sum_and_mean(probe[rest] if found else probe)].tolist()


def _is_statistic(row: Array, others: Array) -> bool:
    given = ~np.isnan(row)
    if not given.any():
        return False
    others = others[:, given]
    statistics = (
        *(function(others, axis=0) for function in (np.nansum, np.nanmean, np.nanmedian, np.nanmin, np.nanmax)),
        *np.nanpercentile(others, [25, 75], axis=0),
        np.nanstd(others, axis=0, ddof=1),
        np.count_nonzero(~np.isnan(others), axis=0),
    )
    slack = resolution(row) * 0.51
    agreeing = np.any([np.isclose(row[given], value, rtol=0.002, atol=slack) for value in statistics], axis=0)
    return bool(agreeing.mean() >= 0.75)


def _sum_and_mean(X: Array) -> list[int]:
    """A sum row is half of each column's total, or a little less if a mean row stands beside it."""
    if len(X) < 5:
        return []
    totals = X.sum(axis=0)
    gappy = np.isnan(totals)
    totals[gappy] = np.nansum(X[:, gappy], axis=0)
    telling = np.flatnonzero(totals)
    if len(telling) < 2:
        return []
    samples = len(X) - 2
    mean = totals / (2 * samples + 1)
    if row := _rows_like(X, totals / 2, telling):
        return row
    both = _rows_like(X, mean * samples, telling) + _rows_like(X, mean, telling)
    return both if len(set(both)) == 2 else []


def _rows_like(X: Array, expected: Array, columns: Array) -> list[int]:
    """The one row that has the expected values in those columns, where it is not empty, up to rounding."""
    for column in columns[-1], columns[0]:
        distance = np.abs(X[:, column] - expected[column])
        row = int(np.nanargmin(distance))
        given = X[row, columns]
        filled = ~np.isnan(given)
        slack = min(resolution(given), 0.1) * 0.6
        agreeing = np.isclose(given[filled], expected[columns][filled], rtol=2e-4, atol=slack)
        if agreeing.sum() >= 2 and agreeing.mean() >= 0.75 and len(np.unique(given[filled][agreeing])) > 1:
            return [row]
    return []
