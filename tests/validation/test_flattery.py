"""Default settings give no flattering estimate, and the words follow the numbers."""

import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from tables import QUICK, aside, classes, counts, fractions, inspect, save, signature

from gaforge.config import make_config
from gaforge.data.groups import duplicate_codes, joined
from gaforge.report.stored import StoredRun
from gaforge.report.verdict import estimates, worries
from gaforge.select.linear import LinearScorer
from gaforge.simulate.null import NullDesign, null_table
from gaforge.stats.design import Design, Folding

FAST = {
    "signature": QUICK,
    "select": {"select.n_gen": 3},
    "partition": {"partition.refine": 0, "partition.generations": 1},
    "resc": {
        "resc.variants": "GA1",
        "resc.generations": 0,
        "resc.ensemble_size": 2,
        "cv.repeats": 1,
        "cv.outer_folds": 3,
    },
}


def null(task="partition", design="subjects", seed=0):
    return pd.DataFrame(null_table(task, design, seed))


def run(cli, task, frame, *options, settings=None):
    return cli.run(task, save(frame, index=False), "--threads=1", *options, settings=FAST[task] | (settings or {}))


@pytest.mark.parametrize("task", FAST)
def test_null_data_is_not_above_chance_in_any_design(cli, task):
    metric, chance = ("r2", 0) if task == "select" else ("auc", 0.5)
    lows = []
    for design in get_args(NullDesign):
        for seed in range(1 if task == "resc" else 3):
            summary = run(cli, task, null(task, design, seed), "--cv", settings={"data.holdout_ratio": 0.25}).summary
            lows += [
                found[metric][0]
                for found in (summary["cv_intervals"], summary["best"]["test_intervals"])
                if metric in found
            ]
    assert len(lows) >= 6
    assert sum(low > chance for low in lows) <= 1


@pytest.mark.parametrize(("design", "switch"), [("subjects", "group"), ("duplicates", "group"), ("series", "order")])
def test_those_designs_do_flatter_when_ignored(cli, design, switch):
    summary = run(
        cli, "signature", null("signature", design), "--cv", f"--{switch}-by=none", settings={"stable.k_max": 20}
    ).summary
    assert summary["cv"]["auc"] > 0.62


@pytest.mark.parametrize("column", ["text", "scrambled numbers", "numbers in class order", "label file", "annotations"])
def test_groups_are_found_whatever_their_name_and_place(cli, column):
    frame, options, settings = null().set_index("sample"), [], {}
    if "numbers" in column:
        frame["code"] = frame.code.str[1:].astype(int) + 1000 * frame.target * ("class" in column)
    elif column == "label file":
        options = ["--labels", save(frame[["code", "target"]], "y.csv")]
    elif column == "annotations":
        settings = {"data.sample_annotations": save(frame[["code"]], "y.csv")}
    table = frame.drop(columns="code") if options or settings else frame
    found = inspect(cli, save(table), "--task=partition", *options, settings=settings)
    assert (found["group_by"], found["groups"], found["features"]) == ("code", 40, 6)


def test_a_subject_is_a_group_even_if_its_target_varies_and_its_age_stays_a_predictor(cli):
    frame = null().rename(columns={"code": "Patient ID"})
    frame["age"] = np.random.default_rng(0).integers(20, 80, 40).repeat(4)
    found = run(cli, "partition", frame).summary["reading"]
    assert (aside(found), found["features"]) == ({"Patient ID": "group"}, 7)
    finished = run(cli, "partition", frame.assign(target=[0, 1] * 80), "--cv")
    assert "40 groups" in finished.err
    assert finished.table("predictions.csv").fold.dropna().to_numpy().reshape(40, 4).std(axis=1).max() == 0


def test_a_strong_predictor_with_many_values_is_no_group(cli):
    frame, rng = null(design="independent"), np.random.default_rng(0)
    frame["dose"] = rng.integers(0, 25, 160)
    for target in (frame.dose > 12, frame.dose + rng.normal(size=160) / 5):
        assert inspect(cli, save(frame.assign(target=target), index=False))["set_aside"] == []


def test_a_target_cut_into_classes_is_no_predictor_but_a_strong_effect_is(cli):
    frame = null("select", "independent")
    frame = frame.assign(
        low=(frame.target < 0.3) * 1, band=pd.cut(frame.target, [-9, -0.5, 0.5, 9], labels=list("abc"))
    )
    assert aside(inspect(cli, save(frame, index=False))) == {"low": "stand-in", "band": "stand-in"}
    assert inspect(cli, save(frame.assign(target=frame.x0 + 9 * frame.low), index=False))["set_aside"] == []


def test_duplicates_are_groups_unless_chance_makes_them():
    rng = np.random.default_rng(0)
    assert duplicate_codes(rng.integers(0, 3, (500, 6)).astype(float)) is None
    X = rng.normal(size=(50, 3)).round(2)
    codes = duplicate_codes(np.vstack([X, X[:2]]))
    assert (len(set(codes)), codes[50], codes[51]) == (50, codes[0], codes[1])
    assert joined(np.array([0, 0, 1, 2, 3]), np.array([0, 1, 1, 2, 2])).tolist() == [0, 0, 0, 2, 2]


def test_hmp2_is_grouped_unasked(cli, real_data):
    folder = real_data / "suite/hmp2"
    command = ["signature", folder / "X.tsv.gz", "--labels", folder / "meta.tsv", "--cv", "--threads=1"]
    command += ["--positive-class=CD", "--negative-class=nonIBD"]
    assert (
        cli.run(*command, settings=QUICK).summary["cv"]
        == cli.run(*command, "--group-by=subject", settings=QUICK).summary["cv"]
    )


@pytest.mark.parametrize("task", FAST)
def test_every_split_of_a_series_looks_forwards(cli, monkeypatch, task):
    seen, real = [], Design.inner_folds

    def watched(self, *arguments):
        folding = real(self, *arguments)
        seen.extend(self.times[training].max() < self.times[held].min() for training, held in folding.splits())
        return folding

    monkeypatch.setattr(Design, "inner_folds", watched)
    frame = null(task, "independent").assign(week=np.arange(160) // 2).sample(frac=1, random_state=0)
    finished = run(
        cli, task, frame, "--order-by=week", "--cv", settings={"data.holdout_ratio": 0.2, "partition.refine": 1}
    )
    assert len(seen) > 3
    assert np.mean(seen) > 0.8  # the first period of a rare class may be too short to cut
    found = finished.table("predictions.csv").assign(row=lambda table: table["sample"].str[1:].astype(int))
    assert found.query("split == 'test'").row.min() == 128
    held = found.query("split == 'out-of-fold'").sort_values("row")
    assert held.fold.is_monotonic_increasing
    assert held.row.min() > 15


def test_forward_selection_scores_equal_refits():
    rng = np.random.default_rng(0)
    X, folds = rng.normal(size=(120, 4)), np.arange(120) // 6
    y = X[:, 0] + rng.normal(size=120)
    expected = cross_val_score(LinearRegression(), X[:, :2], y, cv=Folding(folds, forward=True).splits()).mean()
    found = LinearScorer(X, y, folds, 0.0, 1, forward=True).cv_score(np.array([[True, True, False, False]]))
    assert found[0] == pytest.approx(expected)


def test_time_and_groups_together():
    rng = np.random.default_rng(0)
    for groups in (np.arange(200) % 10, np.arange(200) // 7):
        for training, held in Design(groups, np.arange(200.0)).forward_splits(np.array([0.3, 0.6]), rng):
            assert training.max() < held.min()
            assert not set(groups[training]) & set(groups[held])


def test_random_walks_are_no_better_than_guessing_and_other_dates_order_nothing(cli):
    finished = run(cli, "select", null("select", "series"), "--permutations=19")
    assert (finished.summary["reading"]["order_by"], finished.summary["cv"]["r2"] < 0) == ("date", True)
    assert finished.summary["permutation"]["p_value"] > 0.05
    unrelated = null("select", "independent").assign(date=null("select", "series").date)
    assert inspect(cli, save(unrelated, index=False))["order_by"] is None
    blocks = unrelated.assign(target=np.arange(160) // 80)
    assert "--order-by none" in cli.refusal("partition", save(blocks, index=False), "--cv")


def test_a_test_table_that_shares_subjects_or_samples_is_refused(cli):
    frame = null().rename(columns={"code": "patient"})
    save(frame[frame.index % 4 > 0], "train.csv", index=False)
    save(frame[::4], "test.csv", index=False)
    for options in ([], ["--group-by=patient"]):
        assert frame.patient[0] in cli.refusal("partition", "train.csv", "--test=test.csv", *options)
    frame = null(design="independent")
    save(frame[:100], "train.csv", index=False)
    save(frame[99:].assign(sample=frame["sample"][:61].tolist()), "test.csv", index=False)
    assert "1 samples of test.csv are also training samples (s0)" in cli.refusal(
        "partition", "train.csv", "--test=test.csv"
    )


def test_a_test_table_needs_only_the_features_that_the_models_use(cli):
    frame = null("select", "independent")
    frame = frame.assign(target=frame.x0 + frame.target / 9, town=["a", "b"] * 80)
    test = save(frame[100:].drop(columns="x1").assign(x2="oops", town="c"), "test.csv", index=False)
    assert run(cli, "select", frame[:100], "--test", test, "--max-features=1").summary["best"]["test"]["r2"] > 0.9
    assert "lacks 1" in cli.refusal("select", "X.csv", "--test", test, "--keep=x1")
    X = fractions(80, effect=3).join(classes(80))
    command = ["signature", save(X[:50]), "--algo=beam", "--set=beam.k_stop=2", "--set=general.csv_report=true"]
    whole = cli.run(*command, "--test", save(X[50:], "test.csv"))
    part = cli.run(*command, "--test", save(X[50:][[*whole.summary["best"]["features"], "class"]], "test.csv"))
    assert part.summary["best"]["test"] == whole.summary["best"]["test"]
    tested = part.table().test_auc
    assert tested.isna().any()
    assert tested.dropna().equals(whole.table().test_auc[tested.notna()])


def test_evaluate_resamples_groups(cli):
    finished = run(cli, "partition", null(seed=1))
    save(null().rename(columns={"target": "status", "code": "cluster"}), index=False)

    def width(*options):
        found = json.loads(
            cli.ok("evaluate", finished.folder, "X.csv", "--target=status", "--format=json", *options).out
        )
        return np.ptp(found["intervals"]["auc"])

    assert width("--group-by=cluster") > 1.5 * width("--group-by=none")


def test_read_depth_that_separates_the_classes_is_said(cli):
    assert "depth alone" not in signature(cli, save(counts())).err
    finished = signature(cli, save(counts().mul(1 + 9 * classes(), axis=0)))
    assert (
        "Read depth alone separates the classes beyond chance, with a training AUC of 1.000 (higher in 1)"
        in finished.err
    )


def test_words_follow_the_numbers(cli):
    meta = classes().to_frame().assign(age=np.arange(40) * 7 % 13, ward=list("aabb") * 10)
    finished = signature(cli, save(fractions()), "--baselines", "--set=cv.outer_folds=3", labels=meta)
    assert "wins" not in finished.err
    assert "confound" not in finished.err
    meta["age"] += 20 * meta["class"]
    finished = signature(cli, "X.csv", "--baselines", "--set=cv.outer_folds=3", labels=meta)
    assert "may confound the signature. By themselves: age 1.000." in " ".join(finished.err.split())
    config, stored = make_config({"general.cv": True}), StoredRun(finished.folder)
    below = " ".join(worries(replace(stored.summary, cv_intervals={"auc": (0.1, 0.4)}), stored.findings, config))
    assert ("no better than guessing" in below, "cannot be told" in below) == (True, False)
    assert "Add --cv" not in " ".join(
        estimates(replace(stored.summary, cv=None, interrupted=True), stored.findings, config)
    )


def test_mcmc_gives_probabilities_for_all_features_or_none(cli):
    X = save(fractions(features=70, effect=1))
    options = ["--algo=mcmc", "--data-type=log", "--set=data.feature_maximal_adj_pvalue=1", "--set=mcmc.lambda=1"]
    options += ["--set=mcmc.n_iter=20", "--set=mcmc.n_burn=10"]
    short, long = (signature(cli, X, *options, f"--set=mcmc.max_iter={most}") for most in (20, 200_000))
    assert short.table("features.csv").posterior_inclusion.isna().all()
    assert "no inclusion probabilities" in short.err
    assert long.table("features.csv").posterior_inclusion.notna().sum() == long.summary["n_preselected"] > 50
    assert 20 < long.summary["mcmc"]["sweeps"] < 100_000
    assert long.out == short.out


@pytest.mark.parametrize("out", ["out", "out.csv"])
def test_resume_repeats_a_finished_run_and_refuses_another(cli, out):
    command = ["select", save(null("select", "independent"), index=False), "-o", out, "--resume"]
    assert cli.ok(*command).out == cli.ok(*command).out
    assert "--force" in cli.refusal(*command, "--keep=x1,x2,x3")


def panel(subjects=20, visits=6):
    rng = np.random.default_rng(0)
    return (
        pd.DataFrame(rng.normal(size=(subjects * visits, 3)))
        .add_prefix("x")
        .assign(chick=np.repeat(np.arange(subjects) + 1, visits))
    )


def test_subjects_that_are_numbered_arm_by_arm_are_groups(cli):
    frame = panel().eval("target = chick > 10")
    assert inspect(cli, save(frame, index=False))["group_by"] == "chick"
    assert inspect(cli, save(frame.sample(frac=1, random_state=0), index=False))["groups"] == 20


def test_a_numbering_that_a_measurement_follows_is_asked_about(cli):
    table = save(panel().eval("target = chick + x0"), index=False)
    assert "--group-by chick" in cli.refusal("select", table)
    assert inspect(cli, table, "--use", "chick")["features"] == 4
    assert inspect(cli, table, "--group-by", "chick")["groups"] == 20


MONTHS = np.arange(120)


@pytest.mark.parametrize(
    ("title", "times"),
    [
        ("year", 1970 + MONTHS // 12),
        ("time", 1970 + MONTHS / 12),
        ("date", [f"{1970 + m // 12}M{m % 12 + 1:02}" for m in MONTHS]),
    ],
)
def test_years_and_months_give_the_time_order(cli, title, times):
    frame = panel().drop(columns="chick").assign(target=lambda frame: frame.pop("x2").cumsum(), **{title: times})
    assert inspect(cli, save(frame, index=False))["order_by"] == title
    assert "--order-by" in cli.ok("inspect", save(frame.drop(columns=title), index=False)).err


def test_a_test_table_between_the_training_rows_of_a_series_is_refused(cli):
    frame = panel().drop(columns="chick").assign(target=lambda frame: frame.pop("x2").cumsum())
    frame["date"] = pd.date_range("2020-01-01", periods=len(frame))
    train, test = save(frame[::2], index=False), save(frame[1::2], "test.csv", index=False)
    assert "between training samples" in cli.refusal("select", train, "--test", test)


def test_the_targets_ranks_are_no_predictor(cli):
    frame = panel().drop(columns="chick").assign(target=lambda frame: frame.pop("x2"))
    assert aside(inspect(cli, save(frame.assign(place=frame.target.rank() / 2), index=False))) == {"place": "stand-in"}


def test_rows_of_a_narrow_table_are_duplicates_only_with_their_targets():
    cells = np.tile(np.random.default_rng(0).normal(size=(30, 4)), (2, 1))
    assert len(set(duplicate_codes(cells, np.arange(60.0) % 30))) == 30
    assert duplicate_codes(cells, np.arange(60.0)) is None


def test_an_undated_series_gets_no_estimate_until_its_order_is_settled(cli):
    frame = null("select", "series").drop(columns="date")
    table = save(frame, index=False)
    assert "--order-by none" in cli.refusal("select", table, "--cv")
    assert "--order-by none" in cli.refusal("select", table, settings={"data.holdout_ratio": 0.25})
    assert run(cli, "select", frame, "--cv", "--order-by=none").summary["cv"]
