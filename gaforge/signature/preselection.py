"""Which features a search may use, and the class that each one leans to."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Data
from gaforge.errors import NoModel
from gaforge.matrices import Matrix, dense_columns, is_sparse
from gaforge.parallel import map_slices
from gaforge.signature.regression import row_correlations, row_ranks
from gaforge.signature.separation import sort_classes, sorted_auc, sorted_ties

log = logging.getLogger(__name__)

_ENOUGH = 10
_RELAXED_RATES = (0.1, 0.2, 0.5)


@dataclass
class Preselection:
    columns: Array
    """Positions in the dataset, strongest first. Neither the file's order nor the features' names decide it."""
    direction: Array
    """+1 where the feature is higher in the positive class, else −1."""
    significance: Array
    """Lower is stronger: a p-value, or −|log10 B|."""
    fdr: float | None = None
    """The false discovery rate that was really applied."""


def preselect(
    X: Matrix,
    y: Array,
    names: list[str],
    settings: Data,
    threads: int = 1,
    continuous: bool = False,
    most: int | None = None,
) -> Preselection:
    order = np.argsort(y, kind="stable")
    n0 = int((y == 0).sum())
    candidates = _prevalent(X, y, settings, continuous) if is_sparse(X) else np.arange(X.shape[1])
    marks = np.random.default_rng(0).integers(2**20, size=len(y)).astype(float)

    def examine(part: slice) -> Array:
        block = dense_columns(X, candidates[part]) if is_sparse(X) else X[:, part]
        cells = np.ascontiguousarray(block.T[:, order])
        found = _correlate(cells, y[order], settings) if continuous else _examine(cells, n0, settings)
        # Which samples stand above the first: it orders equally strong features, in any units.
        return np.vstack([found, np.einsum("ij,j", cells > cells[:, :1], marks)])

    passed, direction, significance, pattern = findings = np.zeros((4, X.shape[1]))
    if len(candidates):
        findings[:, candidates] = np.hstack(map_slices(examine, len(candidates), 2**18 // len(y), threads))
    columns = np.array(sorted(np.flatnonzero(passed), key=names.__getitem__), dtype=np.int64)
    if not len(columns):
        raise NoModel(
            "No feature passes the filters on prevalence and mean. Lower data.feature_minimal_prevalence_pct "
            f"({settings.feature_minimal_prevalence_pct:g}) or data.feature_minimal_feature_value "
            f"({settings.feature_minimal_feature_value:g})."
        )
    columns = columns[np.lexsort((pattern[columns], _rounded(significance[columns])))]
    if settings.feature_selection_method == "bayesian_fisher":
        fdr, remedy = None, "Lower data.feature_minimal_log_abs_bayes_factor."
        columns = columns[-significance[columns] >= settings.feature_minimal_log_abs_bayes_factor]
    else:
        remedy = "Raise data.feature_maximal_adj_pvalue."
        count, fdr = _discoveries(significance[columns], settings)
        columns = columns[:count][significance[columns[:count]] < settings.feature_maximal_adj_pvalue]
    if not len(columns):
        raise NoModel(f"No feature passes the {settings.feature_selection_method} filter. {remedy}")
    if per_class := settings.max_features_per_class:
        place_in_class = np.where(direction[columns] > 0, *(np.cumsum(direction[columns] == sign) for sign in (1, -1)))
        columns = columns[place_in_class <= per_class]
    if most is not None and len(columns) > most:
        log.info(f"Of {len(columns):,} features that pass the filters, the search takes the {most:,} strongest.")
        columns = columns[:most]
    return Preselection(columns, direction[columns].astype(np.int64), significance[columns], fdr)


def _rounded(significance: Array) -> Array:
    """Without the last bits, which depend on the order of a sum."""
    mantissa, exponent = np.frexp(significance)
    return np.ldexp(mantissa.round(9), exponent)


def _prevalent(X: Matrix, y: Array, settings: Data, continuous: bool) -> Array:
    """The columns of a sparse table that have enough stored cells to pass the filter on prevalence."""
    fewest_samples = len(y) if continuous else min((y == 0).sum(), (y == 1).sum())
    return np.flatnonzero(100 * np.diff(X.indptr) >= settings.feature_minimal_prevalence_pct * fewest_samples)


def _examine(cells: Array, n0: int, settings: Data) -> Array:
    """For features x samples: whether each passes the filters, its direction and its significance."""
    by_presence = settings.feature_selection_method == "bayesian_fisher"
    classes = (cells[:, :n0], cells[:, n0:])
    present = [np.count_nonzero(part > 0 if by_presence else part, axis=1) for part in classes]
    shares = [100 * count / part.shape[1] for count, part in zip(present, classes, strict=True)]
    passed = np.maximum(*shares) >= settings.feature_minimal_prevalence_pct
    if settings.feature_minimal_feature_value:
        means = [
            np.maximum(part, 0).sum(axis=1) / np.maximum(count, 1) if by_presence else part.mean(axis=1)
            for count, part in zip(present, classes, strict=True)
        ]
        passed &= np.maximum(*means) >= settings.feature_minimal_feature_value
    test = {"wilcoxon": wilcoxon, "studentt": student_t, "bayesian_fisher": bayesian_fisher}
    found = np.zeros((3, len(cells)))
    if passed.any():
        lean, significance = test[settings.feature_selection_method](cells[passed], n0)
        found[:, passed] = np.ones(len(lean)), np.where(lean < 0, -1, 1), significance
    return found


def _correlate(cells: Array, y: Array, settings: Data) -> Array:
    """As `_examine`, for a continuous target: Spearman's test stands in for Wilcoxon's, and Pearson's for Student's."""
    from scipy.special import betainc

    passed = 100 * (cells != 0).mean(axis=1) >= settings.feature_minimal_prevalence_pct
    passed &= cells.mean(axis=1) >= (settings.feature_minimal_feature_value or -np.inf)
    by_rank = settings.feature_selection_method == "wilcoxon"
    r = row_correlations(row_ranks(cells), row_ranks(y[None])[0]) if by_rank else row_correlations(cells, y)
    return np.array([passed, np.where(r < 0, -1, 1), betainc(max(len(y) - 2, 1) / 2, 0.5, 1 - r**2)])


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
    negative, positive = cells[:, :n0], cells[:, n0:]
    lean = positive.mean(axis=1) - negative.mean(axis=1)
    pooled = (negative.var(axis=1) * n0 + positive.var(axis=1) * (n - n0)) / max(n - 2, 1)
    error = np.sqrt(np.maximum(pooled, 1e-300) * (1 / n0 + 1 / (n - n0)))
    return lean, np.where(np.ptp(cells, axis=1) > 0, 2 * stdtr(max(n - 2, 1), -np.abs(lean) / error), 1.0)


def bayesian_fisher(cells: Array, n0: int) -> tuple[Array, Array]:
    """log10 B and −|log10 B|, where B is the ratio of the two one-sided Fisher p-values of presence."""
    n1 = cells.shape[1] - n0
    log_factorial = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, n0 + n1 + 1)))])
    observed, total = (cells[:, :n0] > 0).sum(axis=1)[:, None], (cells > 0).sum(axis=1)[:, None]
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


def benjamini_hochberg(ascending_p: Array, rate: float) -> int:
    """How many of the p-values are discoveries."""
    passing = np.flatnonzero(ascending_p <= rate * np.arange(1, len(ascending_p) + 1) / len(ascending_p))
    return int(passing[-1]) + 1 if len(passing) else 0


def _discoveries(ascending_p: Array, settings: Data) -> tuple[int, float | None]:
    asked = settings.feature_maximal_adj_pvalue
    strict_count = benjamini_hochberg(ascending_p, asked)
    if settings.feature_fdr_strict or strict_count >= min(_ENOUGH, len(ascending_p)):
        return strict_count, asked
    advice = "Set data.feature_fdr_strict to forbid that."
    for rate in _RELAXED_RATES:
        if rate > asked and (count := benjamini_hochberg(ascending_p, rate)) >= _ENOUGH:
            log.warning(
                f"Under {_ENOUGH} features pass a false discovery rate of {asked:g}, so {rate:g} was used. {advice}"
            )
            return count, rate
    log.warning(
        f"Under {_ENOUGH} features pass a false discovery rate of {asked:g}, so the smallest p-values were taken "
        f"with no such control. {advice}"
    )
    return _ENOUGH, None
