import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg
from tables import QUICK, aside, inspect, predicted, save

from gaforge import SignatureSurvival

OUTCOME = ["--target=event", "--time=time"]


@pytest.fixture(scope="module")
def table(simulated):
    folder = simulated("signature", survival=True, samples=240, features=60)
    X, y = (pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("X.tsv", "y.tsv"))
    return y.join(X.T)


def test_held_out_figures_are_those_of_the_held_out_predictions(cli, table):
    run = cli.run("signature", save(table), *OUTCOME, "--baselines", "--report", "--format=table")
    summary, held = run.summary, run.table("predictions.csv").query("split == 'out-of-fold'")
    folds = [concordance_index_censored(fold.truth == 1, fold.time, fold.score)[0] for _, fold in held.groupby("fold")]
    low, high = summary["cv_intervals"]["concordance"]
    assert 0.5 < low < summary["cv"]["concordance"] == pytest.approx(np.mean(folds))
    assert high > summary["baselines"]["lasso"]["concordance"] > 0.6
    ratio = summary["breakdown"]["hazard_ratio"]
    cox = PHReg(
        held.time, (held[["prediction"]] == "high risk") * 1.0, held.truth, strata=held.fold, ties="efron"
    ).fit()
    assert 1 < ratio["low"] < ratio["estimate"] == pytest.approx(np.exp(np.ravel(cox.params)[0]))
    assert "hazard ratio" in run.out
    assert (run.folder / "figures/kaplan_meier.svg").exists()


def test_survival_probabilities_follow_the_risk_and_the_curve(cli, table):
    run = cli.run("signature", save(table), *OUTCOME)
    found = predicted(cli, run, save(table.iloc[:, 2:], "new.csv"), "--at=12", "--at=36")
    assert (found.sort_values("score").survival_12.diff().dropna() <= 0).all()
    assert (found.survival_36 < found.survival_12).all()
    times, curve = kaplan_meier_estimator(table.event == 1, table.time)
    assert found.survival_36.mean() == pytest.approx(curve[times <= 36][-1], abs=0.04)
    assert (found.prediction == "high risk").mean() == pytest.approx(0.5, abs=0.02)
    assert "nothing is known beyond" in cli.refusal("predict", run.folder, "new.csv", "--at=5000")
    again = json.loads(cli.ok("evaluate", run.folder, "X.csv", "--format=json").out)
    assert again["concordance"] == run.summary["best"]["train"]["concordance"]


def test_shuffled_outcomes_give_chance(cli, table):
    run = cli.run("signature", save(table), *OUTCOME, "--permutations=9", settings=QUICK | {"cv.outer_folds": 3})
    assert np.mean(run.summary["permutation"]["shuffled"]) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("event", "time"), [("event", "time"), ("OS_STATUS", "OS_MONTHS"), ("death", "futime")])
@pytest.mark.parametrize("task", ["signature", "select", "partition"])
def test_an_event_beside_a_time_asks(cli, table, task, event, time):
    save(table.rename(columns={"event": event, "time": time}))
    options = ["--target", event, *["--model=logistic"] * (task == "select")]
    assert f"--time {time}" in cli.refusal(task, "X.csv", *options)
    assert aside(inspect(cli, "X.csv", "--target", event, "--task", task, "--time=none")) == {time: "stand-in"}


def test_no_other_endpoint_or_copy_of_the_time_predicts(cli, table):
    leaky = table.assign(
        pfs_months=table.time * 0.7 + np.arange(240) % 5,
        relapse=table.event | (np.arange(240) % 4 == 0),
        q=table.time * 30,
    )
    assert set(aside(inspect(cli, save(leaky), *OUTCOME))) == {"time", "pfs_months", "relapse", "q"}


@pytest.mark.parametrize(
    "labels", [("alive", "dead"), ("0:LIVING", "1:DECEASED"), ("FALSE", "TRUE"), ("censored", "event")]
)
def test_words_for_the_event_mean_what_its_codes_do(cli, table, labels):
    sizes = inspect(cli, save(table.assign(event=np.array(labels)[table.event])), *OUTCOME)["class_sizes"]
    assert sizes == {"censored": (table.event == 0).sum(), "events": table.event.sum()}


def test_an_open_coding_asks(cli, table):
    save(table.assign(event=table.event + 1))
    assert "--positive-class" in cli.refusal("signature", "X.csv", *OUTCOME)
    assert inspect(cli, "X.csv", *OUTCOME, "--positive-class=2")["class_sizes"]["events"] == table.event.sum()
    save(table.rename(columns={"event": "censored"}))
    assert "--positive-class" in cli.refusal("signature", "X.csv", "--target=censored", "--time=time")


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"event": 0}, [], "no events"),
        ({"time": lambda table: table.time - 5}, [], "is negative for sample"),
        ({"time": "2020-01-31"}, [], "--time needs numbers"),
        ({}, ["--algo=ga"], "this run is for survival"),
    ],
)
def test_a_clear_message(cli, table, changes, options, words):
    assert words in cli.refusal("signature", save(table.assign(**changes)), *OUTCOME, *options)


def test_the_estimator_takes_scikit_survivals_outcome(cli, table):
    X, y = table.iloc[:, 2:], Surv.from_arrays(table.event == 1, table.time)
    model = SignatureSurvival(random_state=2).fit(X, y)
    found = predicted(cli, cli.run("signature", save(table), *OUTCOME, "--seed=2"), "X.csv", "--at=24")
    assert model.predict(X) == pytest.approx(found.score)
    assert model.predict_survival(X, [24])[:, 0] == pytest.approx(found.survival_24)
    assert cross_val_score(SignatureSurvival(settings=QUICK, random_state=0), X, y, cv=2).mean() > 0.55
    with pytest.raises(ValueError, match="structured array"):
        model.fit(X, table.time)


@pytest.mark.parametrize(("event", "time"), [("e.tdm", "t.tdm"), ("fstat", "lenfol"), ("event", "time")])
def test_a_forgotten_time_is_asked_about_with_every_candidate(cli, event, time):
    rng = np.random.default_rng(0)
    columns = {"x": rng.normal(size=60), "months_ill": rng.random(60), time: rng.random(60), event: np.arange(60) % 2}
    pd.DataFrame(columns).to_csv("X.csv", index=False)
    assert f"--time months_ill or --time {time}" in cli.refusal("signature", "X.csv", "--target", event)
    if time == "time":
        assert "--target event --time time" in cli.refusal("select", "X.csv", "--target=time")
        cli.run("select", "X.csv", "--target=time", "--time=none")
