"""Intervals and the stability index against their papers' formulas, worked by other code."""

import numpy as np
import pandas as pd
import pytest
from builders import dataset
from scipy import stats
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sksurv.nonparametric import kaplan_meier_estimator

from gaforge.stats.design import Design
from gaforge.stats.risk_sets import RiskSets
from gaforge.targets import Continuous, Prediction, of_classes
from gaforge.validation import intervals


@pytest.fixture
def validated(cli, simulated):
    table = simulated("select", scenario="hard", samples=120) / "data.csv"
    return cli.run("select", table, "--repeats=2", "--generations=3", "--threads=1", settings={"cv.outer_folds": 4})


def test_the_interval_of_the_folds_is_nadeau_and_bengios(validated):
    """Their corrected resampled t: the variance times 1/J + n2/n1, with n2 held-out and n1 training samples."""
    errors = validated.table("folds.csv").query("model == 'best'").mae
    scale = np.sqrt((1 / 8 + 30 / 90) * errors.var(ddof=1))
    assert validated.summary["cv_intervals"]["mae"] == pytest.approx(stats.t.interval(0.95, 7, errors.mean(), scale))


def test_stability_is_nogueiras_index(validated):
    """Nogueira, Sechidis and Brown (2018), definition 4, from each feature's share of the M folds."""
    shares, folds, features = validated.table("stability.csv").share_of_folds, 8, validated.summary["n_features"]
    mean_size = validated.table("folds.csv").k.mean()
    variances = folds / (folds - 1) * shares * (1 - shares)
    expected = 1 - variances.sum() / features / (mean_size / features * (1 - mean_size / features))
    assert 0 < expected < 1
    assert validated.summary["stability"]["index"] == pytest.approx(expected)


def assert_near(found, reference):
    """Within a seventh of the width: 400 resamples place an end no better."""
    low, high = reference.confidence_interval
    assert found == pytest.approx((low, high), abs=(high - low) / 7)


def test_a_bootstrap_interval_equals_scipys():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=150)
    predicted = truth + rng.standard_t(4, 150)
    target, prediction = Continuous(truth), Prediction(predicted, predicted)
    found = intervals.of_test_set(target, prediction, target.measure(prediction), rng, Design())
    assert_near(
        found["mae"],
        stats.bootstrap(
            (truth, predicted), mean_absolute_error, paired=True, method="percentile", n_resamples=2000, random_state=1
        ),
    )


def test_with_groups_whole_groups_are_resampled():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 8)
    errors = rng.exponential(size=30)[groups] * rng.uniform(0.9, 1.1, 240)
    target = Continuous(rng.normal(size=240))
    prediction = Prediction(target.y + errors, target.y + errors)
    found = intervals.of_test_set(target, prediction, target.measure(prediction), rng, Design(groups))
    by_group = pd.Series(errors).groupby(groups).mean().to_numpy()
    assert_near(found["mae"], stats.bootstrap((by_group,), np.mean, method="percentile", random_state=1))


def test_the_gain_on_a_test_set_is_paired():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    before = y + rng.normal(size=200)
    after = before + y / 2 + rng.normal(size=200) / 4
    found = intervals.gain_of_test_set(
        dataset(y[:, None], y), Prediction(before, y * 1.0), Prediction(after, y * 1.0), "auc", rng
    )

    def gain(y, before, after):
        return roc_auc_score(y, after) - roc_auc_score(y, before)

    assert found.estimate == pytest.approx(gain(y, before, after))
    assert_near(
        (found.low, found.high),
        stats.bootstrap((y, before, after), gain, paired=True, method="percentile", n_resamples=500, random_state=1),
    )


def test_the_band_of_a_kaplan_meier_curve_equals_scikit_survivals():
    rng = np.random.default_rng(0)
    times, events = rng.integers(1, 15, 80) * 1.0, rng.random(80) < 0.6
    expected = kaplan_meier_estimator(events, times, conf_type="log-log")[2]
    assert np.array(RiskSets(times, events * 1.0, np.ones(80)).kaplan_meier_band()) == pytest.approx(expected)


def test_a_roc_curve_has_the_area_of_its_auc():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    score = (y + rng.normal(size=300)).round()
    curve = of_classes(y, ["a", "b"]).roc_curve(Prediction(score, y * 1.0))
    assert np.trapezoid(curve, dx=1 / (len(curve) - 1)) == pytest.approx(roc_auc_score(y, score), abs=1e-3)


def test_folds_that_agree_by_luck_do_not_narrow_a_gain():
    assert intervals.gain_of_folds([0.05, 0.06, 0.07], 3).low > 0
    found = intervals.gain_of_folds([0.05, 0.06, 0.07], 3, [0.09] * 3)
    assert (found.low, found.high) == pytest.approx(stats.norm.interval(0.95, 0.06, 0.09 / np.sqrt(3)))
