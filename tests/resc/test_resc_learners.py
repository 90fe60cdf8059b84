import io
import json

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from gaforge import ReSCClassifier
from gaforge.resc.examples import Examples
from gaforge.resc.learners import boosting, network


def test_the_networks_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    batch = rng.normal(size=(30, 4)).astype(np.float32)
    rare = rng.random(30) < 0.4
    layers, slopes = network.Layers.zeros(4, 5), network.Layers.zeros(4, 5)
    layers.flat[:] = rng.normal(size=len(layers.flat))

    def loss(flat):
        weights, biases, output, offset = flat[:20].reshape(4, 5), flat[20:25], flat[25:30], flat[30]
        logits = np.maximum(batch @ weights + biases, 0) @ output + offset
        decay = network.DECAY * ((weights**2).sum() + output @ output) / 2
        return np.mean(np.logaddexp(0, logits) - rare * logits) + decay

    expected = [(loss(layers.flat + step) - loss(layers.flat - step)) / 2e-6 for step in np.eye(31) * 1e-6]
    network.gradient(batch, rare, layers, slopes)
    assert slopes.flat == pytest.approx(expected, abs=2e-6)


def naive_tree(X, residuals, curvatures, rows, growth, depth=0):
    """Each row's leaf value, by trying every split."""

    def worth(part):
        return residuals[part].sum() ** 2 / (curvatures[part].sum() + growth.ridge)

    splits = [(rows & (column <= value), rows & (column > value)) for column in X.T for value in np.unique(column)]
    splits = [sides for sides in splits if min(curvatures[side].sum() for side in sides) >= growth.least_curvature]
    best = max(splits, key=lambda sides: sum(map(worth, sides)), default=None)
    if depth == growth.depth or best is None or sum(map(worth, best)) <= worth(rows):
        return rows * growth.rate * residuals[rows].sum() / (curvatures[rows].sum() + growth.ridge)
    return sum(naive_tree(X, residuals, curvatures, side, growth, depth + 1) for side in best)


def test_boosted_trees_equal_the_twin():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 9, (300, 3)), rng.integers(0, 2, 300), np.ones(300)])
    rare = rng.random(300) < expit((X[:, 0] - 5) * X[:, 3] - 1)
    weights = np.where(rare, 1, rare.sum() / (~rare).sum())
    growth = boosting.Growth(trees=6, depth=3, column_share=1.0, least_curvature=0.51)
    logits = np.zeros(300)
    for _ in range(growth.trees):
        p = expit(logits)
        logits += naive_tree(X, weights * (rare - p), weights * p * (1 - p), np.ones(300, bool), growth)
    trees = boosting.train(Examples(X, rare, np.arange(300)), rng, growth)
    assert trees.logits(X) == pytest.approx(logits, abs=1e-9)


def test_trees_that_would_loop_are_refused():
    with pytest.raises(ValidationError, match="child"):
        boosting.Trees(roots=[0], columns=[0, -1, -1], values=[0, 1, 2], children=[0, 0, 0])


def test_pairs_hold_one_class_and_the_classes_count_alike():
    rare = np.arange(100) < 10
    pairs = Examples(np.zeros((100, 1)), rare, np.arange(5, 100), set_n=np.array([50, 60])).drawn(
        4000, np.random.default_rng(0)
    )
    is_rare = rare[pairs[:, 0]]
    assert is_rare.mean() == pytest.approx(0.5, abs=0.03)
    assert set(pairs[is_rare, 1]) == set(range(5, 10))
    assert set(pairs[~is_rare, 1]) == {50, 60}


@pytest.fixture(scope="module")
def rules():
    """Rare where exactly one of two conditions holds, which no line can follow."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "c"]).assign(plan=rng.choice(["x", "y"], 3000))
    return X, (X.a.abs() > 1.5) & ((X.plan == "x") ^ (X.b > 0))


def test_the_left_out_rows_find_the_learner_that_suits(rules):
    X, y = rules
    aucs = {
        learner: roc_auc_score(
            y[1500:],
            ReSCClassifier(learner=learner, random_state=0).fit(X[:1500], y[:1500]).predict_proba(X[1500:])[:, 1],
        )
        for learner in ("logistic", "auto")
    }
    assert aucs["logistic"] < 0.65
    assert aucs["auto"] > 0.98


@pytest.mark.parametrize("model", ["ensemble", "single"])
@pytest.mark.parametrize("learner", ["network", "logistic", "boosting"])
def test_each_learner_is_saved_as_plain_data(cli, simulated, learner, model):
    table = simulated("resc", features=3) / "data.csv"
    run = cli.run("resc", table, "--learner", learner, "--variants=GA1", "--no-cv", settings={"resc.model": model})
    members = json.loads((run.folder / "model.json").read_text())["models"]["best"]["members"]
    assert {member["kind"] for member in members} == {learner}
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, table).out))
    assert predicted.score.tolist() == pytest.approx(run.table("predictions.csv").score.tolist())
    assert run.summary["best"]["train"]["auc"] > 0.7
