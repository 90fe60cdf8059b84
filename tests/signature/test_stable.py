import io

import naive
import numpy as np
import pandas as pd
import pytest

from gaforge.signature.searches.stable.forward import forward


def naive_forward(values, options, target, k, offset):
    model = {}

    def correlation(trial):
        above, below = (
            sum((abs(c) * values[f] for f, c in trial.items() if c * sign > 0), 0 * target) for sign in (1, -1)
        )
        scores = np.log((above + offset) / (below + offset)) if offset else above - below
        return np.corrcoef(scores, target)[0, 1] if np.ptp(scores) else -np.inf

    while len(model) < k:
        best = max((model | {f: c} for f in range(len(values)) if f not in model for c in options[f]), key=correlation)
        if model and correlation(best) <= correlation(model) + 1e-9:
            break
        model = best
    return model


@pytest.mark.parametrize("offset", [0.0, 0.1])
def test_forward_selection_equals_the_twin(offset):
    rng = np.random.default_rng(0)
    values = np.vstack([np.ones(50), rng.exponential(size=(14, 50)) * (rng.random((14, 50)) < 0.6)])
    target = values[1:8].T @ rng.normal(size=7)
    options = np.where(np.cov(values, target)[-1, :-1] > 0, 1, -1)[:, None] * np.array([1] if offset else [4, 2, 1])
    chosen, coefficients = forward(values, options, target - target.mean(), 9, offset, False)
    assert list(zip(chosen, coefficients, strict=True)) == list(
        naive_forward(values, options, target, 9, offset).items()
    )


def test_the_answer_ignores_units_and_feature_order(cli, cohort):
    X = pd.read_csv(cohort / "X.tsv", sep="\t", index_col=0)
    depths = np.random.default_rng(0).uniform(1e13, 1e14, X.shape[1])
    answers = []
    for table in (X, X.iloc[::-1] * 100, (X * depths).round()):
        table.to_csv("X.csv")
        run = cli.run("signature", "X.csv", "--labels", cohort / "y.tsv")
        jury = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, "X.csv", "--model=jury").out))
        answers.append(
            (
                run.table("scorecard.csv")[["feature", "points", "spread"]].values.tolist(),
                run.table("predictions.csv").prediction,
                jury.score,
            )
        )
    for formula, predictions, scores in answers[1:]:
        assert formula == answers[0][0]
        assert predictions.equals(answers[0][1])
        assert scores.tolist() == pytest.approx(answers[0][2].tolist(), abs=1e-4)


def test_the_planted_features_lead_and_the_model_holds_on_new_samples(cli, simulated):
    folder = simulated("signature", samples=600, features=150)
    run = cli.run("signature", folder / "X.tsv", "--labels", folder / "y.tsv", settings={"data.holdout_ratio": 0.5})
    best, planted = run.summary["best"], set(pd.read_csv(folder / "planted.tsv", sep="\t").feature)
    assert best["k"] <= 20
    assert all(best["selection_frequency"][name] > 0.9 for name in planted)
    assert min(best["test"]["auc"], run.summary["jury"]["test"]["auc"]) > 0.92
    assert run.summary["jury"]["test"]["brier"] < 0.1
    sample = pd.read_csv(folder / "X.tsv", sep="\t", index_col=0)[
        (first := run.table("predictions.csv").iloc[0])["sample"]
    ]
    assert naive.formula_score(best["formula"], sample.to_dict()) == pytest.approx(first.score)


@pytest.mark.parametrize("language", ["bin", "ter", "ratio", "pow2"])
@pytest.mark.parametrize("data_type", ["raw", "prev", "log"])
def test_it_keeps_to_the_listed_niche(cli, cohort, language, data_type):
    settings = {"stable.resamples": 2, "stable.searches": 5, "stable.k_max": 6, "general.fit": "mcc"}
    run = cli.run(
        "signature",
        cohort / "X.tsv",
        "--labels",
        cohort / "y.tsv",
        "--language",
        language,
        "--data-type",
        data_type,
        settings=settings,
    )
    assert {(row.language, row.data_type) for row in run.table().itertuples()} == {(language, data_type)}
    assert run.table().k.max() <= 6
    assert run.summary["best"]["train"]["auc"] > 0.65
