"""transform, the Python side of a selection, and progress in a log file."""

import io
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.model_selection import GroupKFold, ShuffleSplit, TimeSeriesSplit, cross_val_score

from gaforge import GeneticSelector
from gaforge.cli import progress
from gaforge.evolution.context import Progress
from gaforge.select import select
from gaforge.select.orthogonal import Factors

QUICK = {"n_gen": 4, "random_state": 0}


def regression(rows=120):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("x")
    return X, X.x0 - X.x1 + rng.normal(size=rows) / 2


@pytest.mark.parametrize("rows", [6, 50])
def test_the_factors_give_the_shortest_least_squares_solution(rows):
    rng = np.random.default_rng(0)
    training, held_out = rng.normal(size=(2, rows, 21))
    training[:, 4] = training[:, 0] - 3 * training[:, 2]
    training[:, 7] = 0
    masks = rng.random((20, 21)) < 0.7
    masks[:, -1] = True
    expected = []
    for mask in masks[:, :-1]:
        coefficients = np.linalg.pinv(training[:, :-1][:, mask], rcond=1e-10) @ training[:, -1]
        expected.append(np.sum((held_out[:, -1] - held_out[:, :-1][:, mask] @ coefficients) ** 2))
    assert Factors.of(training, held_out).residual_sums(masks) == pytest.approx(expected)


@pytest.mark.parametrize("model", ["lasso", "elastic_net"])
def test_a_penalty_is_tuned_unless_given(cli, model):
    X, y = regression()
    X.assign(y=11 + y / 10).to_csv("X.csv", index=False)
    options = ["select", "X.csv", f"--model={model}", "--generations=2", "--keep=x0,x1", "--threads=1"]
    assert cli.run(*options).table("coefficients.csv").estimate[1] == pytest.approx(0.1, abs=0.02)
    assert cli.run(*options, settings={"select.model_params": "{alpha: 1}"}).table("coefficients.csv").estimate[1] == 0


@pytest.mark.parametrize(
    "scoring", ["neg_mean_squared_error", make_scorer(mean_absolute_error, greater_is_better=False)]
)
def test_the_penalty_follows_the_scale_of_the_scorer(scoring):
    X, y = regression()
    for factor in (1e-3, 1e3):
        selector = GeneticSelector(scoring=scoring, penalty=0.2, folds=3, pop_size=40, **QUICK).fit(X, y * factor)
        assert selector.get_feature_names_out().tolist() == ["x0", "x1"]


@pytest.mark.parametrize("splitter", [GroupKFold(4), TimeSeriesSplit(3), ShuffleSplit(3, random_state=0)])
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_gives_the_folds(splitter):
    X, y = regression()
    groups = np.arange(len(X)) % 12
    found = GeneticSelector(cv=splitter, **QUICK).fit(X, y, groups).result_
    assert found.r2 == pytest.approx(
        cross_val_score(LinearRegression(), X[found.names], y, cv=splitter, groups=groups).mean()
    )


def test_a_mixed_frame_keeps_its_types():
    X, y = regression()
    X["kind"] = pd.Categorical(np.where(y > 0, "up", "down"))
    X["flag"] = X.x2 > 0
    X["visits"] = pd.array([None, *np.arange(len(X) - 1) % 7], dtype="Int64")
    X["asked"] = pd.array([None, *(X.x3[1:] > 0)], dtype="boolean")
    X["seen"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(X)) * 7 % 50, "D")
    selector = GeneticSelector(keep=list(X.columns[5:]), **QUICK).fit(X, y)
    assert "x4" not in selector.get_feature_names_out()
    pd.testing.assert_frame_equal(selector.transform(X), X[selector.get_feature_names_out()])


def test_a_result_is_indexed_by_name_and_verbose_tells_the_progress(capsys):
    found = select(*load_diabetes(return_X_y=True), verbose=True)
    assert "Generation 10" in capsys.readouterr().err
    assert [found[key] for key in ("R2", "R2pen", "AIC", "BIC")] == [found.r2, found.r2_penalized, found.aic, found.bic]
    assert found["selected"] is found.selected
    with pytest.raises(KeyError):
        found["R3"]


def test_transform_serves_a_forest_and_keeps_what_a_further_run_needs(cli):
    X, y = regression()
    frame = X.assign(
        town=np.where(X.x0 > 0, "Lyon", "Nice, old"),
        patient=np.arange(len(X)) // 2,
        label=np.where(y > 0, "ill", "well"),
    )
    frame.insert(0, "id", [f"v{row}" for row in range(len(X))])
    frame.to_csv("X.csv", index=False)
    options = [
        "--model=random_forest_classifier",
        "--keep=x1,town",
        "--max-features=2",
        "--generations=0",
        "--threads=1",
    ]
    run = cli.run("select", "X.csv", *options, settings={"select.model_params": "{n_estimators: 3}"})
    frame.iloc[:, ::-1].to_csv("later.csv", index=False, sep=";", decimal=",")
    text = cli.ok("transform", run.folder, "later.csv").out
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(text)), frame[["id", "x1", "town", "patient", "label"]])
    (cli.folder / "cut.csv").write_text(text)
    assert cli.run("partition", "cut.csv", "--generations=1").summary["reading"]["group_by"] == "patient"
    frame.drop(columns="label").to_csv("unlabelled.csv", index=False)
    assert cli.ok("transform", run.folder, "unlabelled.csv").out.splitlines()[0] == "id,x1,town,patient"


def test_a_line_tells_the_time_left():
    pace = progress.Pace(100)
    assert pace.line(130) == "[0:00:30] Working, time left not known yet\n"
    pace.note(Progress("Fold", 0, 10), 140)
    pace.note(Progress("Fold", 2, 10), 180)
    assert pace.line(190) == "[0:01:30] Fold 2 of 10, about 0:02:30 left\n"


@pytest.mark.parametrize("quiet", [False, True])
def test_a_long_run_writes_its_progress_to_a_file(cli, monkeypatch, quiet):
    from gaforge import workflow

    def slowly(config, context, run=workflow.run):
        context.report("Waiting", 1, 2)
        time.sleep(0.3)
        return run(config, context)

    monkeypatch.setattr(progress, "SECONDS_PER_LINE", 0.01)
    monkeypatch.setattr(workflow, "run", slowly)
    X, y = regression()
    X.assign(y=y).to_csv("X.csv", index=False)
    assert ("] Waiting 1 of 2" in cli.run("select", "X.csv", *["-q"] * quiet).err) != quiet
