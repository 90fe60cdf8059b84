"""Tables on which a plain implementation gives a wrong answer without a word."""

import io

import numpy as np
import pandas as pd
import pytest

from gaforge import SignatureClassifier
from gaforge.errors import InputError
from gaforge.select import select


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def predictions(cli, run, table):
    return pd.read_csv(io.StringIO(cli.ok("predict", run.folder, table).out))


def test_folds_of_one_class_do_not_flatter(cli, rng):
    y = np.r_[np.arange(76) // 4 % 2, 0, 0, 1, 1]
    x = np.r_[rng.normal(size=76) + y[:76], -9, -9, 9, 9]
    pd.DataFrame({"x": x, "site": np.arange(80) // 4, "class": y}).to_csv("sites.csv", index=False)
    settings = {"cv.leave_one_group_out": True, "partition.refine": 0, "partition.generations": 0}
    run = cli.run("partition", "sites.csv", "--group-by=site", "--threads=1", "--report", settings=settings)
    cv = run.summary["cv"]
    assert not {"auc", "mcc", "average_precision"} & cv.keys()
    assert cv["balanced_accuracy"] == pytest.approx((cv["sensitivity"] + cv["specificity"]) / 2)
    assert run.summary["cv_intervals"]["balanced_accuracy"][1] < 0.9


def test_resc_survives_a_fold_with_one_rare_row(cli, rng):
    pd.DataFrame({"x": rng.normal(size=40), "class": [1, 1, 1] + [0] * 37}).to_csv("few.csv", index=False)
    run = cli.run(
        "resc", "few.csv", "--variants=GA1", "--report", "--threads=1", settings={"cv.outer_folds": 2, "cv.repeats": 1}
    )
    assert "counts as guessing" in run.err


@pytest.mark.parametrize("model", ["linear", "lasso"])
def test_selection_on_small_and_grouped_tables(rng, model):
    quick = {"model": model, "n_workers": 1} | (
        {"model_params": {"alpha": 0.01}, "n_gen": 2, "local_search": True} if model == "lasso" else {}
    )
    for _ in range(20 if model == "linear" else 1):
        X = rng.normal(size=(20, 4))
        assert {1, 2} <= set(select(X, X[:, 1] + X[:, 2] + rng.normal(size=20) / 2, **quick).selected)
    groups = np.arange(40) // 5
    X = rng.normal(size=(8, 4))[groups] + rng.normal(size=(40, 4)) / 50
    assert 3 in select(X, X[::5, 3][groups], groups=groups, **quick).selected


def test_a_classifier_finds_the_feature_behind_a_rare_class_and_ids_are_not_learned(rng):
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=list("abc"))
    y = (X.c + rng.normal(size=200)).rank() > 193
    assert "c" in select(X, y, model="logistic", n_gen=1, n_workers=1, local_search=True, max_features=1).names
    named = X[:60].assign(house=[f"h{row}" for row in range(60)])
    assert select(named, named.a + rng.normal(size=60) / 9, fitness_function="bic").names[0] == "a"


def test_continuous_signatures_ignore_units_and_outliers(cli, rng):
    X = pd.DataFrame(rng.exponential(size=(60, 6))).add_prefix("x")
    y = X.x0 + X.x1 + rng.normal(size=60) / 9
    command = ["signature", "t.csv", "--algo=beam", "--language=bin", "--data-type=raw"]
    for unit in (1, 1e-9):
        X.assign(y=y * unit).to_csv("t.csv")
        assert cli.run(*command, "--fit=rmse").summary["best"]["features"] == ["x0", "x1"]
    X.assign(y=y.mask(y == y.min(), 1e4)).to_csv("t.csv")
    assert cli.run(*command, "--fit=spearman").summary["best"]["train"]["spearman"] > 0.8


def test_metadata_beside_counts_is_no_read_and_partial_counts_are_refused(cli, rng):
    y = np.arange(40) % 2
    counts = pd.DataFrame(rng.poisson(60 + 30 * np.outer(y, np.arange(30) < 3))).add_prefix("g")
    counts.assign(Age=50 + 9 * y, batch=y, label=y).to_csv("train.csv")
    run = cli.run("signature", "train.csv", settings={"stable.k_max": 3, "stable.resamples": 2})
    assert run.summary["n_features"] == 30
    counts.assign(year=2024).to_csv("new.csv")
    assert predictions(cli, run, "new.csv").score.tolist() == run.table("predictions.csv").score.tolist()
    counts[run.summary["best"]["features"]].to_csv("part.csv")
    assert "whole table" in cli.refusal("predict", run.folder, "part.csv", "--units=counts")
    assert "too large" in cli.refusal("predict", run.folder, "part.csv", "--units=fractions")
    pd.Series(y + 1).to_csv("shifted.csv")
    assert "the model knows 0, 1" in cli.refusal("evaluate", run.folder, "new.csv", "--labels=shifted.csv")


def test_thousands_follow_the_training_table_and_units_in_cells_are_read(cli):
    areas = range(900, 1900, 40)

    def write(name, area, price):
        (cli.folder / name).write_text("area;y\n" + "".join(f"{area(a)};{price(a)}\n" for a in areas))

    write("train.csv", lambda a: f"{a:,}".replace(",", "."), lambda a: f"{2 * a},5")
    (cli.folder / "new.csv").write_text("area;other\n1.200;a\n")
    assert predictions(cli, cli.run("select", "train.csv"), "new.csv").prediction[0] == pytest.approx(2400.5)
    write("train.csv", lambda a: f"{a:,}".replace(",", "."), lambda a: 2 * a)
    assert "data.decimal" in cli.refusal("select", "train.csv")
    for decorated in ("${}", "{}%"):
        write("train.csv", decorated.format, lambda a: 2 * a)
        assert predictions(cli, cli.run("select", "train.csv"), "train.csv").prediction[0] == pytest.approx(1800)
    write("train.csv", "<{}".format, lambda a: 2 * a)
    assert "line 2, column 'area'" in cli.refusal("select", "train.csv")


def test_force_keeps_checkpoints_until_the_input_is_read(cli):
    (checkpoint := cli.folder / "out/.unfinished/fold_0_0_0.npz").parent.mkdir(parents=True)
    checkpoint.touch()
    assert "no such file" in cli.refusal("select", "mistyped.csv", "-o", "out", "--force")
    assert checkpoint.exists()


def test_an_estimator_refuses_settings_that_it_would_ignore():
    with pytest.raises(InputError, match=r"data\.ignore"):
        SignatureClassifier(settings={"data.ignore": "x0"}).fit(np.eye(6), [0, 1] * 3)


@pytest.mark.parametrize("column", ["x", "y"])
def test_a_minus_after_the_number_is_no_unit(cli, column):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)).round(2), columns=["x", "z", "y"])
    frame[column] = [f"{abs(value)}{'-' * (value < 0)}" for value in frame[column]]
    frame.to_csv("X.csv", index=False)
    assert "-'" in cli.refusal("select", "X.csv")
