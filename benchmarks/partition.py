"""The partition classifier: held-out accuracy, the speed of its fitness, and whole commands."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import fastest, header, real, row, run
from gaforge.config import make_config
from gaforge.config.tabular import Partition
from gaforge.data.encoding import Encoder
from gaforge.evolution.context import Context
from gaforge.io.frames import class_target, later_frame, read_frame
from gaforge.partition import task
from gaforge.partition.cells import DISTANCES
from gaforge.partition.problem import Problem
from gaforge.partition.search import Toolkit
from gaforge.partition.space import Space
from gaforge.simulate.files import simulated_files


def ours(**settings):
    def predict(X, y, unseen):
        config = make_config(
            {"general.task": "partition"} | {f"partition.{key}": value for key, value in settings.items()}
        )
        train, reading = read_frame(X, class_target(y), None, config)
        later = later_frame(unseen, train.features, reading.needing(train.features, train), config.data)
        return task.fit(train, config, Context.of(config)).model.predict(later).value

    return predict


def tree(X, y, unseen):
    return DecisionTreeClassifier(max_leaf_nodes=20, random_state=0).fit(X, y).predict(unseen)


def soft_lvq(X, y, unseen):
    """Per-class k-means, then 100 L-BFGS steps on a softmax of squared distances."""
    scaler, classes = StandardScaler().fit(X), y.max() + 1
    X, each = scaler.transform(X), 20 // classes
    start = np.vstack([KMeans(each, n_init=1, random_state=0).fit(X[y == c]).cluster_centers_ for c in range(classes)])
    labels = np.repeat(np.arange(classes), each)
    mine = y[:, None] == labels

    def loss(parameters):
        centres, sharpness = parameters[:-1].reshape(start.shape), np.exp(parameters[-1])
        distances = cdist(X, centres, "sqeuclidean")
        shares = softmax(-sharpness * distances, axis=1)
        own = (shares * mine).sum(axis=1) + 1e-12
        pull = shares * (mine / own[:, None] - 1) * sharpness / len(y)
        moved = 2 * (pull.sum(axis=0)[:, None] * centres - pull.T @ X)
        return -np.log(own).mean(), np.append(moved, (pull * distances).sum())

    found = minimize(loss, np.append(start, 0), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    return labels[cdist(scaler.transform(unseen), found[:-1].reshape(start.shape)).argmin(axis=1)]


METHODS = {
    "gaforge": ours(),
    "Manhattan only": ours(distance="manhattan"),
    "Plain GA": ours(refine=0),
    "Soft LVQ": soft_lvq,
    "Tree": tree,
}


def accuracy(tables):
    header("Held-out accuracy", *METHODS)
    figures = []
    for name, (X, y) in tables.items():
        folds = pd.Series(y).groupby(y).cumcount().to_numpy() % 5
        held = [folds == fold for fold in range(5)]
        figures.append(
            [np.mean([np.mean(method(X[~h], y[~h], X[h]) == y[h]) for h in held]) for method in METHODS.values()]
        )
        row(name, *figures[-1])
    row("Mean", *np.mean(figures, axis=0))


def fitness_speed(name, X, y):
    rng, classes = np.random.default_rng(0), y.max() + 1
    data = read_frame(X, class_target(y), None, make_config({"general.task": "partition"}))[0]
    problem = Problem(Space.of(X, Encoder.learn(data)), X, y, np.ones(len(y)), np.ones(classes), data.design)
    toolkit = Toolkit(problem, Partition(min_cell_rows=1), rng)
    candidates = toolkit.breeder.generate(np.full(40, 20), ["rows"] * 40, rng)
    for code, metric in enumerate(("cityblock", "euclidean", "chebyshev")):
        theirs = fastest(
            lambda m=metric: [np.bincount(cdist(X, c, m).argmin(axis=1) * classes + y) for c in candidates.centroids]
        )
        fast = fastest(lambda c=code: toolkit.fitness.counts(candidates, c))
        row(name, DISTANCES[code], theirs / 40 * 1e6, fast / 40 * 1e6, theirs / fast)


def main():
    paths = {path.stem: path for path in sorted(real("classification").glob("*.csv"))}
    frames = {name: pd.read_csv(path) for name, path in paths.items()}
    tables = {
        name: (f.iloc[:, :-1].to_numpy(float, copy=True), np.unique(f["class"], return_inverse=True)[1])
        for name, f in frames.items()
    }
    header("Table", "Distance", "cdist, µs", "gaforge, µs", "Ratio")
    for name in ("banana", "satimage"):
        fitness_speed(name, np.ascontiguousarray(tables[name][0]), tables[name][1])
    header("Whole command", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        timed = {name: paths[name] for name in ("banana", "satimage")}
        for rows in (10_000, 100_000):
            timed[f"simulated, {rows:,} x 20"] = path = Path(folder, f"{rows}.csv")
            path.write_text(simulated_files("partition", samples=rows, features=20)["data.csv"])
        for name, path in timed.items():
            timing = run("partition", path)
            row(name, timing.seconds, timing.megabytes)
    accuracy(tables)
    accuracy({name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in ("iris", "breast_cancer", "digits")})
