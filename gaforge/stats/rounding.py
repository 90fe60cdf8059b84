"""Constants with few digits, so that a printed model is the model."""

from typing import Any

import numpy as np

DIGITS = 3


def rounded(values: Any, like: Any = None, digits: int = DIGITS) -> Any:
    """To the decimal place at which `like`, or else each value itself, has so many significant digits."""
    size = np.abs(values if like is None else like)
    places = digits - 1 - np.floor(np.log10(np.where(size > 0, size, 1.0)) + 1e-9)
    # Whole powers of ten are exact, so the result is the number nearest to its decimal.
    up = 10.0 ** np.clip(places, 0, 300)
    down = 10.0 ** np.clip(-places, 0, 300)
    return np.round(values * up / down) * down / up + 0.0
