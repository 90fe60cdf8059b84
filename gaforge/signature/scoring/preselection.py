"""Which features a search may use, and the class that each one leans to."""

import logging
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Data
from gaforge.errors import NoModel
from gaforge.matrices import Matrix, dense_columns, is_sparse
from gaforge.parallel import map_slices
from gaforge.signature.scoring.known import Known
from gaforge.targets import Target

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
    target: Target,
    names: list[str],
    settings: Data,
    threads: int = 1,
    most: int | None = None,
    known: Known | None = None,
) -> Preselection:
    order = np.argsort(target.y, kind="stable")
    ordered = target.take(order)
    candidates = _prevalent(X, target, settings) if is_sparse(X) else np.arange(X.shape[1])
    marks = np.random.default_rng(0).integers(2**20, size=len(target)).astype(float)

    def examine(part: slice) -> Array:
        block = dense_columns(X, candidates[part]) if is_sparse(X) else X[:, part]
        cells = np.ascontiguousarray(block.T[:, order])
        found = _examine(cells, ordered, settings, known)
        # Which samples stand above the first: it orders equally strong features, in any units.
        return np.vstack([found, np.einsum("ij,j", cells > cells[:, :1], marks)])

    passed, direction, significance, pattern = findings = np.zeros((4, X.shape[1]))
    if len(candidates):
        findings[:, candidates] = np.hstack(map_slices(examine, len(candidates), 2**18 // len(target), threads))
    columns = np.array(sorted(np.flatnonzero(passed), key=names.__getitem__), dtype=np.int64)
    if not len(columns):
        raise NoModel(
            "No feature passes the filters on prevalence and mean. Lower data.feature_minimal_prevalence_pct "
            f"({settings.feature_minimal_prevalence_pct:g}) or data.feature_minimal_feature_value "
            f"({settings.feature_minimal_feature_value:g})."
        )
    columns = columns[np.lexsort((pattern[columns], _rounded(significance[columns])))]
    if settings.feature_selection_method == "bayesian_fisher":
        fdr = None
        remedy = "Lower data.feature_minimal_log_abs_bayes_factor."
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


def _prevalent(X: Matrix, target: Target, settings: Data) -> Array:
    """The columns of a sparse table that have enough stored cells to pass the filter on prevalence."""
    sizes = target.stratum_sizes
    return np.flatnonzero(100 * np.diff(X.indptr) >= settings.feature_minimal_prevalence_pct * sizes[sizes > 0].min())


def _examine(cells: Array, target: Target, settings: Data, known: Known | None) -> Array:
    """For features x samples: whether each passes the filters in some stratum, its direction and its significance."""
    by_presence = settings.feature_selection_method == "bayesian_fisher"
    strata = [part for part in np.hsplit(cells, target.stratum_sizes.cumsum()[:-1]) if part.shape[1]]
    present = [np.count_nonzero(part > 0 if by_presence else part, axis=1) for part in strata]
    shares = [100 * count / part.shape[1] for count, part in zip(present, strata, strict=True)]
    passed = np.max(shares, axis=0) >= settings.feature_minimal_prevalence_pct
    if settings.feature_minimal_feature_value:
        means = [
            np.maximum(part, 0).sum(axis=1) / np.maximum(count, 1) if by_presence else part.mean(axis=1)
            for count, part in zip(present, strata, strict=True)
        ]
        passed &= np.max(means, axis=0) >= settings.feature_minimal_feature_value
    found = np.zeros((3, len(cells)))
    if passed.any():
        test = settings.feature_selection_method
        if known is None or by_presence:
            lean, significance = target.association(cells[passed], test)
        else:
            lean, significance = known.association(cells[passed], target, test == "wilcoxon")
        found[:, passed] = np.ones(len(lean)), np.where(lean < 0, -1, 1), significance
    return found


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
