"""The card that the closing view prints is the model."""

import math
import re
import statistics

import numpy as np
import pandas as pd
import pytest
from tables import QUICK, counts, predicted, save

from gaforge import SignatureClassifier
from gaforge.signature.searches.stable.distilling import distil
from gaforge.simulate.signature import cohort

NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"


def frame(logged=False, **options):
    data, planted = cohort(**{"samples": 200, "features": 60} | options)
    X = pd.DataFrame(np.log(data.X + 1e-4) if logged else data.X, data.samples, data.features).rename_axis("sample")
    return X.assign(**data.target.truth_columns()).rename(columns={"truth": "target"}), set(planted)


def by_hand(text, sample):
    """Each score of a sample, from nothing but the printed text."""
    text = " ".join(text.split())
    is_balance = "geometric mean" in text
    rows = re.findall(
        rf"(taxon_\d+) ((?:(?:[-+]\d|0) )+?)({NUMBER}(?<![-+ ]\d)) "
        + ("" if is_balance else rf"({NUMBER}) ")
        + "()[a-z]",
        text,
    )
    if is_balance:
        floor = float(re.search(rf"0 counts as ({NUMBER})", text)[1])
        present = [sample[name] / float(typical) for name, _, typical, _ in rows if sample[name]]
        level = statistics.geometric_mean(present) if present else 1
        values = [math.log((sample[name] or floor * level) / float(typical)) for name, _, typical, _ in rows]
    else:
        floor = re.search(rf"value = ln\(\(x \+ ({NUMBER})\)", text)
        values = []
        for name, _, typical, spread, _ in rows:
            deviation = (
                math.log((sample[name] + float(floor[1])) / float(typical)) if floor else sample[name] - float(typical)
            )
            values.append(max(-2, min(2, deviation / float(spread))))
    return np.array(values) @ np.array([row[1].split() for row in rows], dtype=int)


def line(text, start, score):
    slope, sign, intercept = re.search(rf"{start}({NUMBER}) × score\S* ([-+]) ({NUMBER})", text).groups()
    return float(slope) * score + float(sign + intercept)


@pytest.mark.parametrize(("logged", "language"), [(False, "points"), (True, "points"), (False, "balance")])
def test_two_classes_are_predicted_from_the_printed_card(cli, logged, language):
    table, _ = frame(logged)
    run = cli.run("signature", save(table), "--language", language, "--format=table")
    found = predicted(cli, run, "X.csv")
    scores = np.array([by_hand(run.details, sample)[0] for _, sample in table.iterrows()])
    threshold = float(re.search(rf"case if score >= ({NUMBER}),", run.details)[1])
    assert scores == pytest.approx(found.score, abs=1e-9)
    assert np.where(scores >= threshold, "case", "control").tolist() == found.prediction.tolist()
    assert 1 / (1 + np.exp(-line(run.details, r"exp\(-\(", scores))) == pytest.approx(found.p_case, abs=1e-12)
    assert max(len(digits.strip("0.")) for digits in re.findall(r"[\d.]+", run.summary["best"]["formula"])) <= 5


def test_other_outcomes_are_predicted_from_the_printed_card(cli):
    table, _ = frame(classes=3)
    run = cli.run("signature", save(table), "--format=table")
    scores = np.array([by_hand(run.details, sample) for _, sample in table.iterrows()]).T
    weights = np.exp([line(run.details, rf"type_{number} = exp\(", own) for number, own in enumerate(scores, 1)])
    assert pytest.approx(predicted(cli, run, "X.csv").filter(like="p_").to_numpy()) == (weights / weights.sum(axis=0)).T

    table, _ = frame(continuous=True)
    run = cli.run("signature", save(table), "--format=table")
    scores = np.array([by_hand(run.details, sample)[0] for _, sample in table.iterrows()])
    assert line(run.details, "target = ", scores) == pytest.approx(predicted(cli, run, "X.csv").prediction)

    table, _ = frame(survival=True)
    run = cli.run("signature", save(table), "--time=time", "--format=table")
    scores = np.array([by_hand(run.details, sample)[0] for _, sample in table.iterrows()])
    cut = float(re.search(rf"high risk if score > ({NUMBER}),", run.details)[1])
    assert (scores > cut).tolist() == (predicted(cli, run, "X.csv").prediction == "high risk").tolist()


def test_distilling_equals_greedy_ridge_regression():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(12, 50)) + rng.normal(size=50)
    values -= values.mean(axis=1, keepdims=True)
    covariance = rng.normal(size=(2, 12)) @ values @ values.T / 50
    ridge = rng.uniform(0.5, 1.5, 12)

    def solved(features):
        gram = np.cov(values[features], bias=True) + np.diag(ridge[features])
        weights = np.linalg.solve(gram, covariance[:, features].T).T
        return weights, (weights * covariance[:, features]).sum()

    chosen = []
    for draft in distil(values, np.full(50, 0.02), covariance, np.ones(12), ridge, 6):
        chosen.append(max(set(range(12)) - set(chosen), key=lambda feature: solved([*chosen, feature])[1]))
        weights = solved(chosen)[0]
        assert draft.features.tolist() == chosen
        assert draft.points * draft.unit == pytest.approx(weights, abs=np.abs(weights).max() / 5)


def test_a_few_strong_features_give_a_short_card_and_are_confirmed(cli):
    table, planted = frame(samples=400, features=200, planted=4, effect=1.5)
    run = cli.run("signature", save(table))
    best = run.summary["best"]
    assert planted <= set(best["confirmed"]) & set(best["features"])
    assert best["k"] <= 6
    assert set(run.table("features.csv").query("confirmed == 1").feature) == set(best["confirmed"])
    assert (
        cli.run("signature", save(frame(samples=400, features=200, planted=80, effect=0.4)[0])).summary["best"]["k"]
        == 20
    )


def test_shuffled_labels_seldom_confirm_anything():
    data, rng = cohort(120, 100)[0], np.random.default_rng(0)
    model = SignatureClassifier(settings=QUICK, random_state=0)
    assert sum(bool(model.fit(data.X, rng.permutation(data.y)).confirmed_) for _ in range(40)) <= 5


def test_every_size_is_measured_on_the_same_folds_and_served(cli):
    table, _ = frame(planted=30, effect=0.5)
    run = cli.run("signature", save(table), "--size=8", "--cv", "--report")
    sizes = run.table("sizes.csv").set_index("k").auc
    three = cli.run("signature", "X.csv", "--size=3", "--cv")
    assert (list(sizes.index), sizes[3]) == (list(range(1, 9)), pytest.approx(three.summary["cv"]["auc"]))
    pd.testing.assert_frame_equal(predicted(cli, run, "X.csv", "--size=3"), predicted(cli, three, "X.csv"))
    assert (run.folder / "figures/by_size.svg").exists()
    explained = predicted(cli, run, "X.csv", "--explain")
    assert explained.filter(like="points_").sum(axis=1).tolist() == pytest.approx(explained.score.tolist())


def test_probabilities_are_calibrated_and_the_threshold_follows_recall_and_cost(cli):
    save(frame(samples=1600, effect=0.6)[0])
    held_out = {"data.holdout_ratio": 0.6}
    tested = cli.run("signature", "X.csv", settings=held_out).table("predictions.csv").query("split == 'test'")
    by_quarter = tested.assign(hit=tested.truth == "case").groupby(pd.qcut(tested.p_case, 4), observed=True)
    assert by_quarter.p_case.mean().tolist() == pytest.approx(by_quarter.hit.mean().tolist(), abs=0.08)
    assert cli.run("signature", "X.csv", "--recall=0.95", settings=held_out).summary["best"]["test"][
        "sensitivity"
    ] == pytest.approx(0.95, abs=0.04)
    costly = cli.run("signature", "X.csv", "--cost=4").table("predictions.csv")
    assert costly.query("prediction == 'case'").p_case.min() == pytest.approx(0.2, abs=0.01)


def test_a_balance_needs_only_its_own_columns_in_any_units(cli):
    table = counts(120, 30, effect=1.5).assign(target=np.arange(120) % 2)
    run = cli.run("signature", save(table), "--language=balance", "--size=6")
    card = run.table("scorecard.csv")
    assert card.points.sum() == 0
    assert run.summary["best"]["train"]["auc"] > 0.85
    panel = table[card.feature].mul(10 ** np.random.default_rng(0).uniform(-6, 6, 120), axis=0)
    assert (panel == 0).any(axis=None)
    assert predicted(cli, run, save(panel, "qpcr.csv")).score.tolist() == pytest.approx(
        run.table("predictions.csv").score.tolist()
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--language=points,ter"], "stands alone"),
        (["--language=balance", "--data-type=log"], "in its own way"),
        (["--algo=ga", "--size=3"], "--size is for"),
        (["--language=ter", "--cost=2"], "needs a score card"),
    ],
)
def test_settings_that_cannot_apply_are_refused(cli, options, words):
    assert words in cli.refusal("signature", "X.csv", *options)


def test_a_balance_without_any_of_its_features_scores_zero():
    from gaforge.signature.models.scales import LogContrast

    scale = LogContrast(features=["a", "b"], fill=[0, 0], typical=[0.1, 0.001], floor=1e-4)
    assert ([1, -1] @ scale.values(np.array([[0, 0.2], [0, 0.001]]))).tolist() == pytest.approx([0, np.log(2)])
