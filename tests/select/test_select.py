import io
import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gaforge.config.tabular import Select
from gaforge.errors import InputError
from gaforge.select import operators, select
from gaforge.select.linear import LinearScorer
from gaforge.simulate.tabular import regression
from gaforge.stats.splits import consecutive_folds, make_folds


def awkward(kind):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(24, 40) if kind == "wide" else (90, 8))
    y = X[:, 0] - X[:, 3] + rng.normal(size=len(X))
    if kind == "collinear":
        X[:, 1], X[:, 5] = X[:, 0], 2 * X[:, 2] - X[:, 3]
    elif kind == "constant":
        X[:, 1], X[:, 2] = 0.1, np.arange(90) == 4
    elif kind == "collinear in one fold's training rows":
        X[9:, 1] = 3 * X[9:, 0]
    elif kind == "nearly collinear":
        X[:, 1] = X[:, 0] + 1e-4 * X[:, 1]
    return X, y


@pytest.mark.parametrize("alpha", [0.0, 2.5])
@pytest.mark.parametrize("folds", [10, 18])
@pytest.mark.parametrize(
    "kind", ["plain", "collinear", "constant", "collinear in one fold's training rows", "nearly collinear", "wide"]
)
def test_fast_fitness_equals_cross_val_score(kind, folds, alpha):
    X, y = awkward(kind)
    folds = min(folds, len(y) // 3)
    masks = np.random.default_rng(0).random((6, X.shape[1])) < np.linspace(0.4, 1, 6)[:, None]
    model = Ridge(alpha) if alpha else LinearRegression()
    expected = [cross_val_score(model, X[:, mask], y, cv=folds).mean() for mask in masks]
    found = LinearScorer(X, y, consecutive_folds(len(y), folds), alpha, 1).cv_score(masks)
    assert found == pytest.approx(expected, abs=1e-8, rel=1e-8)


def test_fitness_ignores_the_columns_scales():
    X, y = awkward("collinear")
    masks, folds = np.tril(np.ones((8, 8), dtype=bool)), consecutive_folds(90, 10)
    scaled = LinearScorer((X + 1e3) * np.logspace(-9, 9, 8), y * 1e6, folds, 0.0, 1)
    assert scaled.cv_score(masks) == pytest.approx(LinearScorer(X, y, folds, 0.0, 1).cv_score(masks), abs=1e-8)


def test_diabetes_reference():
    found = select(*load_diabetes(return_X_y=True, as_frame=True), shuffle=False)
    assert found.selected.tolist() == [1, 2, 3, 4, 5, 8]
    assert found.names == ["sex", "bmi", "bp", "s1", "s2", "s5"]
    assert (round(found.r2, 4), round(found.r2_penalized, 4)) == (0.4724, 0.4604)


def test_baseball_optima(cli, real_data):
    table = real_data / "regression/baseball.dat"
    best = cli.run("select", table, "--target=Salary", "--fitness-function=AIC").summary["best"]
    assert " ".join(best["features"]) == "homeruns rbis walks sos freeagent arbitration walksperso sbsobp"
    assert (round(best["fit"], 3), round(best["aic"], 3)) == (-4416.997, 4416.997)


@pytest.mark.parametrize(("least", "most"), [(1, 10), (3, 3), (7, 8)])
def test_the_optimum_within_the_limits_equals_brute_force(least, most):
    X, y = load_diabetes(return_X_y=True)

    def bic(columns):
        residuals = y - LinearRegression().fit(X[:, columns], y).predict(X[:, columns])
        return len(y) * np.log(np.mean(residuals**2)) + (len(columns) + 1) * np.log(len(y))

    subsets = [[0, *rest] for k in range(least - 1, most) for rest in itertools.combinations(range(1, 10), k)]
    found = select(X, y, fitness_function="bic", min_features=least, max_features=most, keep=[0])
    assert found.selected.tolist() == min(subsets, key=bic)
    assert found.bic == pytest.approx(bic(found.selected))


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {"selection_method": name, "rank_based": ranks}
            for name in ("proportional", "hybrid")
            for ranks in (True, False)
        ),
        *({"crossover_method": name} for name in ("single", "uniform", "correlated")),
        {"mutation_method": "swap", "mutation_rate": 0.05},
        {"generation_gap": 0.5, "elitism": False},
    ],
    ids=str,
)
def test_each_operator_finds_the_true_features_without_local_search(settings):
    data, planted = regression("easy", seed=2)
    found = select(data.X, data.y, fitness_function="bic", local_search=False, **settings)
    assert planted.keys() <= {data.features[place] for place in found.selected}
    assert found.history[-1]["best_fit"] > found.history[0]["best_fit"]


def test_crossovers_cut_as_often_as_named_and_swaps_keep_the_size():
    rng, zeros = np.random.default_rng(0), np.zeros((500, 30), dtype=bool)
    for method, cuts in {"single": 1, "two_point": 2, "correlated": 29 * 0.2, "uniform": 14.5}.items():
        children = operators.cross(zeros, ~zeros, Select(crossover_method=method), rng)
        assert (children[:500] != children[500:]).all()
        assert np.diff(children, axis=1).sum(axis=1).mean() == pytest.approx(cuts, rel=0.06)
    masks = rng.random((500, 30)) < 0.5
    swapped = operators.mutate(masks, zeros[0], Select(mutation_method="swap", mutation_rate=0.1), rng)
    assert (swapped.sum(axis=1) == masks.sum(axis=1)).all()
    assert (swapped & ~masks).sum(axis=1).mean() == pytest.approx(3, rel=0.1)


def test_any_estimator_and_scorer_on_any_number_of_workers():
    X, y = load_iris(return_X_y=True)
    settings = {"model": KNeighborsClassifier(), "scoring": "f1_macro", "folds": 3, "shuffle": False, "n_gen": 3}
    one, two = (select(X, y, n_workers=workers, **settings) for workers in (1, 2))
    assert (one.selected.tolist(), one.history) == (two.selected.tolist(), two.history)
    expected = cross_val_score(KNeighborsClassifier(), X[:, one.selected], y, cv=3, scoring="f1_macro").mean()
    assert one.fitness == pytest.approx(expected - 0.02 * len(one.selected) / 4)


def test_grouped_folds_keep_groups_whole_and_are_used():
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(120) % 30)
    folds = make_folds(groups % 2, groups, 5, rng)
    assert pd.crosstab(folds, groups % 2).to_numpy().tolist() == [[12, 12]] * 5
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    X, y = rng.normal(size=(30, 1))[groups], rng.normal(size=30)[groups]
    expected = cross_val_score(LinearRegression(), X, y, cv=PredefinedSplit(groups % 3)).mean()
    assert select(X, y, groups=groups % 3).r2 == pytest.approx(expected)


@pytest.fixture
def houses(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 4)), columns=["area", "noise", "more noise", "age"])
    frame["town"] = rng.choice(["Ash", "Elm", "Oak"], 150)
    frame["price"] = (
        3 * frame.area - frame.age + frame.town.map({"Ash": 0, "Elm": 4, "Oak": -2}) + rng.normal(size=150) / 3
    )
    frame.loc[3, "age"] = np.nan
    frame.to_csv("houses.csv")
    return frame


def test_text_columns_are_chosen_whole_and_the_model_predicts(cli, houses):
    run = cli.run("select", "houses.csv", "--target=price", "--cv", "--fitness=bic", "--threads=2")
    assert run.summary["best"]["features"] == ["area", "age", "town"]
    assert run.summary["n_features"] == 5
    assert 0.9 < run.summary["cv"]["r2"] < run.summary["best"]["train"]["r2"]
    assert run.out == cli.run("run", run.folder / "param.yaml", "--threads=1").out
    assert not run.table().features.duplicated().any()
    assert "median" in run.err
    design = pd.get_dummies(houses[["area", "age", "town"]].fillna({"age": houses.age.median()}))
    houses.assign(town=houses.town.str.upper()).iloc[:, -2::-1].to_csv("new.csv", index=False)
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, "new.csv").out))
    assert predicted.prediction.tolist() == pytest.approx(LinearRegression().fit(design, houses.price).predict(design))


def test_a_logistic_model_is_saved_and_a_tree_leaves_the_reduced_table(cli, houses):
    quick = [
        "select",
        "houses.csv",
        "--target=town",
        "--generations=1",
        "--pop-size=4",
        "--keep=price,area",
        "--set=select.folds=2",
        "--threads=1",
    ]
    run = cli.run(*quick, "--model=logistic", settings={"select.model_params": "{C: 0.5}", "data.ignore": "age"})
    X = houses[run.summary["best"]["features"]]
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=0.5)).fit(X, houses.town)
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, "houses.csv").out))
    assert predicted.score.tolist() == pytest.approx(theirs.predict_proba(X).max(axis=1))
    run = cli.run(*quick, "--model=tree_classifier", "--cv")
    assert list(run.table("reduced.csv")) == ["sample", *run.summary["best"]["features"], "town"]
    assert "gaforge transform" in cli.refusal("predict", run.folder, "houses.csv")


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda frame: frame.assign(price=1), [], "constant"),
        (lambda frame: frame.assign(price=frame.town), ["--model=linear"], "regression needs numbers"),
        (lambda frame: frame[:12], [], "Too few rows"),
        (lambda frame: frame, ["--min-features=9"], "select.min_features"),
        (lambda frame: frame, ["--min-features=3", "--max-features=2"], "select.max_features"),
        (lambda frame: frame, ["--keep=area,age", "--max-features=1"], "select.keep"),
        (lambda frame: frame, ["--keep=aera"], "'area'"),
        (lambda frame: frame, ["--model=os.system"], "select.model"),
        (lambda frame: frame, ["--model=svr", "--fitness=aic"], "plain linear, ridge"),
        (lambda frame: frame, ["--model=svr", "--threads=1", "--set=select.model_params={C: -1}"], "'C' parameter"),
        (lambda frame: frame.assign(area=["1.5"] * 149 + ["big"]), [], "line 151, column 'area'"),
    ],
)
def test_unusable_requests_name_the_cause(cli, houses, change, options, cause):
    change(houses).to_csv("bad.csv", index=False)
    assert cause in cli.refusal("select", "bad.csv", "--target=price", *options)


def test_python_errors_name_the_key():
    with pytest.raises(InputError, match="mutation_rate"):
        select(np.eye(30), np.arange(30), mutation_rat=0.1)
