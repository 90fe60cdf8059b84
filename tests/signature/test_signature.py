import io
import json
import shlex
import signal
import subprocess
import sys
import time

import naive
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT


@pytest.fixture
def X(cohort):
    return pd.read_csv(cohort / "X.tsv", sep="\t", index_col=0)


@pytest.fixture
def y(cohort):
    return pd.read_csv(cohort / "y.tsv", sep="\t", index_col=0)


def saved(frame, name="other.tsv"):
    frame.to_csv(name, sep="\t")
    return name


def scores(finished):
    return pd.read_csv(io.StringIO(finished.out), index_col=0)["score"].sort_index()


def test_shipped_file_preselects_447_features(cli, real_data, qin):
    run = cli.run("run", real_data.parent / "gpredomics/shipped.yaml", settings=qin | {"ga.max_epochs": 1})
    assert (run.summary["n_preselected"], run.summary["n_train"], run.summary["n_test"]) == (447, 180, 30)


def test_results_do_not_depend_on_threads_and_zero_is_a_seed(cli, signature):
    large = {"ga.population_size": 1500}
    one, two, other = (
        cli.run(*signature, "--seed", s, "--threads", t, settings=large) for s, t in [(0, 1), (0, 2), (1, 2)]
    )
    assert one.out == two.out == (one.folder / "results.csv").read_text() != other.out
    assert cli.run("run", one.folder / "param.yaml").out == one.out


def test_every_printed_formula_gives_its_training_auc(cli, signature, X, y):
    X.index = [f"[odd] `name` {name}" if place % 2 else name for place, name in enumerate(X.index)]
    signature[1] = saved(X)
    run = cli.run(*signature, "--data-type=raw,prev,log,zscore", settings={"ga.select_niche_pct": 40})
    results = run.table().groupby(["language", "data_type"]).head(1)
    assert len(results) == 16
    for row in results.itertuples():
        printed = [round(naive.formula_score(row.formula, X[sample].to_dict()), 9) for sample in y.index]
        assert naive.auc(printed, y["class"] == "case") == pytest.approx(row.train_auc, abs=1e-3)
    best = [naive.formula_score(results.formula.iloc[0], X[sample].to_dict()) for sample in y.index]
    assert run.table("predictions.csv").score.tolist() == pytest.approx(best)


def test_the_fbm_is_made_of_the_planted_features(cli, simulated):
    folder = simulated("signature", samples=400, features=200, seed=0)
    settings = {"general.k_penalty": 0.003, "ga.k_max": 20, "ga.mutated_features_pct": 3, "ga.min_epochs": 40}
    run = cli.run("signature", folder / "X.tsv", "--labels", folder / "y.tsv", "--algo=ga", settings=settings)
    assert set(run.table("features.csv").feature[:8]) == set(pd.read_csv(folder / "planted.tsv", sep="\t").feature)


def test_tables_are_matched_by_name_in_either_orientation(cli, signature, X, y):
    expected = cli.run(*signature)
    signature[1], signature[3] = saved(X.T.iloc[:, ::-1]), saved(y.iloc[::-1], "y.tsv")
    assert cli.run(*signature).out == expected.out
    assert cli.run("signature", saved(X.T.join(y)), *signature[4:]).out == expected.out
    straight = scores(cli.ok("predict", expected.folder, saved(X)))
    for table in (X.iloc[::-1, ::-1], X.T.iloc[::-1], X.loc[expected.summary["best"]["features"]]):
        assert scores(cli.ok("predict", expected.folder / "model.json", saved(table))).equals(straight)
    assert scores(cli.ok("predict", expected.folder, saved(X.iloc[:, :1]))).equals(straight[:1])


def test_predict_converts_or_refuses_other_units(cli, signature, X):
    run = cli.run(*signature, "--data-type=log", "--language=ter")
    expected, needed = scores(cli.ok("predict", run.folder, saved(X))), run.summary["best"]["features"]
    for table in (X * 100, (X * 1e12).round()):
        assert scores(cli.ok("predict", run.folder, saved(table))).tolist() == pytest.approx(
            expected.tolist(), abs=1e-4
        )
    assert "--units" in cli.refusal("predict", run.folder, saved(X.loc[needed] * 100))
    stated = cli.ok("predict", run.folder, "other.tsv", "--units=percentages")
    assert scores(stated).tolist() == pytest.approx(expected.tolist())


def test_an_absent_feature_is_named_or_taken_as_zero(cli, signature, X):
    run = cli.run(*signature)
    absent = run.summary["best"]["features"][0]
    assert absent in cli.refusal("predict", run.folder, saved(X.drop(absent)))
    as_zero = scores(cli.ok("predict", run.folder, "other.tsv", "--absent-features=zero"))
    X.loc[absent] = 0.0
    assert as_zero.equals(scores(cli.ok("predict", run.folder, saved(X))))


def test_evaluate_repeats_the_test_metrics(cli, signature, X, cohort):
    run = cli.run(*signature, settings={"data.holdout_ratio": 0.25})
    held = run.table("predictions.csv").query("split == 'test'")
    assert held.truth.value_counts().tolist() == [15, 15]
    found = cli.ok("evaluate", run.folder, saved(X[held["sample"]]), "--labels", cohort / "y.tsv", "--format=json")
    best = run.summary["best"]
    assert json.loads(found.out) == {"n_samples": 30, "intervals": best["test_intervals"]} | best["test"]


def test_classes_unknown_samples_and_inversion(cli, signature, y):
    assert cli.run(*signature).summary["classes"] == ["control", "case"]
    assert cli.run(*signature, "--positive-class=Control").summary["classes"] == ["case", "control"]
    coded = (y == "case").astype(int)
    coded.iloc[:5] = 2
    signature[3] = saved(coded.iloc[:-2], "y.tsv")
    run = cli.run(*signature, settings={"data.inverse_classes": True, "data.gpredomics_labels": True})
    assert (run.summary["classes"], run.summary["n_train"]) == (["1", "0"], 113)
    assert (run.table("predictions.csv").split == "unknown").sum() == 7


def test_missing_cells_become_the_training_median_on_request(cli, signature, X):
    X.iloc[:, 0] = np.nan
    signature[1] = saved(X)
    assert "data.missing" in cli.refusal(*signature)
    run = cli.run(*signature, settings={"data.missing": "median"})
    expected = naive.formula_score(run.summary["best"]["formula"], X.median(axis=1).to_dict())
    assert run.table("predictions.csv").score[0] == pytest.approx(expected)


def test_features_without_prior_weight_are_not_drawn(cli, signature, X):
    saved(pd.DataFrame({"prior_weight": [0] * 30 + [2] * 30}, X.index), "prior.tsv")
    run = cli.run(*signature, settings={"data.feature_annotations": "prior.tsv", "ga.max_epochs": 0})
    assert not run.table().formula.str.contains("|".join(X.index[:30])).any()


def test_stopping_rules_and_random_sampling(cli, signature):
    patient = {"ga.max_epochs": 500, "ga.min_epochs": 7, "ga.max_age_best_model": 0}
    assert len(cli.run(*signature, settings=patient).table("history.csv")) == 8
    results = cli.run(*signature, settings={"ga.random_sampling_pct": 50, "ga.forced_diversity_pct": 30}).table()
    assert results.fit.equals(results.train_auc)


BAD_TABLES = {
    "line 4 ('taxon_03'), column 'sim_002': 'oops'": lambda X, y: (
        X.astype(object).mask(np.outer(X.index == "taxon_03", X.columns == "sim_002"), "oops"),
        y,
    ),
    "duplicate sample ids": lambda X, y: (X.rename(columns={"sim_002": "sim_001"}), y),
    "duplicate feature": lambda X, y: (X.rename(index={"taxon_02": "taxon_01"}), y),
    "one class only": lambda X, y: (X, y.replace("control", "case")),
    "no sample in common": lambda X, y: (X, y.rename(index=lambda name: "x" + name)),
    "No feature passes": lambda X, y: (X * 0, y),
}


@pytest.mark.parametrize("cause", BAD_TABLES)
def test_bad_tables_name_the_cause(cli, signature, X, y, cause):
    X, y = BAD_TABLES[cause](X, y)
    signature[1], signature[3] = saved(X), saved(y, "y.tsv")
    assert cause in cli.refusal(*signature)
    assert not list(cli.folder.glob("runs/*"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"data.X": "absent.tsv"}, "absent.tsv: no such file"),
        ({"ga.populaton_size": 3}, "'population_size'"),
        ({"general.language": "ter", "ga.k_max": 1}, "No viable model"),
        ({"ga.k_min": 150, "ga.k_max": 200}, "No viable model"),
        ({"data.feature_maximal_adj_pvalue": 0}, "No feature passes"),
        ({"data.features_in_rows": False}, "features_in_rows"),
    ],
)
def test_bad_settings_name_the_cause(cli, signature, settings, cause):
    assert cause in cli.refusal(*signature, settings=settings)


def test_results_are_replaced_only_with_force_and_inputs_never(cli, signature):
    cli.ok(*signature, "-o", "out")
    assert "--force" in cli.refusal(*signature, "-o", "out")
    cli.ok("run", "out/param.yaml", "-o", "out", "--force")
    assert cli.ok(*signature, "-o", "only.csv").out == (cli.folder / "only.csv").read_text()
    assert "cannot be written" in cli.refusal(*signature, "-o", "only.csv/below")
    (cli.folder / "param.yaml").write_text((cli.folder / "out/param.yaml").read_text())
    assert "is an input" in cli.refusal("run", "-o", ".", "--force")


def test_init_writes_a_file_that_runs(cli):
    cli.ok("simulate", "signature", "--samples=60", "--features=40")
    cli.ok("init")
    assert "--force" in cli.refusal("init")
    assert cli.run("run").summary["best"]["train"]["auc"] > 0.7


def test_fbm_prints_kept_rows_unchanged(cli):
    lines = ["name;Score;n_samples\r\n", '"a\nb";0,90;100\r\n', "c;0,80;100\r\n", "d ; 0,85;100\r\n"]
    (cli.folder / "r.csv").write_bytes("".join(lines).encode())
    assert cli.ok("fbm", "r.csv", "--column=score").out == lines[0] + lines[1] + lines[3]
    assert cli.ok("fbm", "r.csv", "--column=score", "--n=5000", "--ci=blaise").out == lines[0] + lines[1]
    assert "--column" in cli.refusal("fbm", "r.csv")


def test_the_pipeline_ends_quietly(tmp_path):
    gaforge = f"{shlex.quote(sys.executable)} -m gaforge"
    line = f"set -o pipefail; {gaforge} run {ROOT}/configs/signature-ga.yaml -q | {gaforge} fbm - --ci wilson | head -3"
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 3)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_best_so_far(signature, tmp_path, sent):
    endless = ["--set=ga.max_epochs=100000000", "--set=ga.min_epochs=100000000", "-o", tmp_path / "out"]
    command = [sys.executable, "-m", "gaforge", *signature, *endless]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while "Positive class" not in process.stderr.readline():
            assert process.poll() is None
        time.sleep(0.5)
        process.send_signal(sent)
        assert process.wait(120) == 130
    assert json.loads((tmp_path / "out/summary.json").read_text())["interrupted"]
