"""Selection for logistic, Poisson and Cox models: against stepwise search and abess, and at scale."""

import contextlib
import logging
import os
import tempfile
import time
import warnings

import numpy as np
import pandas as pd

from benchmarks.harness import header, real, row, run
from gaforge.select import select

SEEDS = int(os.environ.get("LIKELIHOOD_SEEDS", 20))
# Target, model, and the BIC of stepwise search on statsmodels and of abess.
TABLES = {
    "attrition": ("Attrition", "logistic", 1101.490, 1119.382),
    "credit": ("Status", "logistic", 3540.352, 3544.538),
    "churn": ("churn", "logistic", 3244.902, 3585.860),
    "caravan": ("Purchase", "logistic", 2413.648, 2451.006),
    "nmes": ("visits", "poisson", 35792.515, 35792.515),
    "rotterdam": ("event", "cox", 18571.935, 18571.935),
}
PLANTED = 10


def main():
    warnings.simplefilter("ignore")
    logging.disable()
    header("Table", "Model", "BIC", "Stepwise", "abess", "Seeds as good", "Seconds", "By cv, s", "abess, s")
    for name, (target, model, *theirs) in TABLES.items():
        path = real(f"mixed/{name}.csv.gz")
        flags = ["--target", target, "--model", model, *["--time=time"] * (model == "cox")]
        timing = run("select", path, *flags, "--fitness=bic", repeats=3)
        X = pd.read_csv(path)
        y = X.pop(target)
        y = np.rec.fromarrays([y, X.pop("time")]) if model == "cox" else y
        found = [select(X, y, model=model, fitness_function="bic", seed=seed).bic for seed in range(SEEDS)]
        as_good = f"{sum(bic < min(theirs) + 1e-3 for bic in found)} of {SEEDS}"
        criteria = (f"{bic:.3f}" for bic in (timing.summary["best"]["bic"], *theirs))
        row(name, model, *criteria, as_good, timing.seconds, run("select", path, *flags).seconds, abess(X, y, model))

    header("Table", "Criterion", "Value", "Features", "Planted among them", "Seconds", "Peak MB")
    timing = run("select", real("mixed/meats.csv.gz"), "--target=fat", "--fitness=bic", repeats=3)
    best = timing.summary["best"]
    row("meats, linear", "bic", f"{best['bic']:.2f}", best["k"], "", timing.seconds, timing.megabytes)
    for rows, features, criterion in [(100_000, 100, "bic"), (300, 2000, "bic"), (300, 2000, "ebic")]:
        with tempfile.TemporaryDirectory() as folder:
            planted(rows, features).to_csv(f"{folder}/X.csv", index=False, float_format="%.5f")
            timing = run("select", f"{folder}/X.csv", f"--fitness={criterion}")
        best = timing.summary["best"]
        true = f"{sum(int(name[1:]) < PLANTED for name in best['features'])} of {PLANTED}"
        title = f"logistic, {rows:,} × {features:,}"
        row(title, criterion, f"{best[criterion]:.2f}", best["k"], true, timing.seconds, timing.megabytes)


def planted(rows, features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features)) + 0.5 * rng.normal(size=(rows, 1))
    logits = X[:, :PLANTED] @ (np.linspace(0.5, 1.5, PLANTED) * (-1) ** np.arange(PLANTED))
    return pd.DataFrame(X).add_prefix("x").assign(y=(logits + rng.logistic(size=rows) > 0) * 1)


def abess(X, y, model):
    """Seconds of its fit alone."""
    with contextlib.suppress(ImportError):
        from abess import linear

        X = pd.get_dummies(X, drop_first=True).astype(float)
        family = {"logistic": linear.LogisticRegression, "poisson": linear.PoissonRegression}
        y = np.column_stack([y.f1, y.f0]) if model == "cox" else y if model == "poisson" else pd.factorize(y)[0]
        selector = family.get(model, linear.CoxPHSurvivalAnalysis)(ic_type="bic")
        start = time.perf_counter()
        selector.fit(X.fillna(X.median()).to_numpy(), np.asarray(y))
        return time.perf_counter() - start
    return "not installed"
