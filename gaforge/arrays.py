"""Names for the array types, and memory for kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Any]
"""A table: column name -> a list or array of its cells."""


def aligned_zeros(*shape: int) -> Array:
    """Starting on a cache line, so that no vector load straddles two."""
    memory = np.zeros(math.prod(shape) + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)
