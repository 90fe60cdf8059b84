"""95% intervals by formula."""

import math

import numpy as np

from gaforge.stats.fbm import lower_bound

Z = 1.959963984540054


def t_quantile(freedom: float) -> float:
    """Student's counterpart of Z."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def rate_interval(rate: float, size: float) -> tuple[float, float]:
    """Wilson's, which stays wide when no sample is wrong."""
    return lower_bound(rate, size, 0.05, "wilson"), 1 - lower_bound(1 - rate, size, 0.05, "wilson")


def auc_interval(auc: float, negatives: float, positives: float) -> tuple[float, float]:
    """Every θ within z standard errors of the estimate, with Hanley and McNeil's variance at θ, made symmetric."""
    theta = np.linspace(0, 1, 2001)
    spread = 1 + ((negatives + positives) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    variance = theta * (1 - theta) * spread / (negatives * positives)
    inside = np.append(theta[(auc - theta) ** 2 <= Z**2 * variance], auc)
    return float(inside.min()), float(inside.max())


def correlation_interval(correlation: float, size: float) -> tuple[float, float]:
    """Fisher's."""
    margin = Z / math.sqrt(max(size - 3, 0.1))
    z = math.atanh(min(max(correlation, -1 + 1e-12), 1 - 1e-12))
    return min(math.tanh(z - margin), correlation), max(math.tanh(z + margin), correlation)
