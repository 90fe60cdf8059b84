"""Beam search, cross-validation, the jury, rejection and importance."""

import io
import itertools
import json
import math

import naive
import numpy as np
import pandas as pd
import pytest
from builders import coefficients_of, dataset, models_of, scorer_for

from gaforge.config import make_config
from gaforge.config.signature import Beam, Importance
from gaforge.evolution.context import Context
from gaforge.io.training import load_training
from gaforge.signature.analysis import importance
from gaforge.signature.analysis.voting import _weights
from gaforge.signature.models.jury import Jury
from gaforge.signature.searches import beam


@pytest.fixture
def small():
    rng = np.random.default_rng(5)
    y = np.repeat([0, 1], [14, 16])
    return dataset(rng.poisson(1 + 0.6 * np.outer(y, np.resize([1, -1], 8))), y)


def test_the_tutorial_run_and_gpredomics_model(cli, real_data, qin):
    run = cli.run("run", real_data.parent / "gpredomics/beam-tutorial.yaml", settings=qin)
    assert run.summary["n_preselected"] == 340
    assert round(run.summary["best"]["train"]["auc"], 4) >= 0.9385
    signs = dict.fromkeys(["0610", "0844c", "0884", "1127", "1325"], 1) | dict.fromkeys(["0063", "0151", "0478"], -1)
    found = []
    for X, y in (("X", "y"), ("Xtest", "ytest")):
        data = load_training(make_config({"data.X": qin[f"data.{X}"], "data.y": qin[f"data.{y}"]}), "classes")[0]
        model = models_of([{data.features.index(f"msp_{name}"): sign for name, sign in signs.items()}])
        scorer = scorer_for(data, {"general.data_type": "prev"})
        found.append((scorer.evaluated(model).fit[0], scorer.rule_values(model)[0][0]))
    assert (round(found[0][0], 4), round(found[1][0], 3), found[0][1]) == (0.9385, 0.947, 1)


@pytest.mark.parametrize("method", ["LimitedExhaustive", "ParallelForward"])
def test_uncapped_beam_equals_brute_force(small, method):
    uncapped = Beam(max_nb_of_models=0, best_models_criterion=100, method=method)
    scorer = scorer_for(small, {"general.language": "ter", "general.data_type": "raw"})
    models, signs = beam.search(scorer, uncapped, Context()).models, scorer.pool.chosen.direction
    for k in range(1, 9):
        subsets = [list(s) for s in itertools.combinations(range(8), k) if k == 1 or (signs[list(s)] > 0).any()]
        best = max(naive.auc(small.X[:, subset] @ signs[subset], small.y) for subset in subsets)
        assert models.fit[models.k == k].max() == pytest.approx(best)


def test_too_many_combinations_are_refused_with_their_number(cli, signature):
    keep_all = {"data.feature_minimal_prevalence_pct": 0, "data.feature_maximal_adj_pvalue": 1}
    count = cli.run(*signature, settings=keep_all).summary["n_preselected"]
    message = cli.refusal(*signature, "--algo=beam", settings=keep_all | {"beam.k_start": 9})
    assert f"{math.comb(count, 9):,}" in message
    assert "beam.k_start" in message


@pytest.mark.parametrize("fit", ["auc", "mcc"])
@pytest.mark.parametrize("share", [1.0, 0.7])
def test_threshold_interval_and_rejection_penalty_equal_the_twin(small, fit, share):
    settings = {"general.threshold_ci_n_bootstrap": 101, "general.threshold_ci_frac_bootstrap": share}
    scorer = scorer_for(
        small, settings | {"general.data_type": "raw", "general.fit": fit, "general.threshold_ci_alpha": 0.2}
    )
    model = models_of([{0: 1, 1: -1, 2: 1}])
    scores, counts = scorer.scores(model)[0], scorer.measure.resamples
    assert set(counts[:14].sum(axis=0)) == {math.ceil(14 * share)}
    assert (counts.max() > 1) == (share == 1)
    found = sorted(
        naive.best_threshold(scores.repeat(drawn).tolist(), small.y.repeat(drawn), fit, beyond=scores.max() + 1)[0]
        for drawn in counts.T
    )
    threshold, best = naive.best_threshold(scores.tolist(), small.y, fit)
    low, high = found[10], found[90]
    if share < 1:
        low, high = (threshold - math.sqrt(22 / 30) * (end - threshold) for end in (high, low))
    assert np.ravel(scorer.rule_values(model)) == pytest.approx([threshold, low, high])
    raw = naive.auc(scores, small.y) if fit == "auc" else best
    assert scorer.evaluated(model).fit[0] == pytest.approx(raw - 0.5 * np.mean((scores >= low) & (scores <= high)))


def test_inner_folds_carry_the_training_threshold_over(small):
    scorer = scorer_for(small, {"general.data_type": "raw", "general.fit": "f1_score", "cv.overfit_penalty": 0.7})
    model = models_of([{0: 1, 1: -1}])
    scores, expected = scorer.scores(model)[0], []
    for training, validation in scorer.inner_folds:
        threshold, fit = naive.best_threshold(scores[training].tolist(), small.y[training], "f1_score")
        transferred = naive.objective("f1_score", scores[validation] >= threshold, small.y[validation], 0)
        expected.append(fit - 0.7 * abs(fit - transferred))
    assert scorer.evaluated(model).fit[0] == pytest.approx(np.mean(expected))


@pytest.mark.parametrize("language", ["ter", "ratio"])
def test_importance_equals_rescoring_shuffled_tables(small, language):
    scorer = scorer_for(small, {"general.data_type": "raw"})
    model = {0: 1, 1: -1, 3: -1, 4: 1}
    found = importance.measure_losses(
        models_of([model], language), scorer, Importance(n_permutations_mda=5), np.random.default_rng(0)
    )

    def auc(feature, order):
        X = small.X.copy()
        X[:, feature] = X[order, feature]
        return naive.auc([naive.score(row, model, language, 1e-5) for row in X], small.y)

    orders = importance.shuffles(scorer, 5, np.random.default_rng(0))
    assert found.loss == pytest.approx(
        [auc(0, slice(None)) - np.mean([auc(f, order) for order in orders]) for f in model]
    )


def test_pruning_drops_a_harmful_feature():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 100)
    scorer = scorer_for(dataset(rng.normal(size=(200, 13)) + 0.5 * y[:, None], y), {"general.data_type": "raw"})
    smaller = importance.pruned(models_of([dict.fromkeys(range(12), 1) | {12: -1}], "pow2"), scorer, rng)
    assert set(coefficients_of(smaller)[0]) == set(range(12))


def test_voting_rules():
    def jury(method, window=0.0, weights=([1] * 4, [1] * 4)):
        return Jury.model_construct(
            method=method, window=window, positive_weights=weights[0], negative_weights=weights[1]
        )

    nan = np.nan
    votes = np.array([[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, nan], [nan] * 4, [1] * 4]).T
    share = jury("Majority").share(votes)
    np.testing.assert_allclose(share, [0.75, 0.5, 1 / 3, nan, 1])
    np.testing.assert_equal(jury("Majority").verdict(share, 0.5), [1, nan, 0, nan, 1])
    np.testing.assert_equal(jury("Majority", 0.25).verdict(share, 0.5), [1, nan, nan, nan, 1])
    np.testing.assert_equal(jury("Consensus").verdict(share, 0.75), [1, nan, nan, nan, 1])
    settings = make_config({"voting.specialized": True}).voting
    weights = _weights(np.array([0.9, 0.8, 0.9, 0.5, 0.5]), np.array([0.9, 0.8, 0.5, 0.9, 0.5]), settings)
    np.testing.assert_equal(weights, [[0.5, 0.5, 1, 0, 0], [0.5, 0.5, 0, 1, 0]])


def test_the_saved_jury_is_served_with_its_coverage(cli, signature, cohort):
    voting = {
        "voting.vote": True,
        "voting.threshold_windows_pct": 20,
        "voting.max_experts": 10,
        "voting.use_fbm": False,
    }
    run = cli.run(*signature, settings=voting)
    assert run.summary["jury"]["size"] == len(run.table("jury.csv")) == 9
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, cohort / "X.tsv", "--model=jury").out))
    assert predicted.prediction.notna().mean() == run.summary["jury"]["train"]["coverage"] < 1
    assert "coverage" in run.details
    found = cli.ok(
        "evaluate", run.folder, cohort / "X.tsv", "--labels", cohort / "y.tsv", "--model=jury", "--format=json"
    )
    assert json.loads(found.out)["auc"] == run.summary["jury"]["train"]["auc"]
    assert "voting.vote" in cli.refusal("predict", cli.run(*signature).folder, cohort / "X.tsv", "--model=jury")


def test_shuffled_labels_are_at_chance_whatever_fit_on_valid_says(cli, signature, cohort):
    y, aucs = pd.read_csv(cohort / "y.tsv", sep="\t"), []
    signature[3] = "shuffled.csv"
    for seed in range(8):
        y.assign(**{"class": np.random.default_rng(seed).permutation(y["class"])}).to_csv("shuffled.csv", index=False)
        off, on = (cli.run(*signature, "--cv", settings={"cv.fit_on_valid": steer}) for steer in (False, True))
        assert off.summary["cv"] == on.summary["cv"]
        assert not off.table("cv_fbm.csv").equals(on.table("cv_fbm.csv"))
        assert off.summary["best"]["train"]["auc"] > 0.65
        aucs.append(off.summary["cv"]["auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


def test_cross_validation_outputs(cli, signature, cohort):
    samples, features = (
        pd.read_csv(cohort / "y.tsv", sep="\t")["sample"],
        pd.read_csv(cohort / "X.tsv", sep="\t").feature,
    )
    pd.DataFrame({"sample": samples, "site": ["a"] * 20 + ["b"] * 100}).to_csv("sites.csv", index=False)
    pd.DataFrame({"feature": features, "genus": features.str.upper()}).to_csv("tags.csv", index=False)
    files = {"data.sample_annotations": "sites.csv", "data.feature_annotations": "tags.csv", "cv.stratify_by": "site"}
    outputs = {"importance.compute_importance": True, "general.csv_report": True, "general.log_base": "logs/mine"}
    run = cli.run(*signature, "--cv", "--threads=2", settings=files | outputs)
    assert run.summary["cv"] == cli.run(*signature, "--cv", "--threads=1", settings=files).summary["cv"]
    assert run.out == cli.run(*signature, settings=files).out
    held = run.table("predictions.csv").query("split == 'out-of-fold'")
    assert held["sample"].tolist() == samples.tolist()
    assert set(held.fold[:20].value_counts()) <= {3, 4, 5}
    per_fold = [naive.auc(part.score, part.truth == "case") for _, part in held.groupby("fold")]
    assert per_fold == pytest.approx(run.table("folds.csv").auc.tolist())
    assert run.summary["cv"]["auc"] == pytest.approx(np.mean(per_fold))
    assert not run.table("cv_fbm.csv").duplicated(["formula", "language"]).any()
    found = run.table("importance.csv")
    assert set(found.measured_on) == {"out-of-fold"}
    assert found.genus.equals(found.feature.str.upper())
    assert found.feature[0] in (cohort / "planted.tsv").read_text()
    assert run.table("report.csv").section.tolist() == ["best_model", "fbm"]
    assert "Out-of-fold AUC" in (run.folder / "mine.log").read_text()


OPTIONS = {
    "exhaustive": {"general.algo": "beam", "beam.method": "LimitedExhaustive"},
    "forward": {"general.algo": "beam", "beam.method": "ParallelForward", "beam.best_models_criterion": 0.05},
    "cv": {"general.cv": True, "cv.outer_folds": 2, "cv.fit_on_valid": True},
    "stratify": {"cv.stratify_by": "site", "data.sample_annotations": "sites.csv", "data.holdout_ratio": 0.2},
    "inner": {"cv.overfit_penalty": 0.5, "cv.inner_folds": 3, "cv.resampling_inner_folds_epochs": 1},
    "majority": {"voting.vote": True, "voting.method_threshold": 0, "voting.specialized": True},
    "consensus": {"voting.vote": True, "voting.method": "Consensus", "voting.method_threshold": 0.7},
    "prune": {"voting.vote": True, "voting.prune_before_voting": True},
    "bootstrap": {"general.threshold_ci_n_bootstrap": 50},
    "subsample": {"general.threshold_ci_n_bootstrap": 50, "general.threshold_ci_frac_bootstrap": 0.6},
    "importance": {
        "importance.compute_importance": True,
        "importance.max_models": 3,
        "importance.importance_aggregation": "median",
    },
    "sampling": {"ga.random_sampling_pct": 60, "ga.forced_diversity_pct": 20},
    "mcc": {"general.fit": "mcc", "general.bias_penalty": 0.1},
    "zscore": {"general.data_type": "zscore", "general.language": "pow2"},
    "report": {"general.csv_report": True, "data.inverse_classes": True},
}


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations(OPTIONS, 2)))
def test_every_pair_of_options_works_or_is_refused_before_the_search(cli, signature, first, second):
    (cli.folder / "sites.csv").write_text("sample,site\n" + "".join(f"sim_{n:03},{n % 3}\n" for n in range(1, 121)))
    tiny = {"ga.population_size": 48, "ga.max_epochs": 2, "beam.k_stop": 3, "beam.max_nb_of_models": 30}
    settings = tiny | OPTIONS[first] | OPTIONS[second]
    if (first, second) == ("inner", "sampling"):
        assert "cv.overfit_penalty" in cli.refusal(*signature, settings=settings | {"data.X": "never read"})
        return
    run = cli.run(*signature, "--format=table", settings=settings)
    assert run.summary["best"]["train"]["auc"] > 0.55
    assert bool(run.summary["cv"]) == ("general.cv" in settings)
    assert bool(run.summary["jury"]) == ("voting.vote" in settings) or "No jury" in run.err
