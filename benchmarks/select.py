"""Feature selection: the optimum, the speed of the fitness, the peers and recovery of a known truth.

The peers are timed if they are installed: .venv/bin/pip install -e '.[peers]'
"""

import contextlib
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from benchmarks.harness import fastest, header, real, row, run
from gaforge.select import select
from gaforge.select.linear import LinearScorer
from gaforge.simulate.tabular import SCENARIOS, regression
from gaforge.stats.splits import consecutive_folds

# Target, criterion, and its least value over all 2^27 subsets.
OPTIMA = [("salary", "aic", 4416.997), ("salary", "bic", 4447.133), ("log salary", "aic", -418.947)]


def main():
    warnings.simplefilter("ignore")
    recovery()
    tables = {
        "baseball": (real("regression/baseball.dat"), r"\s+", "salary"),
        "crime": (real("regression/communities_crime.csv"), ",", "ViolentCrimesPerPop"),
    }
    data = {}
    for name, (path, separator, target) in tables.items():
        frame = pd.read_csv(path, sep=separator)
        data[name] = frame.drop(columns=target).to_numpy(float), frame[target].to_numpy(float)
    optima(*data["baseball"])
    header("Table", "scikit-learn, subsets/s", "gaforge, subsets/s", "Ratio", "Largest difference")
    for name, (X, y) in data.items():
        row(name, *fitness_speed(X, y))
    header("Table", "Tool", "k", "CV R²", "AIC", "BIC", "Seconds")
    for name, (path, _, target) in tables.items():
        contest(name, path, target, *data[name])


def optima(X, y):
    header("Target", "Criterion", "Optimum", "Seeds of 20 that reach it")
    for target, criterion, best in OPTIMA:
        values = y if target == "salary" else np.log(y)
        found = [-select(X, values, fitness_function=criterion, seed=seed).fitness for seed in range(20)]
        row(target, criterion, str(best), sum(value < best + 1e-3 for value in found))


def fitness_speed(X, y):
    """Distinct random halves of the columns, on one thread."""
    masks = np.unique(np.random.default_rng(0).random((5000, X.shape[1])) < 0.5, axis=0)
    scorer = LinearScorer(X, y, consecutive_folds(len(y), 10), 0.0, 1)
    some = masks[:: len(masks) // 30]

    def refit():
        return [cross_val_score(LinearRegression(), X[:, mask], y, cv=10).mean() for mask in some]

    theirs, ours = len(some) / fastest(refit, 3), len(masks) / fastest(lambda: scorer.cv_score(masks), 3)
    return theirs, ours, ours / theirs, f"{np.abs(scorer.cv_score(some) - refit()).max():.0e}"


def contest(name, path, target, X, y):
    scorer = LinearScorer(X, y, consecutive_folds(len(y), 10), 0.0, 1)

    def report(tool, mask, seconds):
        deviance = scorer.deviance(mask[None])[0]
        criteria = (f"{deviance + (mask.sum() + 1) * charge:.2f}" for charge in (2, np.log(len(y))))
        row(name, tool, mask.sum(), f"{scorer.cv_score(mask[None])[0]:.4f}", *criteria, seconds)

    names = pd.read_csv(path, sep=r"[\s,]+", nrows=1, engine="python").columns.drop(target)
    for criterion in ("r2", "aic", "bic"):
        settings = {"select.fitness_function": criterion, "select.penalty": 0, "select.shuffle": False}
        timing = run("select", path, "--target", target, settings=settings, repeats=3)
        report(f"gaforge, {criterion}, whole command", names.isin(timing.summary["best"]["features"]), timing.seconds)
    for tool, choose in PEERS.items():
        if name == "baseball" or tool.startswith("abess"):
            with contextlib.suppress(ImportError):
                report(tool, *choose(X, y))


def timed_fit(selector, X, y):
    start = time.perf_counter()
    selector.fit(X, y)
    return time.perf_counter() - start


def genetic_opt(X, y):
    from sklearn_genetic import GAFeatureSelectionCV

    selector = GAFeatureSelectionCV(
        LinearRegression(), cv=10, scoring="r2", population_size=30, generations=50, verbose=False
    )
    seconds = timed_fit(selector, X, y)
    return np.asarray(selector.support_, dtype=bool), seconds


def floating_search(X, y):
    from mlxtend.feature_selection import SequentialFeatureSelector

    selector = SequentialFeatureSelector(LinearRegression(), k_features="best", floating=True, scoring="r2", cv=10)
    seconds = timed_fit(selector, X, y)
    return np.isin(np.arange(X.shape[1]), selector.k_feature_idx_), seconds


def best_subset(criterion):
    def choose(X, y):
        import abess

        selector = abess.LinearRegression(ic_type=criterion, support_size=range(X.shape[1] + 1))
        seconds = timed_fit(selector, X, y)
        return selector.coef_ != 0, seconds

    return choose


PEERS = {
    "sklearn-genetic-opt, fit alone": genetic_opt,
    "mlxtend floating, fit alone": floating_search,
    "abess, aic, fit alone": best_subset("aic"),
    "abess, bic, fit alone": best_subset("bic"),
}


def recovery():
    header("Scenario", "Criterion", "Precision", "Recall", "All five found", "Exactly those")
    for scenario in SCENARIOS:
        for criterion in ("r2", "aic", "bic"):
            figures = []
            for seed in range(40):
                data, planted = regression(scenario, seed=seed)
                found = {
                    data.features[place]
                    for place in select(data.X, data.y, fitness_function=criterion, seed=seed).selected
                }
                hits = len(found & planted.keys())
                figures.append((hits / len(found), hits / 5, hits == 5, found == planted.keys()))
            row(scenario, criterion, *np.mean(figures, axis=0).tolist())
