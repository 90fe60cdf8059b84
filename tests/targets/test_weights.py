import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from tables import QUICK, save

from gaforge import GeneticSelector, PartitionClassifier, SignatureClassifier

TASKS = {
    "signature": (["signature"], QUICK, "class"),
    "survival": (["signature", "--time=time"], QUICK, "class"),
    "partition": (["partition", "--generations=2"], {}, "class"),
    "select": (["select", "--fitness=bic"], {}, "number"),
}


def table(case):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 6))).add_prefix("x")
    number = X.x0 - X.x1 + rng.normal(size=80)
    X["target"] = number if TASKS[case][2] == "number" else (number > 0) * 1
    return (X.assign(time=rng.exponential(size=80)) if case == "survival" else X), rng.integers(0, 4, 80)


def outcome(cli, case, frame, *options):
    (task, *own), settings, _ = TASKS[case]
    run = cli.run(task, save(frame, index=False), *own, *options, settings=settings)
    return json.loads((run.folder / "model.json").read_text())["models"], run.summary["best"]["train"]


@pytest.mark.parametrize("case", TASKS)
def test_whole_weights_are_repeated_rows_and_ones_change_nothing(cli, case):
    frame, weights = table(case)
    models, metrics = outcome(cli, case, frame.assign(w=weights), "--weight=w")
    repeated_models, repeated_metrics = outcome(cli, case, frame.loc[frame.index.repeat(weights)])
    assert models == repeated_models
    assert metrics == pytest.approx(repeated_metrics)
    plain = outcome(cli, case, frame)
    assert plain[0] != models
    assert outcome(cli, case, frame.assign(w=1), "--weight=w") == plain


def test_a_weighted_linear_model_equals_statsmodels(cli):
    frame, weights = table("select")
    model = outcome(cli, "select", frame.assign(w=weights + 0.5), "--weight=w")[0]["best"]
    names = [column["name"] for column in model["encoder"]["columns"]]
    theirs = sm.WLS(frame.target, sm.add_constant(frame[names]), weights + 0.5).fit().params
    assert [*model["intercepts"], *model["coefficients"][0]] == pytest.approx(theirs.tolist())


def test_large_weights_are_no_more_evidence(cli):
    frame, weights = table("signature")
    small, large = (
        cli.run(
            "signature",
            save(frame.assign(w=(weights + 1) * scale), index=False),
            "--weight=w",
            "--baselines",
            "--set=cv.outer_folds=2",
            settings=QUICK,
        ).summary
        for scale in (1, 1024)
    )
    assert (small["cv_intervals"], small["best"]["confirmed"]) == (large["cv_intervals"], large["best"]["confirmed"])


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["signature", "--weight=x0"], "is negative"),
        (["signature", "--weight=wt"], "no column 'wt'"),
        (["signature", "--weight=w", "--algo=ga"], "takes no sample weights"),
        (["select", "--weight=w", "--model=svc"], "takes no sample weights"),
        (["resc", "--weight=w"], "takes no sample weights"),
    ],
)
def test_a_clear_error(cli, command, words):
    frame, weights = table("signature")
    assert words in cli.refusal(command[0], save(frame.assign(w=weights), index=False), *command[1:])


@pytest.mark.parametrize(
    "estimator", [SignatureClassifier(settings=QUICK), PartitionClassifier(generations=1), GeneticSelector()]
)
def test_sample_weight_decides_which_rows_an_estimator_follows(estimator):
    X = np.random.default_rng(0).normal(size=(200, 4))
    first = np.arange(200) < 100
    y = np.where(first, X[:, 0], X[:, 1]) > 0
    for column, weights in enumerate((np.where(first, 20.0, 1), np.where(first, 1, 20.0))):
        estimator.set_params(random_state=0).fit(X, y, sample_weight=weights)
        if hasattr(estimator, "support_"):
            assert estimator.support_[:2].tolist() == [column == 0, column == 1]
        else:
            assert estimator.score(X, X[:, column] > 0) > 0.85
