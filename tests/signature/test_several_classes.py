import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score
from tables import QUICK, classes, fractions, inspect, predicted, save, signature

from gaforge import SignatureClassifier

TYPES = ["type_1", "type_2", "type_3"]


@pytest.fixture(scope="module")
def typed(simulated):
    folder = simulated("signature", classes=3, samples=240, features=80)
    return [folder / "X.tsv", "--labels", folder / "y.tsv"]


def test_one_panel_serves_every_class_and_holds_on_new_samples(cli, typed):
    run = cli.run("signature", *typed, "--cv", "--report", settings={"importance.compute_importance": True})
    summary, planted = run.summary, set(pd.read_csv(typed[0].with_name("planted.tsv"), sep="\t").feature)
    assert len(summary["best"]["features"]) <= 20
    assert len(planted & set(summary["best"]["features"])) >= 7
    assert min(summary["cv"]["auc"], summary["jury"]["cv"]["auc"]) > 0.8
    assert set(run.table("importance.csv").feature[:4]) <= planted

    held = run.table("predictions.csv").query("split == 'out-of-fold'")
    columns = [f"p_{label}" for label in TYPES]
    aucs = [roc_auc_score(fold.truth, fold[columns], multi_class="ovr") for _, fold in held.groupby("fold")]
    assert summary["cv"]["auc"] == pytest.approx(np.mean(aucs))
    assert summary["breakdown"]["confusion"] == confusion_matrix(held.truth, held.prediction).tolist()
    assert held.score.mean() == pytest.approx((held.truth == held.prediction).mean(), abs=0.08)
    found = predicted(cli, run, typed[0])
    assert list(found) == ["sample", "score", "prediction", *columns]
    assert found[columns].sum(axis=1).tolist() == pytest.approx([1] * 240)
    assert {"class_roc", "confusion"} <= {path.stem for path in (run.folder / "figures").iterdir()}


def test_shuffled_classes_give_chance(cli, typed):
    run = cli.run("signature", *typed, "--permutations=9", settings=QUICK | {"cv.outer_folds": 3})
    assert np.mean(run.summary["permutation"]["shuffled"]) == pytest.approx(0.5, abs=0.03)
    assert run.summary["permutation"]["p_value"] == 0.1


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        (["--positive-class=CD"], {"rest": 30, "CD": 10}),
        (["--positive-class=cd,UC"], {"rest": 20, "CD+UC": 20}),
        (["--positive-class=CD", "--positive-class=UC", "--negative-class=healthy"], {"healthy": 10, "CD+UC": 20}),
        (["--positive-class=mild, early"], {"rest": 30, "mild, early": 10}),
        (["--negative-class=healthy"], {"healthy": 10, "rest": 30}),
    ],
)
def test_the_class_keys_take_lists_and_leave_the_rest(cli, options, sizes):
    labels = pd.Series(np.resize(["CD", "UC", "healthy", "mild, early"], 40), classes().index, name="class")
    run = signature(cli, save(fractions()), *options, labels=labels)
    assert run.summary["reading"]["class_sizes"] == sizes
    again = json.loads(cli.ok("evaluate", run.folder, "X.csv", "--labels=y.csv", "--format=json").out)
    assert (again["n_samples"], again["auc"]) == (sum(sizes.values()), run.summary["best"]["train"]["auc"])


@pytest.mark.parametrize("task", [["partition"], ["select", "--model=lda", "--generations=1"]])
def test_other_tasks_report_each_class_too(cli, simulated, task):
    table = simulated("partition", samples=150) / "data.csv"
    run = cli.run(task[0], table, *task[1:], "--format=table", settings={"data.holdout_ratio": 0.3})
    tested = run.table("predictions.csv").query("split == 'test'")
    assert run.summary["breakdown"]["confusion"] == confusion_matrix(tested.truth, tested.prediction).tolist()
    assert run.summary["breakdown"]["by_class"]["ring"]["auc"] == pytest.approx(
        roc_auc_score(tested.truth == "ring", tested.p_ring)
    )
    assert "called ring" in run.details
    assert "recall_ring" in pd.read_csv(io.StringIO(cli.ok("evaluate", run.folder, table).out)).metric.tolist()


@pytest.mark.parametrize("option", ["--algo=ga", "--algo=lasso", "--language=ter", "--fit=mcc", "--recall=0.9"])
def test_what_cannot_serve_several_classes_says_so(cli, typed, option):
    assert "more than two classes" in cli.refusal("signature", *typed, option)


@pytest.mark.parametrize("labels", [["a"] * 20 + ["b"] * 19 + ["odd"], ["a"] * 39 + ["odd"]])
def test_a_class_of_one_sample_is_named(cli, labels):
    message = cli.refusal("signature", save(fractions().assign(target=labels))).splitlines()[-1]
    assert "odd" in message
    assert "two" in message


def test_many_numbers_are_a_continuous_target_and_a_few_are_classes(cli):
    X = fractions()
    assert signature(cli, save(X), labels=(X.t0 * 100).round(2).rename("y")).summary["outcome"] == "continuous"
    assert inspect(cli, save(X.assign(target=np.arange(40) % 4)))["outcome"] == "multiclass"


def test_the_estimator_is_the_command(cli, typed):
    X, y = (pd.read_csv(path, sep="\t", index_col=0) for path in typed[::2])
    model = SignatureClassifier(random_state=1).fit(X.T, y["class"])
    found = predicted(cli, cli.run("signature", *typed, "--seed=1"), typed[0])
    assert model.predict_proba(X.T) == pytest.approx(found.filter(like="p_").to_numpy())
