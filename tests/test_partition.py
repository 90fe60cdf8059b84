import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from scipy.stats import entropy
from sklearn.metrics import roc_auc_score

from gaforge.config.tabular import Partition
from gaforge.partition.cells import DISTANCES, Partitions
from gaforge.partition.fitness import Fitness
from gaforge.partition.operators import Breeder
from gaforge.partition.refinement import MISLABELLED, gradient

SCIPY_NAMES = {"manhattan": "cityblock", "euclidean": "sqeuclidean", "chebyshev": "chebyshev"}


def naive_fitness(cells, y, weights, name, folds):
    prior = np.bincount(y, weights) / weights.sum()

    def shares(row):
        peers = (cells == cells[row]) & ((folds != folds[row]) | (folds.max() == 0))
        counts = np.bincount(y[peers], weights[peers], 3) + prior * (folds.max() > 0)
        return counts / counts.sum()

    found = np.array([shares(row) for row in range(len(y))])
    if name == "auc":
        return np.mean([roc_auc_score(y == c, found[:, c].round(12), sample_weight=weights) for c in range(3)])
    per_row = {
        "accuracy": found.argmax(axis=1) == y,
        "information_gain": entropy(prior, base=2) + np.log2(found[np.arange(len(y)), y]),
        "gini": 1 - prior @ prior - ((found - np.eye(3)[y]) ** 2).sum(axis=1),
    }
    return np.average(per_row[name], weights=weights)


@pytest.mark.parametrize("folds", [0, 3])
@pytest.mark.parametrize("name", ["gini", "information_gain", "accuracy", "auc"])
@pytest.mark.parametrize("distance", DISTANCES)
def test_fitness_equals_the_twin(distance, name, folds):
    rng = np.random.default_rng(0)
    X, y, class_weights = rng.integers(0, 4, (150, 6)) * 1.0, rng.integers(0, 3, 150), np.array([1, 2.3, 0.7])
    centroids, weights = np.vstack([X[:7], X[:1], X[:1] + 50]), np.array([1, 2, 0.5, 1, 4, 1])
    settings = Partition(fitness=name, fitness_folds=folds, centroid_penalty=0.01, min_cell_rows=10)
    fitness = Fitness(X, y, class_weights, settings, rng)
    found = fitness.evaluate(
        Partitions(np.zeros(1), centroids[None], np.array([9]), weights[None]), DISTANCES.index(distance)
    )
    distances = cdist(X * weights, centroids * weights, SCIPY_NAMES[distance])
    kept = np.bincount(distances.argmin(axis=1), minlength=9) >= 10
    expected = naive_fitness(distances[:, kept].argmin(axis=1), y, class_weights[y], name, fitness.kinds // 3)
    assert found.k[0] == kept.sum() <= 7
    assert found.fit[0] == pytest.approx(expected - 0.01 * kept.sum(), abs=1e-12)


@pytest.mark.parametrize("distance", DISTANCES)
def test_the_gradient_equals_finite_differences(distance):
    rng = np.random.default_rng(0)
    X, y, labels = rng.normal(size=(40, 3)).astype(np.float32), rng.integers(0, 2, 40), np.array([0, 1, 1, 0])
    start = rng.normal(size=4 * 3 + 3 + 1) / 2

    def gaps(parameters):
        weights = np.exp(parameters[12:15] + parameters[15])
        return cdist(X * weights, parameters[:12].reshape(4, 3) * weights, SCIPY_NAMES[distance])

    mine = y[:, None] == labels
    pulling = softmax(np.where(mine, -gaps(start), -np.inf), axis=1)

    def loss(parameters):
        own = np.exp(logsumexp(-gaps(parameters), b=mine, axis=1) - logsumexp(-gaps(parameters), axis=1))
        pull = (pulling * cdist(X, parameters[:12].reshape(4, 3), "sqeuclidean")).sum(axis=1) / 2
        return np.mean(-np.log(own + MISLABELLED) + 0.2 * pull)

    expected = [(loss(start + step) - loss(start - step)) / 2e-6 for step in np.eye(16) * 1e-6]
    found = gradient(np.ascontiguousarray(X.T), y, labels, start, DISTANCES.index(distance), 0.2)
    assert found == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("split", ["hyperplane", "random"])
def test_breeding_exchanges_centroids_within_the_bounds(split):
    rng = np.random.default_rng(0)
    breeder = Breeder(rng.normal(size=(99, 1)), np.arange(99) % 2, Partition(min_centroids=3, split=split), 8)
    mothers, fathers = (breeder.generate(rng.integers(3, 9, 60), ["random"] * 60, rng) for _ in range(2))
    children, clean_splits = breeder.cross(mothers, fathers, rng), 0
    for pair in range(60):
        mother, father, first, second = (
            set(batch.centroids[row, : batch.k[row], 0])
            for batch, row in [(mothers, pair), (fathers, pair), (children, pair), (children, pair + 60)]
        )
        assert first | second <= mother | father
        sides = sorted([sorted(first & mother), sorted(first & father)])
        clean_splits += all(sides) and sides[0][-1] < sides[1][0]
    assert (clean_splits > 25) == (split == "hyperplane")
    assert set(children.k) | set(breeder.mutate(children, rng).k) <= set(range(3, 9))


@pytest.fixture(scope="module")
def rings(simulated):
    return simulated("partition") / "data.csv"


QUICK = ["--pop-size=6", "--generations=1"]


def test_prototypes_explain_the_predictions_whatever_the_threads(cli, rings):
    one, two = (
        cli.run("partition", rings, "--threads", t, "--generations=3", settings={"data.holdout_ratio": 0.3})
        for t in (1, 2)
    )
    assert (one.folder / "model.json").read_text() == (two.folder / "model.json").read_text()
    assert one.summary["best"]["test"]["accuracy"] > 0.9
    weights, prototypes, frame = (
        one.table("features.csv").set_index("feature").weight,
        one.table("centroids.csv"),
        pd.read_csv(rings),
    )
    assert set(weights.index[:2]) == {"x1", "x2"}
    train = frame.loc[one.table("predictions.csv").query("split == 'train'")["sample"]]
    scale = weights / train[weights.index].std(ddof=0)
    distances = cdist(
        frame[weights.index] * scale, prototypes[weights.index] * scale, SCIPY_NAMES[one.summary["best"]["distance"]]
    )
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", one.folder, rings).out))
    assert predicted.cell.tolist() == (distances.argmin(axis=1) + 1).tolist()
    assert predicted.prediction.tolist() == prototypes["class"][predicted.cell - 1].tolist()
    assert (
        prototypes.nearest_row.tolist()
        == train.index[
            np.where(distances == distances.min(axis=1, keepdims=True), distances, np.inf)[train.index].argmin(axis=0)
        ].tolist()
    )
    assert prototypes["size"].sum() == len(train)
    assert (prototypes["size"] * prototypes.purity).sum() / len(train) == pytest.approx(
        one.summary["best"]["train"]["accuracy"]
    )
    assert predicted.score.max() < 1


@pytest.mark.parametrize("generation", ["random", "kmeans", "class_kmeans", "rows"])
def test_the_plain_ga_improves_from_each_kind_of_start(cli, rings, generation):
    run = cli.run(
        "partition",
        rings,
        "--distance=chebyshev",
        settings={
            "partition.generation": generation,
            "partition.refine": 0,
            "partition.patience": 0,
            "partition.generations": 40,
        },
    )
    history = run.table("history.csv").best_fit
    assert history.is_monotonic_increasing
    assert history.iloc[-1] > history[0]


def test_a_penalty_removes_cells_and_weights_favour_a_class(cli, simulated, rings):
    assert cli.run("partition", rings, *QUICK, settings={"partition.centroid_penalty": 0.5}).summary["best"]["k"] <= 4
    table = simulated("resc", features=2) / "data.csv"
    recalls = [
        cli.run("partition", table, *QUICK, "--cv", settings={"partition.class_weight": weight}).summary["cv"][
            "sensitivity"
        ]
        for weight in ("none", "balanced", "{1: 30}")
    ]
    assert recalls[0] + 0.15 < min(recalls[1:])


def test_awkward_tables_work(cli):
    frame = pd.DataFrame(
        {"x": [0, 0, 0.1, 0, 5, 5, 5.1, 5, 9], "same": 1, "colour": list("rrbrbbrbr"), "y": list("aaaabbbbc")}
    )
    frame.to_csv("tiny.csv", index=False)
    run = cli.run("partition", "tiny.csv", "--format=table")
    assert "'c'" in run.err
    assert run.table("centroids.csv").same.tolist() == pytest.approx([1, 1], abs=0.2)
    frame.assign(colour="green").to_csv("new.csv", index=False)
    finished = cli.ok("predict", run.folder, "new.csv", "--unknown-categories=allow")
    assert "green" in finished.err
    assert "".join(pd.read_csv(io.StringIO(finished.out)).prediction) == "aaaabbbbb"
    assert "Too few rows" in cli.refusal("partition", "tiny.csv", "--min-centroids=12")
    frame.assign(x=3, colour="r").to_csv("flat.csv", index=False)
    assert cli.run("partition", "flat.csv").summary["best"]["train"]["accuracy"] == 4 / 9
