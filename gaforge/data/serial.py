"""Evidence that the target follows the order of the rows."""

import math

import numpy as np

from gaforge.targets import Target

BEYOND_CHANCE = 3.3
"""Standard errors; a one-sided p of 0.0005."""
FOLLOWS_ORDER = 2.8
"""Fewer suffice for validating forwards, which cannot flatter."""
_FEWEST_ROWS = 8


def serial_evidence(target: Target) -> float:
    """By how many standard errors neighbouring targets are more alike than in a random order."""
    target = target.take(target.known)
    count = len(target)
    if count < _FEWEST_ROWS or not target.varies:
        return 0.0
    signals = target.signals()
    signals -= signals.mean(axis=0)
    lagged = np.sum(signals[1:] * signals[:-1]) / np.sum(signals**2) + 1 / count
    position = np.linspace(-1, 1, count)
    trend = np.abs(position @ signals) / np.sqrt(position @ position * np.sum(signals**2, axis=0))
    return float(max(lagged, trend.max()) * math.sqrt(count - 1))
