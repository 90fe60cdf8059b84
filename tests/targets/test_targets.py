"""Each kind of outcome against a reference library, or against its own loss."""

import re
from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT
from scipy import stats
from sklearn import metrics
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import kaplan_meier_estimator
from statsmodels.duration.hazard_regression import PHReg

from gaforge.stats.ranks import midranks
from gaforge.targets import Continuous, Prediction, Survival, of_classes
from gaforge.targets.newton import fit_linear, per_score

N = 90


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def tied_survival(rng):
    return Survival((rng.random(N) < 0.6) * 1.0, times=rng.integers(0, 12, N) * 1.0)


def every_target(rng):
    return [
        of_classes(rng.integers(2, size=N), ["a", "b"]),
        of_classes(rng.integers(4, size=N), list("abcd")),
        Continuous(rng.normal(size=N).round(1)),
        tied_survival(rng),
    ]


def test_concordance_equals_scikit_survivals_with_ties(rng):
    target, risk = tied_survival(rng), rng.integers(6, size=N) * 1.0
    expected = concordance_index_censored(target.y == 1, target.times, risk)[0]
    assert target.measure(Prediction(risk, risk))["concordance"] == pytest.approx(expected, abs=1e-12)


def test_the_cox_loss_and_fit_equal_statsmodels_with_ties(rng):
    target, X, coefficients = tied_survival(rng), rng.normal(size=(N, 3)), rng.normal(size=3)
    theirs = PHReg(target.times, X, target.y, ties="efron")
    assert -target.loss((X @ coefficients)[None]) == pytest.approx(theirs.loglike(coefficients), abs=1e-9)
    assert target.residuals((X @ coefficients)[None])[0] @ X == pytest.approx(theirs.score(coefficients))
    ours, fitted = fit_linear(target, X.T[:, None]), theirs.fit()
    assert ours.coefficients == pytest.approx(fitted.params, abs=1e-6)
    assert np.sqrt(np.linalg.inv(ours.information).diagonal()) == pytest.approx(fitted.bse, abs=1e-6)


def test_kaplan_meier_equals_scikit_survivals(rng):
    target = tied_survival(rng)
    assert np.array(target.risk_sets.kaplan_meier()) == pytest.approx(
        np.array(kaplan_meier_estimator(target.y == 1, target.times))
    )


def test_the_metrics_of_several_classes_equal_scikit_learns(rng):
    y, probabilities, weights = rng.integers(4, size=N), rng.dirichlet(np.ones(4), N), rng.uniform(0.2, 3, N)
    target = replace(of_classes(y, list("abcd")), weights=weights)
    prediction, called = Prediction.of_probabilities(probabilities), probabilities.argmax(axis=1)
    assert target.measure(prediction) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(y, probabilities, multi_class="ovr", sample_weight=weights),
            "accuracy": metrics.accuracy_score(y, called, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, called, sample_weight=weights),
            "f1": metrics.f1_score(y, called, average="macro", sample_weight=weights),
            "brier": metrics.brier_score_loss(y, probabilities, sample_weight=weights),
        }
    )
    found = target.breakdown("test", [(target, prediction)], 1.0)
    assert np.array(found.confusion) == pytest.approx(metrics.confusion_matrix(y, called, sample_weight=weights))
    recalls = metrics.recall_score(y, called, average=None, sample_weight=weights)
    assert [figures.recall for figures in found.by_class.values()] == pytest.approx(recalls)


def test_regression_metrics_equal_scikit_learns_and_scipys(rng):
    y = rng.normal(size=N).round(1)
    value = (y + rng.normal(size=N)).round(1)
    assert Continuous(y).measure(Prediction(value, value)) == pytest.approx(
        {
            "r2": metrics.r2_score(y, value),
            "rmse": metrics.root_mean_squared_error(y, value),
            "mae": metrics.mean_absolute_error(y, value),
            "pearson": stats.pearsonr(y, value)[0],
            "spearman": stats.spearmanr(y, value)[0],
        }
    )
    assert midranks(y) == pytest.approx(stats.rankdata(y))


@pytest.mark.parametrize("test", ["wilcoxon", "studentt"])
def test_the_tests_between_several_classes_equal_scipys(rng, test):
    y, cells = np.sort(rng.integers(3, size=N)), rng.poisson(2, (5, N)) * 1.0
    theirs = (stats.kruskal if test == "wilcoxon" else stats.f_oneway)(
        *(cells[:, y == code] for code in range(3)), axis=1
    )
    assert of_classes(y, list("abc")).association(cells, test)[1] == pytest.approx(theirs.pvalue)


def test_residuals_and_information_are_the_derivatives_of_each_loss(rng):
    for target in every_target(rng):
        target = replace(target, weights=rng.integers(1, 4, N) * 1.0)
        terms = per_score(rng.normal(size=(2, N)), target.n_scores)
        predictor = rng.normal(size=terms.shape[1:])

        def gradient(at, target=target, terms=terms):
            return -np.tensordot(terms, target.counts * target.residuals(at), 2)

        slopes = [
            (target.loss(predictor + 1e-6 * term) - target.loss(predictor - 1e-6 * term)) / 2e-6 for term in terms
        ]
        bends = [(gradient(predictor + 1e-6 * term) - gradient(predictor - 1e-6 * term)) / 2e-6 for term in terms]
        assert gradient(predictor) == pytest.approx(slopes, abs=1e-5)
        assert target.information(terms, predictor) == pytest.approx(np.array(bends), abs=1e-5)


def test_a_whole_weight_is_a_repeated_sample_in_every_loss_and_metric(rng):
    weights = rng.integers(1, 4, N)
    rows = np.repeat(np.arange(N), weights)
    for target in every_target(rng):
        predictor = rng.normal(size=(target.n_scores, N)).round(1)
        prediction = target.linear_rule(predictor).predict(predictor)
        weighted, repeated = replace(target, weights=weights * 1.0), target.take(rows)
        assert weighted.loss(predictor) == pytest.approx(repeated.loss(predictor[:, rows]))
        assert weighted.measure(prediction) == pytest.approx(repeated.measure(prediction.take(rows)))


def test_only_targets_and_the_reading_of_labels_ask_which_kind_it_is():
    asking = re.compile(
        r"isinstance\([^)]*(Binary|Multiclass|Continuous|Survival|Measure)\b|(target\.kind|outcome) [=!]=|"
        r"\b(if|and) (not )?[\w.]*\.classes\b(?!\w| or)|len\([\w.]*classes\) == 2"
    )
    allowed = ("targets/", "io/", "data/labels.py", "runs/migrations.py", "applying.py", "cli/predict.py")
    sources = {path.relative_to(ROOT / "gaforge").as_posix(): path.read_text() for path in ROOT.glob("gaforge/**/*.py")}
    assert asking.search(sources["targets/__init__.py"])
    assert [name for name, text in sources.items() if asking.search(text) and not name.startswith(allowed)] == []
