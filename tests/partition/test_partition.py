import io
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, logsumexp, softmax
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from gaforge import PartitionClassifier
from gaforge.config.tabular import Partition
from gaforge.partition import descent
from gaforge.partition.cells import DISTANCES, Partitions
from gaforge.partition.fitness import Fitness, cell_classes
from gaforge.partition.operators import Breeder
from gaforge.partition.problem import Problem
from gaforge.partition.space import Space
from gaforge.stats.design import Design


def joined(parts, distance):
    """The last axis is the columns. Euclid's is left squared."""
    return {"manhattan": parts.sum(-1), "euclidean": (parts**2).sum(-1), "chebyshev": parts.max(-1)}[distance]


def problem_of(X, y, class_weights, n_levels):
    width = X.shape[1]
    space = Space(
        np.ones(width), np.array(n_levels), [np.unique(cells) for cells in X.T], np.zeros(width), np.ones(width)
    )
    return Problem(space, X, y, np.ones(len(y)), np.array(class_weights), Design())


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


@pytest.mark.parametrize(
    ("name", "folds"), [("brier", 0), *itertools.product(["gini", "information_gain", "accuracy", "auc"], [0, 3])]
)
@pytest.mark.parametrize("distance", DISTANCES)
def test_fitness_equals_the_twin(distance, name, folds):
    rng = np.random.default_rng(0)
    X, y, class_weights = rng.integers(0, 4, (150, 7)) * 1.0, rng.integers(0, 3, 150), np.array([1, 2.3, 0.7])
    centroids, weights = np.vstack([X[:7], X[:1], X[:1] + 50]), np.array([1, 2, 0.5, 0, 4, 1, 1])
    settings = Partition(fitness=name, fitness_folds=folds, centroid_penalty=0.01, min_cell_rows=10)
    fitness = Fitness(problem_of(X, y, class_weights, [0, 4, 0, 0, 0, 4, 0]), settings, rng)
    candidate = Partitions(
        np.zeros(1), centroids[None], np.array([9]), weights[None], np.array([0.2]), np.zeros((1, 9), int)
    )
    found = fitness.evaluate(candidate, DISTANCES.index(distance))

    parts = np.abs(X[:, None] - centroids)
    parts[:, :, [1, 5]] = parts[:, :, [1, 5]] > 0
    distances = joined(parts * weights, distance)
    distances = distances[:, np.bincount(distances.argmin(axis=1), minlength=9) >= 10]
    k = distances.shape[1]
    if name == "brier":
        by_class = np.column_stack([distances[:, found.labels[0, :k] == c].min(axis=1) for c in range(3)])
        errors = ((softmax(-0.2 * by_class, axis=1) - np.eye(3)[y]) ** 2).sum(axis=1)
        prior = np.bincount(y, class_weights[y]) / class_weights[y].sum()
        expected = 1 - prior @ prior - np.average(errors, weights=class_weights[y])
    else:
        expected = naive_fitness(distances.argmin(axis=1), y, class_weights[y], name, fitness.kinds // 3)
    assert found.k[0] == k <= 7
    assert found.fit[0] == pytest.approx(expected - 0.01 * k - 6 * 1.25 / 150, abs=1e-3 if name == "brier" else 1e-12)


def test_a_class_without_a_cell_takes_the_cheapest_that_can_be_spared():
    counts = np.array([[50, 1, 0], [10, 8, 0], [0, 4, 5.0]])
    assert cell_classes(counts, np.array([True, True, True])).tolist() == [0, 1, 2]
    assert cell_classes(counts, np.array([True, False, True])).tolist() == [0, 0, 2]


@pytest.mark.parametrize("distance", DISTANCES)
def test_the_gradient_equals_finite_differences(distance):
    """Two numbers, and text with three levels and an unknown one."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(40, 2)), rng.integers(-1, 3, 40)]).astype(np.float32)
    y, labels = rng.integers(0, 2, 40), np.array([0, 1, 1, 0])
    start = np.concatenate([rng.normal(size=4 * 5) / 2, [0.9, 1.1, 0.7, 0.2]])

    def parts(parameters):
        places = parameters[:20].reshape(4, 5)
        shares = np.column_stack([softmax(descent.LEVEL_SHARPNESS * places[:, 2:], axis=1), np.zeros(4)])
        return X[:, None, :2] - places[:, :2], 1 - shares[:, X[:, 2].astype(int)].T

    def stretches(parameters):
        return parameters[20:23] ** 2 * np.exp(parameters[23])

    def gaps(parameters):
        numbers, text = parts(parameters)
        sizes = np.dstack([np.abs(numbers) ** (2 if distance == "euclidean" else 1), text]) * stretches(parameters)
        return sizes.max(-1) if distance == "chebyshev" else sizes.sum(-1)

    mine = y[:, None] == labels
    pulling = softmax(np.where(mine, -gaps(start), -np.inf), axis=1)

    def loss(parameters):
        own = np.exp(logsumexp(-gaps(parameters), b=mine, axis=1) - logsumexp(-gaps(parameters), axis=1))
        numbers, text = parts(parameters)
        pull = (pulling * ((numbers**2).sum(-1) / 2 + text)).sum(axis=1)
        return np.mean(-np.log(own + descent.MISLABELLED) + 0.2 * pull) + 0.05 * stretches(parameters).sum()

    expected = [(loss(start + step) - loss(start - step)) / 2e-6 for step in np.eye(24) * 1e-6]
    layout = descent.Layout(np.array([0, 1, 2, 5]), np.array([False, False, True]), np.zeros(3), np.zeros(3))
    batch = descent.RowBatch(np.ascontiguousarray(X.T), y, np.arange(3))
    found = descent.gradient(batch, labels, layout, descent.Recipe(DISTANCES.index(distance), 0.2, 0.05), start)
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("split", ["hyperplane", "random"])
def test_breeding_exchanges_centroids_within_the_bounds(split):
    rng = np.random.default_rng(0)
    breeder = Breeder(
        problem_of(rng.normal(size=(9999, 1)), np.arange(9999) % 2, [1, 1], [0]),
        Partition(min_centroids=3, max_centroids=8, split=split),
    )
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


def distances_from_the_files(run, frame):
    """Rows x prototypes, as docs/partition.md tells."""
    prototypes = pd.read_csv(run.folder / "centroids.csv", float_precision="round_trip")
    parts = []
    for feature, weight, scale, if_missing in pd.read_csv(
        run.folder / "features.csv", float_precision="round_trip"
    ).values:
        if pd.isna(scale):
            parts.append(
                weight * (frame[feature].fillna("").to_numpy()[:, None] != prototypes[feature].fillna("").to_numpy())
            )
        else:
            parts.append(
                weight
                * np.abs(frame[feature].fillna(if_missing).to_numpy()[:, None] - prototypes[feature].to_numpy())
                / scale
            )
    return joined(np.dstack(parts), run.summary["best"]["distance"])


def customers(count, seed):
    """A twelfth leave. Calls, the plan and the bill matter, and the rest do not."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "calls": rng.poisson(2, count),
            "plan": rng.choice(["basic", "plus", "max"], count),
            "bill": rng.lognormal(3, 0.5, count).round(2),
            "town": rng.choice(list("ABCDEF"), count),
        }
        | {f"noise{number}": rng.integers(0, 5, count) for number in range(8)}
    )
    logits = 0.7 * frame.calls + 1.5 * (frame.plan == "max") + 0.04 * frame.bill - 6
    frame.loc[::17, "bill"] = np.nan
    return frame.assign(left=np.where(rng.random(count) < expit(logits), "yes", "no"))


@pytest.mark.parametrize("distance", DISTANCES)
def test_the_two_files_are_the_model_and_hold_possible_cases(cli, distance):
    train, unseen = customers(1500, 0), customers(4000, 1)
    train.to_csv("train.csv", index=False)
    unseen.to_csv("unseen.csv", index=False)
    run = cli.run("partition", "train.csv", "--target=left", "--distance", distance, *QUICK)
    prototypes = run.table("centroids.csv")
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, "unseen.csv").out))
    cells = distances_from_the_files(run, unseen).argmin(axis=1)
    assert predicted.prediction.tolist() == prototypes["class"][cells].tolist()
    assert predicted.cell.tolist() == (cells + 1).tolist()
    for name in train.columns.drop("left"):
        assert set(prototypes[name]) <= {*train[name], train.bill.median()}

    best = run.summary["best"]
    distances = distances_from_the_files(run, unseen)
    by_class = np.column_stack(
        [distances[:, prototypes["class"] == name].min(axis=1) for name in run.summary["classes"]]
    )
    assert predicted.p_yes.tolist() == pytest.approx(
        softmax(best["intercepts"] - best["slope"] * by_class, axis=1)[:, 1], abs=1e-6
    )

    weights = run.table("features.csv").set_index("feature").weight
    assert weights["calls"] > 0
    assert weights["plan"] > 0 or distance == "chebyshev"
    assert np.count_nonzero(weights.filter(like="noise")) <= 3
    left = unseen.left == "yes"
    assert 0.03 < (predicted.prediction == "yes").mean() < 0.2
    assert roc_auc_score(left, predicted.score) > 0.76
    assert predicted.p_yes.mean() == pytest.approx(left.mean(), abs=0.015)
    assert LogisticRegression(C=1e6).fit(logit(predicted[["p_yes"]]), left).coef_.item() == pytest.approx(1, abs=0.3)


def test_a_threshold_follows_the_cost_or_the_recall_and_a_cap_holds():
    train, unseen = customers(2500, 0), customers(4000, 1)
    X, new = train.drop(columns="left"), unseen.drop(columns="left")
    costed = PartitionClassifier(false_negative_cost=9, max_features=2, generations=0, random_state=0).fit(
        X, train.left
    )
    assert ((costed.predict(new) == "yes") == (costed.predict_proba(new)[:, 1] >= 0.1)).all()
    assert np.count_nonzero(costed.weights_.weight) == 2
    recalled = PartitionClassifier(min_recall=0.8, generations=0, random_state=0)
    recalled.fit(X, train.left.replace("yes", "gone"))  # the rare class is now the first in sort order
    assert np.mean(recalled.predict(new[unseen.left == "yes"]) == "gone") == pytest.approx(0.8, abs=0.08)
    with pytest.raises(ValueError, match="two classes"):
        recalled.fit(X.drop(columns="plan"), train.plan)


@pytest.mark.parametrize("seed", range(3))
def test_without_signal_each_class_has_a_prototype_and_the_probabilities_stay_near_the_base_rate(seed):
    X = customers(1500, seed).drop(columns="left")
    model = PartitionClassifier(generations=2, random_state=0).fit(X, np.random.default_rng(9).random(1500) < 0.05)
    assert set(model.prototypes_["class"]) == {"False", "True"}
    assert np.percentile(model.predict_proba(X)[:, 1], [5, 95]) == pytest.approx(0.05, abs=0.04)


def test_prototypes_explain_the_predictions_whatever_the_threads(cli, rings):
    one, two = (
        cli.run("partition", rings, "--threads", t, "--generations=3", settings={"data.holdout_ratio": 0.3})
        for t in (1, 2)
    )
    assert (one.folder / "model.json").read_text() == (two.folder / "model.json").read_text()
    assert one.summary["best"]["test"]["accuracy"] > 0.9
    assert set(one.table("features.csv").query("weight > 0.1").feature) == {"x1", "x2"}
    prototypes = one.table("centroids.csv")
    train = pd.read_csv(rings).loc[one.table("predictions.csv").query("split == 'train'")["sample"]]
    distances = distances_from_the_files(one, train)
    in_own_cell = np.where(distances == distances.min(axis=1, keepdims=True), distances, np.inf)
    assert prototypes.nearest_row.tolist() == train.index[in_own_cell.argmin(axis=0)].tolist()
    assert prototypes["size"].sum() == len(train)
    purity = np.average(prototypes.purity, weights=prototypes["size"])
    assert purity == pytest.approx(one.summary["best"]["train"]["accuracy"])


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
    assert "".join(pd.read_csv(io.StringIO(finished.out)).prediction) == "aaaabbbbb"
    assert "Too few rows" in cli.refusal("partition", "tiny.csv", "--min-centroids=12")
    frame.assign(x=3, colour="r").to_csv("flat.csv", index=False)
    assert cli.run("partition", "flat.csv").summary["best"]["train"]["accuracy"] == 4 / 9
