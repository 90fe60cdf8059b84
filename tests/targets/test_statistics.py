import numpy as np
import pytest
from builders import dataset
from scipy import stats
from sklearn import metrics

from gaforge.config.common import Data
from gaforge.signature.scoring import preselection
from gaforge.stats.fbm import family, lower_bound
from gaforge.stats.splits import stratified_folds, stratified_share
from gaforge.targets import Prediction, associations, of_classes


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("clopper_pearson", "exact")])
@pytest.mark.parametrize(("k", "n", "alpha"), [(162, 180, 0.05), (0, 7, 0.05), (30, 30, 0.01), (3, 11, 0.5)])
def test_bounds_equal_scipys(method, theirs, k, n, alpha):
    expected = stats.binomtest(k, n).proportion_ci(1 - alpha, theirs).low
    assert lower_bound(k / n, n, alpha, method) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("method", "bound"), [("wald", 0.8412), ("wald_continuity", 0.8362), ("agresti_coull", 0.8239)]
)
def test_normal_bounds(method, bound):
    assert lower_bound(0.9, 100, 0.05, method) == pytest.approx(bound, abs=1e-4)


def test_the_family_always_holds_the_best_and_is_the_top_twentieth_outside_the_unit_range():
    assert family(np.array([0.99, 1.0]), 50, method="wald").tolist() == [False, True]
    assert np.flatnonzero(family(np.arange(-100.0, 0), 50)).tolist() == [95, 96, 97, 98, 99]


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    return rng.poisson(np.r_[np.full(13, 0.6), np.full(17, 1.2)], (40, 30)).astype(float)


def test_feature_tests_equal_scipys(cells):
    negative, positive = cells[:, :13], cells[:, 13:]
    expected = stats.mannwhitneyu(negative, positive, axis=1, method="asymptotic").pvalue
    assert associations.wilcoxon(cells, 13)[1] == pytest.approx(expected)
    assert associations.student_t(cells, 13)[1] == pytest.approx(stats.ttest_ind(negative, positive, axis=1).pvalue)
    for a, b, ours in zip(
        (negative > 0).sum(1), (positive > 0).sum(1), associations.bayesian_fisher(cells, 13)[0], strict=True
    ):
        upper, lower = (stats.fisher_exact([[a, 13 - a], [b, 17 - b]], side).pvalue for side in ("greater", "less"))
        assert ours == pytest.approx(np.log10(upper / lower), abs=1e-9)


def test_benjamini_hochberg_equals_scipys(cells):
    p = np.sort(associations.wilcoxon(cells, 13)[1])
    assert 0 < preselection.benjamini_hochberg(p, 0.1) == (stats.false_discovery_control(p) <= 0.1).sum()


def test_preselection_drops_constants_keeps_negative_features_and_follows_ranks():
    y = np.repeat([0, 1], 10)
    outlier = np.where(np.arange(20) == 0, 1000, y + 1.0)
    data = dataset(np.c_[np.ones(20), y - 5.0, outlier], y)
    chosen = preselection.preselect(data.X, data.target, data.features, Data())
    assert (chosen.columns.tolist(), chosen.direction.tolist()) == ([1, 2], [1, 1])


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 90).astype(float)
    score = np.round(y + rng.normal(size=90))
    found = of_classes(y, ["0", "1"]).measure(Prediction(score, (score > 0) * 1.0))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, score))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(y, score))
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(y, score > 0))
    assert found["f1"] == pytest.approx(metrics.f1_score(y, score > 0))
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, score > 0))


def test_splits_are_stratified_and_even():
    strata, rng = np.repeat([0, 1, 2], [11, 21, 8]), np.random.default_rng(0)
    assert np.bincount(strata[stratified_share(strata, 0.2, rng)]).tolist() == [2, 4, 2]
    folds = stratified_folds(strata, 5, rng)
    assert np.bincount(folds).tolist() == [8] * 5
    assert all(np.ptp(np.bincount(folds[strata == s], minlength=5)) <= 1 for s in range(3))
