"""Names for the array types, and memory for kernels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE = 64

Array = NDArray[Any]
Columns = dict[str, Any]
"""A table: column name -> a list or array of its cells."""


def aligned_zeros(*shape: int, dtype: type = np.float64) -> Array:
    """Starting on a cache line, so that no vector load straddles two."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + len(memory) - _CACHE_LINE].view(dtype).reshape(shape)


def take(X: Array, places: Sequence[int] | Array, axis: int) -> Array:
    """Rows or columns of a matrix; without a copy if they are consecutive."""
    places = np.asarray(places, dtype=np.int64)
    consecutive = len(places) > 0 and (np.diff(places) == 1).all()
    index = slice(places[0], places[-1] + 1) if consecutive else places
    if consecutive and len(places) == X.shape[axis]:
        return X
    return X[index] if axis == 0 else X[:, index]


def in_columns(mask: Array) -> Array:
    """For each column, whether the mask is true anywhere in it."""
    return np.logical_or.reduce(mask, axis=0)
