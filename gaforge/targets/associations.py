"""Tests of many features against an outcome. Each takes features x samples, and gives their leans and significances."""

import math

import numpy as np

from gaforge.arrays import Array
from gaforge.stats.agreement import correlations
from gaforge.stats.ranks import midranks
from gaforge.stats.separation import sort_classes, sorted_auc, sorted_ties


def by_correlation(cells: Array, numbers: Array, by_rank: bool) -> tuple[Array, Array]:
    """Spearman's test, or Pearson's."""
    from scipy.special import betainc

    found = correlations(midranks(cells), midranks(numbers)) if by_rank else correlations(cells, numbers)
    return found, betainc(max(len(numbers) - 2, 1) / 2, 0.5, 1 - found**2)


def between_classes(cells: Array, indicators: Array, by_rank: bool) -> tuple[Array, Array]:
    """Kruskal and Wallis's test, or an analysis of variance. The lean is that of the class that stands out most."""
    from scipy.special import betainc, chdtrc

    indicators = indicators[indicators.any(axis=1)]
    classes, samples = indicators.shape
    values = midranks(cells) if by_rank else cells
    leans = np.array([correlations(values, members) for members in indicators])
    explained = np.minimum((1 - indicators.mean(axis=1)) @ leans**2, 1)
    lean = leans[np.abs(leans).argmax(axis=0), np.arange(len(cells))]
    if by_rank:
        return lean, chdtrc(classes - 1, (samples - 1) * explained)
    return lean, betainc(max(samples - classes, 1) / 2, (classes - 1) / 2, 1 - explained)


def wilcoxon(cells: Array, n0: int) -> tuple[Array, Array]:
    """Lean and two-sided p of the rank-sum test: normal approximation, corrected for ties and continuity."""
    n = cells.shape[1]
    pairs = n0 * (n - n0)
    ordered = sort_classes(cells.copy(), n0)
    lean = np.round((sorted_auc(ordered, n0) - 0.5) * pairs * 2) / 2
    variance = pairs / 12 * (n + 1 - sorted_ties(ordered, n0) / (n * (n - 1)))
    z = np.maximum(np.abs(lean) - 0.5, 0) / np.sqrt(np.maximum(variance, 1e-300))
    return lean, np.array([math.erfc(value) for value in (z / math.sqrt(2)).tolist()])


def student_t(cells: Array, n0: int) -> tuple[Array, Array]:
    from scipy.special import stdtr

    n = cells.shape[1]
    negative = cells[:, :n0]
    positive = cells[:, n0:]
    lean = positive.mean(axis=1) - negative.mean(axis=1)
    pooled = (negative.var(axis=1) * n0 + positive.var(axis=1) * (n - n0)) / max(n - 2, 1)
    error = np.sqrt(np.maximum(pooled, 1e-300) * (1 / n0 + 1 / (n - n0)))
    return lean, np.where(np.ptp(cells, axis=1) > 0, 2 * stdtr(max(n - 2, 1), -np.abs(lean) / error), 1.0)


def bayesian_fisher(cells: Array, n0: int) -> tuple[Array, Array]:
    """log10 B and −|log10 B|, where B is the ratio of the two one-sided Fisher p-values of presence."""
    n1 = cells.shape[1] - n0
    log_factorial = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, n0 + n1 + 1)))])
    observed = (cells[:, :n0] > 0).sum(axis=1)[:, None]
    total = (cells > 0).sum(axis=1)[:, None]
    in_negatives = np.arange(n0 + 1)
    in_positives = np.clip(total - in_negatives, 0, n1)
    weight = -sum(log_factorial[part] for part in (in_negatives, n0 - in_negatives, in_positives, n1 - in_positives))
    possible = in_negatives + in_positives == total
    upper, lower = (
        np.logaddexp.reduce(np.where(possible & tail, weight, -np.inf), axis=1)
        for tail in (in_negatives >= observed, in_negatives <= observed)
    )
    evidence = (upper - lower) / math.log(10)
    return evidence, -np.abs(evidence)


TWO_SAMPLE_TESTS = {"wilcoxon": wilcoxon, "studentt": student_t, "bayesian_fisher": bayesian_fisher}
"""The first `n0` samples are the negatives."""
