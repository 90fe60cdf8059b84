import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg
from tables import QUICK, fractions, inspect, predicted, save

from gaforge.simulate.designs import REAL, batched_studies


def studies(seed=0):
    return pd.DataFrame(batched_studies(seed)).set_index("sample")


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_between_studies_is_no_marker(cli, seed):
    within = cli.run("signature", save(studies(seed)), "--study=cohort", "--no-cv").summary["best"]
    assert "shifted" not in within["features"] + within["confirmed"]
    assert set(REAL) <= set(within["features"])
    assert "shifted" in cli.run("signature", "X.csv").summary["best"]["features"]


def test_each_study_is_a_named_fold(cli):
    run = cli.run(
        "signature", save(studies()), "--study=cohort", "--study-matrix", "--permutations=2", "--report", settings=QUICK
    )
    held = run.table("predictions.csv").query("split == 'out-of-fold'")
    assert held.study.tolist() == studies().cohort.tolist()
    expected = {name: roc_auc_score(part.truth, part.score) for name, part in held.groupby("study")}
    assert {name: metrics["auc"] for name, metrics in run.summary["by_study"].items()} == pytest.approx(expected)
    assert run.summary["cv"]["auc"] == pytest.approx(np.mean(list(expected.values())))
    assert np.mean(run.summary["permutation"]["shuffled"]) == pytest.approx(0.5, abs=0.08)
    matrix = run.table("study_matrix.csv")
    assert (len(matrix), (matrix.trained_on == matrix.tested_on).any(), matrix.auc.min() > 0.6) == (6, False, True)
    directions = run.table("directions.csv").set_index("feature").loc[REAL]
    assert (directions.studies_agreeing == 3).all()
    assert "Kyoto" in (run.folder / "figures/studies.svg").read_text()


@pytest.mark.parametrize("task", ["signature", "partition"])
def test_a_study_of_one_class_is_learned_from_and_said(cli, task):
    table = studies().iloc[:, :8].query("cohort != 'Lyon' or `class` == 0")
    run = cli.run(task, save(table), "--study=cohort", "--study-matrix")
    assert "auc" not in run.summary["by_study"]["Lyon"]
    assert run.summary["by_study"]["Lyon"]["specificity"] > 0.3
    assert "No AUC for Lyon" in run.err


def test_studies_that_are_the_classes_are_refused(cli):
    table = studies()
    table["class"] = (table.cohort == "Oslo") * 1
    assert "varies within no study" in cli.refusal("signature", save(table), "--study=cohort")


def test_a_subject_of_the_tested_study_is_not_learned_from(cli):
    table = studies().assign(patient=[f"P{row}" for row in [0, 0, *range(2, 300)]])
    assert (
        "1 samples share a subject with Lyon" in cli.run("signature", save(table), "--study=cohort", settings=QUICK).err
    )


def test_several_tables_are_one_table_with_a_study_column(cli):
    table = studies()
    files = [save(part.drop(columns="cohort"), f"{name}.csv") for name, part in table.groupby("cohort")]
    apart = cli.run("signature", *files, settings=QUICK)
    together = cli.run("signature", save(table), "--study=cohort", settings=QUICK)
    assert apart.summary["by_study"] == together.summary["by_study"]
    assert cli.run("run", apart.folder / "param.yaml").summary["best"]["card"] == together.summary["best"]["card"]


def test_a_lacking_feature_is_undetected_among_abundances_and_else_dropped(cli):
    first, second = fractions(effect=2), fractions(effect=2, seed=1).drop(columns="t5")
    labels = save(pd.Series(np.arange(40) % 2, first.index, name="class"), "y.csv")
    second = second.div(second.sum(axis=1), axis=0)
    files = [save(first, "a.csv"), save((100 * second).T, "b.csv"), "--labels", labels, "--labels", labels]
    run = cli.run("signature", *files, settings=QUICK)
    assert (run.summary["n_features"], run.summary["reading"]["kind"]) == (24, "relative")
    own = run.table("predictions.csv").query("split == 'train'").set_index("sample").score
    assert predicted(cli, run, "b.csv", "--absent-features=zero").score.tolist() == pytest.approx(
        own.filter(like="b:").tolist()
    )

    save(np.log(first), "a.csv")
    assert "cannot be joined" in cli.refusal("signature", *files)
    save(np.log(second), "b.csv")
    reading = inspect(cli, *files)
    assert (reading["features"], reading["dropped_features"], reading["studies"]) == (23, 1, {"a": 40, "b": 40})


def test_a_table_of_one_class_joins_the_others(cli):
    table = studies()
    parts = {
        "cases": table.query("cohort == 'Kyoto' and `class` == 1"),
        "both": table.query("cohort == 'Oslo'"),
        "more": table.query("cohort == 'Lyon'"),
    }
    files = [save(part.drop(columns="cohort"), f"{name}.csv") for name, part in parts.items()]
    assert cli.run("signature", *files, settings=QUICK).summary["cv"]["auc"] > 0.7


def test_studies_that_differ_in_survival_give_no_hazard_ratio(cli):
    rng = np.random.default_rng(0)
    level = np.arange(600) % 3
    frame = pd.DataFrame(rng.normal(size=(600, 8)) + 2 * level[:, None]).add_prefix("x")
    frame = frame.assign(
        study=np.array(list("abc"))[level], event=rng.binomial(1, 0.8, 600), time=rng.exponential(5.0**-level)
    )
    frame.to_csv("X.csv", index=False)
    run = cli.run("signature", "X.csv", "--target=event", "--time=time", "--study=study", "--report")
    held = run.table("predictions.csv").query("split == 'out-of-fold'")
    high = (held.prediction == "high risk").to_numpy(float)[:, None]
    theirs = PHReg(held.time, high, held.truth, strata=held.study.to_numpy(), ties="efron").fit()
    ratio = run.summary["breakdown"]["hazard_ratio"]
    assert ratio["estimate"] == pytest.approx(np.exp(theirs.params[0]))
    assert ratio["low"] < 1 < ratio["high"]
    assert "median survival" not in run.err


def test_a_class_with_studies_of_its_own_is_refused(cli):
    frame = studies()
    frame["class"] = frame["class"].astype(str).where(frame.cohort != frame.cohort.iloc[0], "apart")
    assert "No study has 'apart' beside" in cli.refusal("signature", save(frame), "--study=cohort")
