"""The Family of Best Models: those not significantly worse than the best."""

import math
from statistics import NormalDist

import numpy as np

from gaforge.arrays import Array

TOP_SHARE = 0.05


def lower_bound(p: float, n: float, alpha: float, method: str) -> float:
    """Lower end of the two-sided 1 − alpha interval of a binomial proportion."""
    z = -NormalDist().inv_cdf(max(alpha / 2, 1e-300))
    if method == "clopper_pearson":
        from scipy.special import betaincinv

        successes = math.floor(n * p + 0.5)
        return float(betaincinv(successes, n - successes + 1, alpha / 2)) if successes else 0.0
    if method == "wilson":
        return max(0.0, (p + z * z / (2 * n) - z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (1 + z * z / n))
    size = n + z * z if method == "agresti_coull" else n
    centre = (n * p + z * z / 2) / size if method == "agresti_coull" else p
    continuity = 1 / (2 * n) if method == "wald_continuity" else 0.0
    return max(0.0, centre - z * math.sqrt(centre * (1 - centre) / size) - continuity)


def is_proportion(fit: float) -> bool:
    return 0 <= fit <= 1


def family(fit: Array, n: int, alpha: float = 0.05, method: str = "wilson") -> Array:
    """Which fits belong: those above the best one's lower bound or, if that is no proportion, the top 5%."""
    best = float(fit.max())
    if is_proportion(best):
        return (fit > lower_bound(best, n, alpha, method)) | (fit == best)
    kept = np.zeros(len(fit), dtype=bool)
    kept[np.argsort(-fit, kind="stable")[: math.ceil(len(fit) * TOP_SHARE)]] = True
    return kept
