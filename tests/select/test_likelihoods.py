"""Logistic, Poisson and Cox selection, against statsmodels."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss, mean_poisson_deviance
from sklearn.model_selection import StratifiedKFold
from tables import predicted

from gaforge import GeneticSelector
from gaforge.select import select

FAMILIES = {
    "logistic": [],
    "multinomial": [],
    "poisson": ["--exposure=area"],
    "cox": ["--time=time"],
    "linear": [],
}


def cohort(family, rows=250, features=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)) + 0.8 * rng.normal(size=(rows, 1))
    frame = pd.DataFrame(X * 10.0 ** rng.integers(-1, 3, features) + 3).add_prefix("x")
    frame["ward"] = rng.choice(["east", "north", "west"], rows, p=[0.25, 0.5, 0.25])
    signal = X[:, :3] @ [0.6, -0.5, 0.25] + 0.9 * (frame.ward == "west").to_numpy()
    if family == "poisson":
        frame["area"] = rng.uniform(0.5, 3, rows)
        return frame.assign(y=rng.poisson(frame.area * np.exp(signal / 2)))
    if family == "cox":
        return frame.assign(time=np.ceil(rng.exponential(10 * np.exp(-signal))), y=rng.binomial(1, 0.7, rows))
    if family == "linear":
        return frame.assign(y=signal + rng.normal(size=rows))
    scores = np.array([0 * signal, signal, -signal])[: 2 + (family == "multinomial")]
    return frame.assign(y=np.array(list("abc"))[(scores + rng.gumbel(size=scores.shape)).argmax(axis=0)])


def reference(family, frame, features):
    """Log likelihood, coefficients, standard errors, and the n of the BIC."""
    X = pd.get_dummies(frame[list(features)], prefix_sep="=").drop(columns="ward=north", errors="ignore").astype(float)
    if family == "cox":
        fit = sm.PHReg(frame.time, X, frame.y, ties="efron").fit(tol=1e-12)
        return fit.llf, fit.params, fit.bse, frame.y.sum()
    X = sm.add_constant(X)
    if family == "linear":
        fit = sm.OLS(frame.y, X).fit()
        return -len(X) / 2 * math.log(fit.ssr / len(X)), fit.params, fit.bse, len(X)
    codes = np.unique(frame.y, return_inverse=True)[1]
    model = sm.Poisson(frame.y, X, exposure=frame.area) if family == "poisson" else sm.MNLogit(codes, X)
    fit = model.fit(disp=0, tol=1e-12)
    return fit.llf, np.ravel(fit.params.T), np.ravel(fit.bse.T), len(X)


def run(cli, frame, *options):
    frame.to_csv("X.csv", index=False)
    return cli.run("select", "X.csv", "--threads=1", *options)


@pytest.mark.parametrize("criterion", ["aic", "bic", "ebic"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_optimum_and_its_coefficients_are_those_of_statsmodels(cli, family, criterion):
    frame = cohort(family)
    names = [name for name in frame if name[0] in "xw"]

    def value(features):
        likelihood, coefficients, _, n = reference(family, frame, features)
        charge = len(coefficients) * (2 if criterion == "aic" else math.log(n))
        return -2 * likelihood + charge + 2 * math.log(math.comb(len(names), len(features))) * (criterion == "ebic")

    best = min((subset for k in range(1, 7) for subset in itertools.combinations(names, k)), key=value)
    found = run(cli, frame, f"--fitness={criterion}", "--generations=0", "--pop-size=2", *FAMILIES[family])
    assert found.summary["best"]["features"] == list(best)
    for row in found.table().itertuples():
        assert getattr(row, criterion) == -row.fit == pytest.approx(value(row.features.split()), abs=1e-6)
    _, coefficients, errors, _ = reference(family, frame, best)
    table = found.table("coefficients.csv")
    assert table.estimate.tolist() == pytest.approx(list(coefficients), rel=1e-7, abs=1e-8)
    assert table.standard_error.tolist() == pytest.approx(list(errors), rel=1e-7)
    assert set(table.reference[table.feature == "ward"]) <= {"north"}
    assert "intervals are too narrow" in found.err


@pytest.mark.parametrize("seed", range(4))
def test_branch_and_bound_finds_the_optimum_by_itself(seed):
    from gaforge.config import make_config
    from gaforge.evolution.context import Context
    from gaforge.io.frames import class_target, read_frame
    from gaforge.select.exhaustive import all_subsets, better_subsets
    from gaforge.select.fitness import Fitness, Supplied
    from gaforge.select.operators import Bounds

    frame = cohort("logistic", rows=90, features=7, seed=seed)
    keys = {"general.task": "select", "select.model": "logistic", "select.fitness_function": ["aic", "ebic"][seed % 2]}
    config = make_config(keys)
    train = read_frame(frame.drop(columns="y"), class_target(frame.y), None, config)[0]
    fitness = Fitness(train, config.select, Context(), Supplied())
    bounds = Bounds(1 + seed, 5, np.arange(8) == 5 + seed)
    masks = all_subsets(bounds)
    assert better_subsets(fitness, bounds, math.inf, Context())[-1].tolist() == masks[fitness(masks).argmax()].tolist()


@pytest.mark.parametrize("family", ["logistic", "poisson", "cox"])
def test_among_many_features_no_single_move_is_better(cli, family):
    frame = cohort(family, features=30)
    best = run(cli, frame, "--fitness=aic", "--keep=x20", *FAMILIES[family]).summary["best"]
    assert "x20" in best["features"]
    for name in (name for name in frame if name[0] in "xw" and name != "x20"):
        likelihood, coefficients, _, _ = reference(family, frame, set(best["features"]) ^ {name})
        assert -2 * likelihood + 2 * len(coefficients) > best["aic"]


def test_the_cross_validated_score_is_the_held_out_deviance_explained():
    frame = cohort("logistic").drop(columns="ward")
    X, y = frame.drop(columns="y"), (frame.y == "b") * 1
    splitter = StratifiedKFold(4, shuffle=True, random_state=1)
    found = GeneticSelector(cv=splitter, penalty=0, random_state=0).fit(X, y).result_
    design = sm.add_constant(X[found.names])
    loss = null_loss = 0
    for training, held_out in splitter.split(X, y):
        fit = sm.Logit(y[training], design.iloc[training]).fit(disp=0)
        loss += log_loss(y[held_out], fit.predict(design.iloc[held_out]), normalize=False)
        null_loss += log_loss(y[held_out], np.full(len(held_out), y[training].mean()), normalize=False)
    assert found.fitness == pytest.approx(1 - loss / null_loss, abs=1e-5)


def test_akaike_weights_are_those_of_all_subsets(cli):
    frame = cohort("linear", features=4)
    subsets = [subset for k in range(1, 6) for subset in itertools.combinations(frame.columns[:-1], k)]
    fits = [reference("linear", frame, subset) for subset in subsets]
    weights = np.exp([likelihood - len(coefficients) for likelihood, coefficients, _, _ in fits])
    found = run(cli, frame, "--fitness=aic").table("features.csv")
    expected = [weights @ [name in subset for subset in subsets] / weights.sum() for name in found.feature]
    assert found.akaike_weight.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("family", ["logistic", "poisson", "cox"])
def test_the_table_of_coefficients_gives_the_predictions(cli, family):
    frame = cohort(family)
    found = run(cli, frame, "--fitness=bic", "--keep=ward", "--cv", "--report", *FAMILIES[family])
    table = found.table("coefficients.csv").set_index("term")
    design = pd.get_dummies(frame, columns=["ward"], prefix_sep="=").assign(**{"(intercept)": 1})
    score = design[table.index].astype(float) @ table.estimate
    later = predicted(cli, found, "X.csv")
    if family == "logistic":
        assert later.p_b.tolist() == pytest.approx(1 / (1 + np.exp(-score)))
        assert (later.prediction == "b").tolist() == (score >= 0).tolist()
    elif family == "poisson":
        assert later.prediction.tolist() == pytest.approx(frame.area * np.exp(score))
    else:
        assert later.score.tolist() == pytest.approx(score)
    ratio = {"logistic": "odds_ratio", "poisson": "rate_ratio", "cox": "hazard_ratio"}[family]
    assert table[ratio]["ward=west"] == pytest.approx(math.exp(table.estimate["ward=west"]))
    assert ratio.replace("_", " ") in (found.folder / "report.html").read_text()


@pytest.mark.parametrize("family", ["logistic", "poisson", "cox"])
def test_whole_weights_are_repeated_rows(cli, family):
    frame = cohort(family, rows=120)
    times = np.random.default_rng(1).integers(1, 4, len(frame))
    weighted = run(cli, frame.assign(n=times), "--weight=n", "--fitness=bic", *FAMILIES[family])
    table = weighted.table("coefficients.csv")
    _, coefficients, errors, _ = reference(
        family, frame.loc[frame.index.repeat(times)], table.feature.dropna().unique()
    )
    assert table.estimate.tolist() == pytest.approx(list(coefficients), rel=1e-6)
    assert table.standard_error.tolist() == pytest.approx(list(errors), rel=1e-6)


@pytest.mark.parametrize("criterion", ["bic", "cv"])
def test_a_level_that_predicts_perfectly_gets_a_finite_coefficient(cli, criterion):
    frame = cohort("logistic")
    frame.loc[frame.ward == "west", "y"] = "b"
    found = run(cli, frame, f"--fitness={criterion}")
    assert found.summary["inference"]["separated"] == ["ward"]
    assert "Separation: ward" in found.err
    assert 3 < found.table("coefficients.csv").set_index("term").estimate["ward=west"] < 8
    rest = frame[frame.ward != "west"]
    limit = reference("logistic", rest, found.summary["best"]["features"])[0]
    assert found.summary["best"]["log_likelihood"] == pytest.approx(limit, abs=1e-6)


def test_classes_that_lie_apart_are_told_apart():
    X, y = load_iris(return_X_y=True, as_frame=True)
    found = select(X, np.array(["setosa", "versicolor", "virginica"])[y], fitness_function="bic")
    assert "petal width (cm)" in found.names
    assert np.abs(found.coefficients["estimate"]).max() < 100


@pytest.mark.parametrize("family", ["logistic", "cox"])
def test_more_coefficients_than_events(cli, family):
    frame = cohort(family, rows=60, features=12).assign(y=(np.arange(60) % 12 == 0) * 1)
    assert run(cli, frame, "--fitness=aic", *FAMILIES[family]).summary["best"]["k"] <= 2
    forced = run(cli, frame, "--fitness=aic", "--min-features=12", *FAMILIES[family])
    assert "only 5 events" in forced.err
    assert np.isfinite(forced.table("coefficients.csv").standard_error).all()


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"y": -1}, ["--model=poisson"], "negative for sample 7"),
        ({"y": 0.5}, ["--model=poisson"], "no whole number"),
        ({"area": 0}, ["--exposure=area"], "must be above 0"),
        ({"area": np.nan}, ["--exposure=area"], "missing for sample 7"),
        ({}, ["--exposure=aera"], "'area'"),
        ({}, ["--exposure=area", "--model=linear"], "is for counts"),
        ({}, ["--model=cox"], "--time"),
        ({}, ["--recall=0.9"], "two classes"),
    ],
)
def test_a_clear_error(cli, change, options, words):
    frame = cohort("poisson").astype({"y": float})
    for column, value in change.items():
        frame.loc[7, column] = value
    frame.to_csv("X.csv", index=False)
    assert words in cli.refusal("select", "X.csv", *options)


def test_counts_that_vary_too_much_get_quasi_poisson_intervals(cli):
    frame = cohort("poisson")
    frame["y"] *= 5
    found = run(cli, frame, "--exposure=area", "--fitness=bic")
    table = found.table("coefficients.csv").set_index("term")
    design = pd.get_dummies(frame, columns=["ward"], prefix_sep="=").assign(**{"(intercept)": 1})
    model = sm.GLM(frame.y, design[table.index].astype(float), sm.families.Poisson(), exposure=frame.area)
    plain = model.fit(tol=1e-12)
    dispersion = min(plain.pearson_chi2, plain.deviance) / plain.df_resid
    quasi = model.fit(tol=1e-12, scale=float(dispersion))
    assert table[["low", "high"]].to_numpy() == pytest.approx(quasi.conf_int().to_numpy(), rel=1e-4)
    assert table.standard_error.tolist() == pytest.approx(plain.bse.tolist(), rel=1e-4)
    assert "quasi-Poisson" in found.err


def test_counts_that_vary_too_much_are_said_to(cli):
    frame = cohort("poisson")
    assert "times as much" not in run(cli, frame, "--exposure=area").err
    assert "times as much" in run(cli, frame.assign(y=5 * frame.y), "--exposure=area").err


@pytest.mark.parametrize(
    ("labels", "model"), [([3, 7], "logistic"), (["no", "yes"], "logistic"), ([1, 2, 3], "linear")]
)
def test_the_target_chooses_the_model(cli, labels, model):
    frame = cohort("linear")
    frame["y"] = np.array(labels)[pd.qcut(frame.y, len(labels), labels=False)]
    assert run(cli, frame, "--fitness=bic").summary["best"]["model"] == model
    selector = GeneticSelector(fitness_function="bic").fit(frame.drop(columns="y"), frame.y)
    assert ("odds_ratio" in selector.result_.coefficients) == (model == "logistic")


@pytest.mark.parametrize("model", ["logistic", "lda", "naive_bayes"])
def test_recall_and_cost_set_the_threshold(cli, model):
    frame = cohort("logistic", rows=1500, features=3)
    options = [f"--model={model}", "--generations=1", "--pop-size=4", "--keep=x0,x1", "--set=data.holdout_ratio=0.5"]
    assert run(cli, frame, *options, "--recall=0.9").summary["best"]["test"]["sensitivity"] == pytest.approx(
        0.9, abs=0.05
    )
    called = run(cli, frame, *options, "--cost=4").table("predictions.csv")
    assert (called.prediction == "b").tolist() == (called.p_b >= 0.2).tolist()


def test_among_more_features_than_rows_the_default_finds_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 600))
    y = X[:, :8] @ np.tile([1, -1], 4) + rng.logistic(size=400) > 0
    assert select(X, y, n_gen=1).selected.tolist() == list(range(8))


def test_counts_are_judged_by_their_deviance_and_no_baseline_learns_from_the_exposure(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("x")
    lifetime = rng.exponential(np.exp(-frame.x0))
    frame = frame.assign(years=np.minimum(lifetime, 1), y=(lifetime < 1) * 1)
    options = [
        "--exposure=years",
        "--fitness=bic",
        "--baselines",
        "--set=cv.outer_folds=2",
        "--set=data.holdout_ratio=0.4",
    ]
    found = run(cli, frame, *options)
    held = found.table("predictions.csv").query("split == 'test'")
    years = frame.years[held["sample"]]
    null = mean_poisson_deviance(held.truth, years * held.truth.sum() / years.sum())
    explained = 1 - mean_poisson_deviance(held.truth, held.prediction) / null
    assert 0.15 < found.summary["best"]["test"]["deviance_explained"] == pytest.approx(explained)
    ours = found.summary["cv"]["deviance_explained"]
    assert found.summary["baselines"]["lasso"]["deviance_explained"] == pytest.approx(ours, abs=0.03)
    assert 0 < found.summary["baselines"]["random_forest"]["deviance_explained"] < ours
    assert "times as much" not in found.err
    frame.drop(columns="years").to_csv("later.csv", index=False)
    assert "the exposure" in cli.refusal("predict", found.folder, "later.csv")


def test_the_scale_of_sampling_weights_changes_nothing():
    frame = cohort("logistic")
    y, weights = frame.pop("y"), np.random.default_rng(0).uniform(1, 4, len(frame))
    found = [select(frame, y, fitness_function="aic", sample_weight=own) for own in (weights, weights / weights.sum())]
    assert len(found[0].names) > 1
    assert found[0].aic == pytest.approx(found[1].aic)


def test_an_information_criterion_needs_no_folds_and_an_exposure_may_be_a_column_of_a_frame():
    frame = cohort("poisson", rows=17, features=3).drop(columns="ward")
    found = select(frame.drop(columns="y"), frame.y, exposure="area", fitness_function="aic")
    assert found.log_likelihood == pytest.approx(reference("poisson", frame, found.names)[0])
