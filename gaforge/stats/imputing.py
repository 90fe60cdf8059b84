"""What stands in for the missing cells of each column."""

import numpy as np

from gaforge.arrays import Array


def medians(X: Array) -> Array:
    """0 for a column without values."""
    ordered = np.sort(X, axis=0)
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    columns = np.arange(X.shape[1])
    middle = (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2
    return np.where(counts > 0, middle, 0.0)


def low_values(X: Array) -> Array:
    """Half the lowest value, as is usual for intensities; for logarithms that would be far too low."""
    lowest = np.nan_to_num(np.fmin.reduce(X, axis=0))
    return np.maximum(lowest - (medians(X) - lowest) / 2, np.where(lowest >= 0, lowest / 2, -np.inf))
