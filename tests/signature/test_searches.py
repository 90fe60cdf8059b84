"""sa, ils, aco, lasso and mcmc, and continuous targets."""

import io
import itertools

import naive
import numpy as np
import pandas as pd
import pytest
from builders import coefficients_of, dataset, scorer_for
from scipy import stats
from scipy.special import logsumexp
from sklearn.metrics import mutual_info_score

from gaforge.config.common import Data
from gaforge.config.signature import Aco, Ils, Mcmc, Sa
from gaforge.evolution.context import Context
from gaforge.signature.scoring.preselection import preselect
from gaforge.signature.searches.local import aco, ils, moves, sa
from gaforge.signature.searches.mcmc import search as mcmc
from gaforge.targets import Continuous
from gaforge.targets.measures.base import Judging
from gaforge.targets.measures.regression import RegressionMeasure


def test_a_long_walk_keeps_exact_scores_and_viable_models():
    rng = np.random.default_rng(0)
    data = dataset(rng.exponential(size=(40, 12)) * (rng.random((40, 12)) < 0.2), np.repeat([0, 1], 20))
    scorer = scorer_for(data)
    walk = moves.Walk(scorer, Sa(k_min=2, k_max=5), "sa")
    walkers, sizes = walk.start(rng).walkers, set()
    for _ in range(300):
        before, walkers = coefficients_of(walkers), walk.random_moves(walkers, np.arange(12), rng)
        assert walkers.viable().all()
        assert all(
            len(old.items() ^ new.items()) <= 2 for old, new in zip(before, coefficients_of(walkers), strict=True)
        )
        sizes |= set(walkers.k)
    assert sizes == {2, 3, 4, 5}
    for row, model in enumerate(coefficients_of(walkers)):
        values = [
            [naive.value(x, scorer.pool.data_types[walkers.data_type[row]], 1e-5) for x in cells] for cells in data.X
        ]
        scores = [naive.score(cells, model, "ratio" if walkers.language[row] == 2 else "sum", 1e-5) for cells in values]
        assert walkers.fit[row] == pytest.approx(naive.auc(scores, data.y), abs=1e-12)


@pytest.mark.parametrize(("search", "settings"), [(sa, Sa()), (ils, Ils()), (aco, Aco())])
@pytest.mark.parametrize("seed", range(3))
def test_the_optimum_of_a_small_problem_is_found(search, settings, seed):
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], 20)
    data = dataset(rng.poisson(1 + 0.5 * np.outer(y, np.resize([1, -1], 6))), y)
    scorer = scorer_for(data, {"general.language": "ter", "general.data_type": "raw", "general.k_penalty": 0.01})
    every = (np.array(signs) for signs in itertools.product((-1, 0, 1), repeat=6) if {-1, 1} <= set(signs))
    best = max(naive.auc(data.X @ signs, y) - 0.01 * np.count_nonzero(signs) for signs in every)
    assert search.search(scorer, settings, Context(seed)).models.fit[0] == pytest.approx(best)


@pytest.mark.parametrize(("method", "continuous"), [("gibbs", False), ("sbs", False), ("gibbs", True)])
def test_inclusion_probabilities_equal_the_exact_posterior(method, continuous):
    rng = np.random.default_rng(1)
    X = (rng.random((16, 3)) < 0.5) * 1.0
    y = X @ [1.5, -1, 0] + rng.normal(size=16)
    y = (y - y.mean()) / y.std() if continuous else (y > 0.2) * 1.0
    settings = Mcmc(method=method, lambda_=0.3, p0=0.2, n_iter=20_000)
    scorer = scorer_for(dataset(X, y, None if continuous else "01"), {"general.data_type": "raw"})
    half = (np.arange(36) + 0.5) / 6
    a, b, c = (axis.reshape(-1, 1) for axis in np.meshgrid(half, -half, np.r_[-half[::-1], half]))
    states, evidence = np.array(list(itertools.product((-1, 0, 1), repeat=3))), []
    for signs in states:
        eta = a * (X @ (signs > 0)) + b * (X @ (signs < 0)) + c
        likelihood = (
            -8 * np.log(((y - eta) ** 2).sum(axis=1)) if continuous else (y * eta - np.logaddexp(0, eta)).sum(axis=1)
        )
        odds = np.log(0.2 / 0.8) * np.count_nonzero(signs) if method == "gibbs" else 0
        evidence.append(logsumexp(likelihood - 0.3 * (a**2 + b**2 + c**2).ravel()) + odds)
    draws = mcmc.sample(scorer, settings, 0, np.arange(3), 2, Context())
    assert draws.inclusion == pytest.approx(np.exp(evidence - logsumexp(evidence)) @ (states != 0), abs=0.02)
    assert draws.r_hat < 1.02
    draws.trace[0] += 5
    assert draws.r_hat > 1.2


SEARCHES = {
    "sa": {"sa.cooling_rate": 0.95},
    "ils": {"ils.max_iterations": 2},
    "aco": {"aco.max_iterations": 3},
    "lasso": {"lasso.n_alphas": 8},
    "mcmc": {"mcmc.n_iter": 60, "mcmc.n_burn": 20},
    "mcmc, sbs": {"mcmc.n_iter": 30, "mcmc.n_burn": 10, "mcmc.method": "sbs", "data.max_features_per_class": 7},
}


@pytest.mark.parametrize("name", SEARCHES)
def test_each_search_serves_the_whole_workflow(cli, signature, cohort, name):
    command = [*signature, "--algo", name.split(",")[0], "--fit=mcc", "--language=ter,ratio", "--data-type=prev,log"]
    workflow = {
        "voting.vote": True,
        "cv.outer_folds": 2,
        "importance.compute_importance": True,
        "importance.max_models": 2,
    }
    run = cli.run(*command, "--cv", "--report", "--threads=2", settings=SEARCHES[name] | workflow)
    assert run.out == cli.run(*command, "--threads=1", settings=SEARCHES[name]).out
    assert run.summary["best"]["fit"] == pytest.approx(run.summary["best"]["train"]["mcc"])
    assert run.summary["best"]["fit"] == pytest.approx(run.table("history.csv").best_fit.max())
    assert min(run.summary["cv"]["auc"], run.summary["jury"]["cv"]["auc"]) > 0.65
    assert {"ter", "ratio"} >= set(run.table().language)
    assert set(run.table("history.csv").filter(regex="_(prev|log)$")) == (
        set() if "mcmc" in name else {"ter_prev", "ter_log", "ratio_prev", "ratio_log"}
    )
    assert cli.ok("predict", run.folder, cohort / "X.tsv", "--model=jury").out.count("\n") == 121


def test_regression_fits_and_preselection_equal_scipys():
    rng = np.random.default_rng(0)
    y = np.sort(rng.poisson(5, 50) * 1.0)
    scores = np.vstack([rng.poisson(1 + y / 3, (4, 50)) * np.array([[1], [1], [-1], [0.1]]), np.full(50, 0.1)])

    def fits(name):
        return RegressionMeasure(Continuous(y), Judging(name)).raw_fit(scores.copy())

    def binned(row):
        return np.minimum((row - row.min()) / np.ptp(row) * 10, 9).astype(int)

    assert fits("spearman") == pytest.approx([*(stats.spearmanr(row, y)[0] for row in scores[:4]), 0])
    assert fits("pearson") == pytest.approx([*(stats.pearsonr(row, y)[0] for row in scores[:4]), 0])
    assert fits("rmse") == pytest.approx(
        [*(-np.std(y - np.polyval(np.polyfit(row, y, 1), row)) for row in scores[:4]), -y.std()]
    )
    assert fits("mutual_information") == pytest.approx(
        [*(mutual_info_score(binned(row), binned(y)) for row in scores[:4]), 0]
    )
    chosen = preselect(scores.T, Continuous(y), list("abcde"), Data())
    order = np.argsort(chosen.columns)
    assert chosen.direction[order].tolist() == [1, 1, -1, 1]
    assert chosen.significance[order] == pytest.approx([stats.spearmanr(row, y)[1] for row in scores[:4]])


@pytest.fixture(scope="module")
def graded(simulated):
    folder = simulated("signature", samples=300, features=60, continuous=True)
    return ["signature", folder / "X.tsv", "--labels", folder / "y.tsv"]


@pytest.mark.parametrize(("algo", "fit"), [("ga", "pearson"), ("beam", "spearman"), ("stable", "pearson")])
def test_a_planted_continuous_signature_is_recovered_and_a_shuffled_one_is_not(cli, graded, algo, fit):
    quick = {
        "ga.population_size": 600,
        "ga.k_max": 12,
        "ga.max_epochs": 30,
        "ga.mutated_features_pct": 10,
        "beam.k_stop": 9,
        "beam.max_nb_of_models": 500,
    }
    command = [*graded, "--algo", algo, "--fit", fit, "--language=ter", "--data-type=log", "--threads=1"]
    run = cli.run(*command, "--permutations=14", settings=quick | {"cv.outer_folds": 2, "stable.resamples": 5})
    planted = set(pd.read_csv(graded[1].with_name("planted.tsv"), sep="\t").feature)
    assert len(planted & set(run.summary["best"]["features"])) >= 7
    assert run.summary["leading_metrics"][0] == run.summary["permutation"]["metric"] == fit
    assert run.summary["cv"][fit] > 0.6
    assert np.mean(run.summary["permutation"]["shuffled"]) == pytest.approx(0, abs=0.07)


@pytest.mark.parametrize(("name", "fit"), list(zip(SEARCHES, itertools.cycle(["rmse", "mutual_information"]))))
def test_a_continuous_signature_predicts_by_its_line(cli, graded, name, fit):
    settings = SEARCHES[name] | {
        "data.holdout_ratio": 0.2,
        "general.csv_report": True,
        "importance.compute_importance": True,
        "importance.max_models": 1,
    }
    run = cli.run(*graded, "--algo", name.split(",")[0], "--fit", fit, "--report", settings=settings)
    train, best = run.table("predictions.csv").query("split == 'train'"), run.summary["best"]
    assert [best["slope"], best["intercept"]] == pytest.approx(np.polyfit(train.score, train.truth, 1))
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, graded[1]).out))
    assert predicted.prediction.tolist() == pytest.approx(
        (predicted.score * best["slope"] + best["intercept"]).tolist()
    )
    assert (run.summary["n_test"], (run.folder / "figures/predicted.svg").exists()) == (60, True)


@pytest.mark.parametrize(
    "key", ["voting.vote=true", "general.threshold_ci_n_bootstrap=500", "data.feature_selection_method=bayesian_fisher"]
)
def test_options_for_classes_are_refused_for_a_continuous_target(cli, graded, key):
    assert "needs two classes" in cli.refusal(*graded, "--algo=ga", "--fit=spearman", "--set", key)
