import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors

from gaforge.resc import resc, search
from gaforge.resc.complexity import complexity
from gaforge.resc.overlap import Overlap, balanced_size
from gaforge.simulate.tabular import imbalanced
from gaforge.targets.newton import logistic_fit


def foreign_shares(X, rare):
    """Of each row's five nearest others; at equal distance the other class comes first."""
    distances = cdist(X, X, "sqeuclidean")
    others = [[(distances[i, j], rare[i] == rare[j]) for j in range(len(X)) if j != i] for i in range(len(X))]
    return np.array([np.mean([not same for _, same in sorted(row)[:5]]) for row in others])


def naive_overlap(P, N, set_n):
    rows = [[*a, *b] for a in P for b in P] + [[*a, *N[s]] for a in N for s in set_n]
    rare = np.arange(len(rows)) < len(P) ** 2
    shares = foreign_shares(np.array(rows), rare)
    return (shares[rare].mean() + shares[~rare].mean()) / 2


@given(st.integers(2, 10), st.integers(8, 16), st.integers(1, 8), st.integers(1, 6), st.booleans(), st.integers(0, 99))
def test_overlap_and_purity_equal_the_twin(n_rare, n_common, size, width, tied, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (n_rare + n_common, width)) * 1.0 if tied else rng.normal(size=(n_rare + n_common, width))
    P, N, set_n = X[:n_rare], X[n_rare:], rng.permutation(n_common)[:size]
    overlap = Overlap(P, N)
    assert overlap(set_n) == pytest.approx(naive_overlap(P, N, set_n), abs=1e-9)
    assert overlap.purity == pytest.approx(1 - foreign_shares(X, np.arange(len(X)) < n_rare)[n_rare:])
    assert Overlap(P[::-1] / 7, N[::-1] / 7)(n_common - 1 - set_n) == pytest.approx(overlap(set_n), abs=1e-9)


@pytest.mark.parametrize("spread", [0.3, 1, 3])
def test_overlap_equals_a_tree_search_where_most_rows_are_skipped(spread):
    rng = np.random.default_rng(0)
    P, N = rng.normal(1, spread, (70, 3)), rng.normal(size=(300, 3))
    set_n = rng.permutation(300)[:16]
    blocks = [np.hstack([a.repeat(len(b), axis=0), np.tile(b, (len(a), 1))]) for a, b in ((P, P), (N, N[set_n]))]
    rare = np.arange(sum(map(len, blocks))) < 70**2
    foreign = (rare[NearestNeighbors().fit(np.vstack(blocks)).kneighbors()[1]] != rare[:, None]).mean(axis=1)
    assert Overlap(P, N)(set_n) == pytest.approx((foreign[rare].mean() + foreign[~rare].mean()) / 2, abs=1e-12)


def test_balanced_size():
    assert [balanced_size(*sizes) for sizes in [(56, 396), (3, 900), (70, 90)]] == [8, 1, 45]


def test_the_objective_is_not_inverted_when_the_minority_block_is_larger():
    rng = np.random.default_rng(0)
    assert Overlap(rng.normal(size=(12, 2)) + 50, rng.normal(size=(40, 2)))(np.array([0, 1])) == 0


def test_both_baselines_always_run_and_the_variants_beat_them():
    data = imbalanced(features=4)
    assert set(resc(data.X, data.y, variants="ga3", generations=0, complexity_sample=0)) == {
        "GA3",
        "random",
        "weighted",
    }
    found = resc(data.X, data.y, complexity_sample=0)
    assert set(list(found)[-2:]) == {"random", "weighted"}
    X, y = found["GA1"].resample(data.X, data.y)
    assert (X.shape, y.sum()) == ((56**2 + 396 * 8, 8), 56**2)


@pytest.mark.parametrize("method", ["gene_pool", "one_point", "two_point"])
@pytest.mark.parametrize("size", [1, 2, 3, 9])
def test_crossover_keeps_size_and_distinctness_also_for_tiny_sets(method, size):
    rng = np.random.default_rng(0)
    mothers, fathers = (np.array([rng.permutation(12)[:size] for _ in range(200)]) for _ in range(2))
    children = search.cross(mothers, fathers, method, rng)
    for child, mother, father in zip(children, [*mothers, *mothers], [*fathers, *fathers], strict=True):
        assert len(set(child)) == size
        assert set(child) <= {*mother, *father}
    assert size == 1 or (np.sort(children[:200]) != np.sort(mothers)).any()


def test_the_configured_mutation_rate_is_used(cli, table):
    rng, sets = np.random.default_rng(0), np.tile(np.arange(10), (500, 1))
    mutated = search.mutate(sets, np.arange(1000), 0.3, rng)
    assert (mutated != sets).mean() == pytest.approx(0.3, abs=0.02)
    assert all(len(set(row)) == 10 for row in mutated)
    quick = ["resc", table, "--no-classifier", "--variants=GA2", "--generations=15"]
    still, restless = (cli.run(*quick, "--mutation-rate", rate).summary["evaluations"] for rate in (0, 1))
    assert still < 150 < restless


def test_complexity_measures_equal_their_definitions():
    rng = np.random.default_rng(0)
    rare = np.arange(70) < 25
    X = rng.normal(size=(70, 3)) + rare[:, None]
    found, distances = complexity(X, rare), cdist(X, X)
    ends = np.argwhere(minimum_spanning_tree(distances).toarray())
    np.fill_diagonal(distances, np.inf)
    friend, enemy = (np.where((rare[:, None] == rare) == same, distances, np.inf).min(axis=1) for same in (True, False))
    shares = foreign_shares(X, rare)
    expected = {
        "N1": (rare[ends[:, 0]] != rare[ends[:, 1]]).sum() / 70,
        "N2": friend.sum() / (friend.sum() + enemy.sum()),
        "N3": np.mean(rare[distances.argmin(axis=1)] != rare),
        "N3_minority": np.mean((enemy < friend)[rare]),
        "CM": np.mean(shares > 0.5),
        "CM_minority": shares[rare].mean(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert complexity(X + 100 * rare[:, None], rare)["T1"] == 2 / 70 < found["T1"]


def test_f2_is_one_number_for_the_pair_of_classes():
    found = complexity(np.array([[0.0, 0], [2, 4], [1, 3], [4, 1]]), np.array([False, False, True, True]))
    assert [name for name in found if name.startswith("F2")] == ["F2"]
    assert found["F2"] == 1 / 4 * 2 / 4


def test_calibration_equals_scikit_learns():
    data = imbalanced(features=2)
    theirs = LogisticRegression(C=1e9, tol=1e-10).fit(data.X, data.y)
    slopes, intercept = logistic_fit(data.X, data.y, 0.0)
    assert [*slopes, intercept] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-4)


@pytest.fixture(scope="module")
def table(simulated):
    return simulated("resc", features=3) / "data.csv"


def test_the_command_as_typed_shares_one_first_generation(cli, table):
    cli.ok(
        "resc",
        table,
        *[
            "--variants",
            "GA1",
            "GA4",
            "--pop-size",
            "20",
            "--generations",
            "50",
            "--no-classifier",
            "-o",
            "results.csv",
        ],
    )
    results, frame = pd.read_csv("results.csv"), pd.read_csv(table)
    assert sorted(results.method) == ["GA1", "GA4", "random", "weighted"]
    assert results.fit.tolist() == pytest.approx(sorted(1 - results.overlap, reverse=True))
    assert all((frame["class"][list(map(int, rows.split()))] == 0).sum() == 8 for rows in results.set_n)
    one, two = (cli.run("resc", table, "--no-classifier", "--export", "--threads", threads) for threads in (1, 2))
    assert one.out == two.out
    assert one.table("history.csv").query("generation == 0").mean_fit.nunique() == 1
    assert "classifier" in cli.refusal("predict", one.folder, table)
    exported = one.table("resampled.csv")
    assert f"{len(exported):,} rows" in one.err
    for half in (1, 2):
        source = frame.loc[exported[f"source_row_{half}"]]
        assert (source[["x1", "class"]].to_numpy() == exported[[f"x1_{half}", "class"]].to_numpy()).all()


def test_the_saved_model_is_calibrated_and_its_threshold_follows_the_request(cli, table, simulated):
    unseen = simulated("resc", features=3, samples=4000, seed=9) / "data.csv"
    truth, quick = pd.read_csv(unseen)["class"], ["resc", table, "--no-cv", "--variants=GA1"]
    costed, recalled = cli.run(*quick, "--cost=4"), cli.run(*quick, "--recall=0.9")
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", costed.folder, unseen).out))
    assert predicted.score.mean() == pytest.approx(truth.mean(), abs=0.02)
    assert np.mean((predicted.score - truth) ** 2) < truth.var() * 0.85
    assert (predicted.prediction == (predicted.score >= 0.2)).all()
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", recalled.folder, unseen).out))
    assert predicted.prediction[truth == 1].mean() == pytest.approx(0.9, abs=0.07)


def test_shuffled_labels_are_at_chance_for_every_method(cli, simulated):
    frame = pd.read_csv(simulated("resc", features=3, samples=1500) / "data.csv")
    frame["class"] = np.random.default_rng(0).permutation(np.where(frame["class"], "bad", "good"))
    frame.to_csv("shuffled.csv", index=False)
    run = cli.run(
        "resc",
        "shuffled.csv",
        "--variants=GA1",
        "--format=table",
        settings={"cv.outer_folds": 2, "resc.ensemble_size": 2},
    )
    results = run.table().set_index("method")
    assert {"saved_model", "unpaired", "smote", "balanced_bagging", "tuned_threshold", "no_resampling"} <= set(
        results.index
    )
    assert {"weighted_logistic", "weighted_boosting", "GA1"} <= set(results.index)
    gain = run.summary["pairing_gain"]["auc"]
    assert gain["estimate"] == pytest.approx(results.auc["saved_model"] - results.auc["unpaired"])
    assert gain["low"] < 0 < gain["high"]
    assert "Nothing shows that pairing helps" in run.out
    assert results.auc.between(0.42, 0.58).all()
    assert run.summary["classes"] == ["good", "bad"]
    folds = (
        run.table("predictions.csv")
        .query("split == 'out-of-fold'")
        .pivot(index="sample", columns="repeat", values="fold")
    )
    assert 0.4 < (folds[1] == folds[2]).mean() < 0.6
    assert "A baseline wins" not in run.out


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0] * 60, "one class only"),
        ([0, 0, 0, 0, 1, 2] * 10, "3 classes"),
        ([0] * 59 + [1], "at least 2"),
        ([0, 1] * 30, "already balanced"),
    ],
)
def test_unusable_classes_name_the_cause(cli, labels, cause):
    pd.DataFrame({"x": np.sin(np.arange(60)), "class": labels}).to_csv("bad.csv", index=False)
    assert cause in cli.refusal("resc", "bad.csv")
