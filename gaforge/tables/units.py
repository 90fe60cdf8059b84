"""The scale of an abundance table, so that a model never scores numbers in other units."""

import logging
from typing import Literal

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.errors import InputError

log = logging.getLogger(__name__)

Scale = Literal["fractions", "percentages", "counts", "other"]
TOTALS = {"fractions": 1.0, "percentages": 100.0}
_IMPLAUSIBLE = 20.0


def totals(X: Array) -> Array:
    return np.sum(X, axis=1, where=~np.isnan(X))


def scale_of(X: Array, whole: bool = True) -> Scale:
    """`whole` says that no features were cut, so that a total somewhat under 1 or 100 is telling too."""
    sums, largest = totals(X), np.fmax.reduce(X, axis=None)
    if not np.fmin.reduce(X, axis=None) >= 0:
        return "other"
    for scale in ("fractions", "percentages"):
        shares = sums / TOTALS[scale]
        closed = np.median(shares) >= 0.5 if whole else shares.min() >= 0.995
        if closed and shares.max() <= 1.02 and (scale == "fractions" or largest > 2):
            return scale
    if largest > 100 and np.ptp(sums) <= 1e-4 * sums.max() and X.shape[1] > 1 < len(X):  # such as counts per million
        return "counts"
    # Small whole numbers are more likely genotypes or presence than reads.
    return "counts" if largest >= 50 and not any((row % 1 > 0).any() for row in X) else "other"


def to_be_normalized(scale: Scale, n_features: int, config: Config) -> bool:
    """A handful of whole-number columns are measurements, not reads."""
    reads = scale == "counts" and n_features >= 20 and config.general.algo == "stable"
    return reads if config.data.normalize is None else config.data.normalize


def to_fractions(X: Array, source: str) -> Array:
    if (X < 0).any():
        raise InputError(
            f"{source} has negative values, so its samples cannot be divided by their totals (data.normalize)."
        )
    sums = totals(X)
    return X / np.where(sums > 0, sums, 1.0)[:, None]


def typical_values(X: Array) -> list[float]:
    """Each column's median where it is above zero; 0 if it never is."""
    ordered = np.sort(np.where(X > 0, X, 0.0), axis=0)
    return ordered[len(X) - 1 - np.count_nonzero(ordered, axis=0) // 2, np.arange(X.shape[1])].tolist()


def converted(X: Array, given: Scale, wanted: Scale, source: str) -> Array:
    if given == wanted or "other" in (given, wanted):
        return X
    if wanted == "counts":
        raise InputError(
            f"{source} holds {given}, and the model was trained on counts. Give counts, or train with data.normalize."
        )
    log.warning(f"{source} holds {given}; they were converted to the model's {wanted}.")
    return to_fractions(X, source) * TOTALS[wanted] if given == "counts" else X * TOTALS[wanted] / TOTALS[given]


def refuse_implausible(X: Array, sums: Array, typical: list[float], wanted: Scale, source: str) -> None:
    """For a table whose totals do not tell its units: its values should resemble those of the training table."""
    ratios = X / np.where(np.array(typical) > 0, typical, np.nan)
    ratios = ratios[ratios > 0]
    too_large = wanted in TOTALS and sums.max() > 1.02 * TOTALS[wanted]
    far = len(ratios) > 0 and abs(np.log(np.median(ratios))) > np.log(_IMPLAUSIBLE)
    if wanted != "other" and (too_large or far or (X < 0).any()):
        raise InputError(
            f"{source} does not look like the {wanted} that the model was trained on, and its totals do not tell "
            "its units. Give the whole table, or state them with --units fractions, percentages or counts."
        )
