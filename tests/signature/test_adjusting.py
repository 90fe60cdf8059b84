import numpy as np
import pandas as pd
import pytest
from tables import QUICK, predicted, save

from gaforge.simulate.designs import AGED, REAL, aged_cohort


def cohort(seed=0, **options):
    return pd.DataFrame(aged_cohort(seed, **{"noise": 30} | options)).set_index("sample")


def test_features_are_chosen_for_what_they_add_to_age(cli):
    save(cohort())
    run = cli.run("signature", "X.csv", "--adjust=age", "--permutations=3", settings={"cv.outer_folds": 3})
    chosen, adjusted = set(run.summary["best"]["features"]), run.summary["adjusted"]
    assert (chosen >= set(REAL), len(chosen & set(AGED)) <= 1) == (True, True)
    assert len(set(cli.run("signature", "X.csv").summary["best"]["features"]) & set(AGED)) > 1

    folds = run.table("folds.csv").pivot(index="fold", columns="model", values="auc")
    assert adjusted["gain"]["estimate"] == pytest.approx((folds.combined - folds.covariates).mean())
    assert adjusted["covariates"]["auc"] == pytest.approx(folds.covariates.mean())
    assert adjusted["combined"]["auc"] > 0.85
    test = run.summary["permutation"]
    assert (test["observed"], test["p_value"]) == (pytest.approx(adjusted["gain"]["estimate"]), 0.25)
    assert np.mean(test["shuffled"]) == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize(
    ("effect", "words"), [(0.9, "The signature adds to age."), (0, "Nothing shows that the signature adds")]
)
@pytest.mark.parametrize("split", [{}, {"general.cv": False, "data.holdout_ratio": 0.4}])
def test_the_view_says_whether_it_adds_anything(cli, effect, words, split):
    assert (
        words
        in cli.run("signature", save(cohort(effect=effect, samples=600)), "--adjust=age", settings=QUICK | split).err
    )


@pytest.mark.parametrize("outcome", ["continuous", "multiclass", "survival"])
def test_every_outcome_can_be_adjusted(cli, outcome):
    table, rng = cohort().drop(columns="class"), np.random.default_rng(0)
    risk = (table.age - 55) / 8 + np.log(table[REAL] / 100) @ [0.8, -0.8, 0.8, -0.8] + rng.normal(size=400)
    columns = {
        "continuous": {"target": risk.round(3)},
        "multiclass": {"target": pd.qcut(risk, 3, ["low", "mid", "top"])},
        "survival": {"target": (rng.random(400) < 0.8) * 1, "time": np.exp(-risk / 2).round(3)},
    }[outcome]
    options = ["--time=time"] * (outcome == "survival")
    summary = cli.run("signature", save(table.assign(**columns)), "--adjust=age", *options, settings=QUICK).summary
    assert (summary["outcome"], set(summary["best"]["features"])) == (outcome, set(REAL))
    assert summary["adjusted"]["gain"]["low"] > 0


def test_predict_takes_covariates_from_the_table_or_a_file_or_goes_without(cli):
    table = cohort().assign(sex=np.resize(["f", "m", "", "F"], 400))
    table["age"] = table.age.astype(object).mask(np.arange(400) % 9 == 0, "unknown")
    run = cli.run("signature", save(table), "--adjust=age,sex", "--no-cv", settings=QUICK)
    combined = predicted(cli, run, "X.csv")
    save(table.drop(columns=["age", "sex"]), "bare.csv")
    beside = predicted(cli, run, "bare.csv", "--annotations", save(table[["sex", "age"]][::-1], "about.csv"))
    pd.testing.assert_frame_equal(combined, beside)
    assert predicted(cli, run, "bare.csv").score.tolist() == combined.signature_score.tolist()
    assert "own scores" in cli.ok("predict", run.folder, "bare.csv").err
    older = predicted(cli, run, save(table.assign(age=90), "old.csv"))
    assert older.p_1.mean() > combined.p_1.mean() + 0.2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--adjust=agee"], "no column 'agee'"),
        (["--adjust=stage"], "'stage' recodes the target"),
        (["--adjust=code"], "'code' recodes the target"),
        (["--adjust=class"], "is the target"),
        (["--adjust=age", "--algo=ga"], "only a score card"),
    ],
)
def test_a_clear_error(cli, options, words):
    table = cohort(samples=60)
    save(table.assign(stage=table["class"].map({0: "none", 1: "II"}), code=7 - table["class"]))
    assert words in cli.refusal("signature", "X.csv", *options)


def test_later_covariates_are_checked_as_features_are(cli):
    run = cli.run("signature", save(cohort()), "--adjust=age", "--no-cv")
    assert "empty for every sample" in cli.refusal(
        "predict", run.folder, save(cohort().assign(age=np.nan), "later.csv")
    )
    assert "50 times off" in cli.refusal("predict", run.folder, save(cohort().eval("age = age * 365"), "later.csv"))
    gaps = cohort().assign(age=cohort().age.iloc[3:])
    assert "3 samples have no 'age'" in cli.ok("predict", run.folder, save(gaps, "later.csv")).err
    assert "without age" in cli.ok("predict", run.folder, "X.csv", "--size=2").err


def test_the_combined_model_is_printed_and_explained(cli):
    run = cli.run("signature", save(cohort()), "--adjust=age", "--no-cv")
    found = predicted(cli, run, "X.csv", "--explain")
    formula = run.summary["best"]["combined"][0].removeprefix("score = ").replace("the card's score", "card")
    score = eval(formula, {"card": found.signature_score.to_numpy(), "age": cohort().age.to_numpy()})
    assert (found.part_age + found.part_signature).tolist() == pytest.approx(score)
    assert np.argsort(score).tolist() == np.argsort(found.score).tolist()
