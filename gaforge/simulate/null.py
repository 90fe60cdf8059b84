"""Tables in which the features say nothing about the target, under the study designs that make them seem to."""

from typing import Literal

import numpy as np

from gaforge.arrays import Array, Columns

NullDesign = Literal["independent", "subjects", "duplicates", "series"]
_SAMPLES_PER_SUBJECT = 4


def null_table(task: str, design: NullDesign, seed: int, rows: int = 160) -> Columns:
    rng = np.random.default_rng([seed, rows])
    width = 30 if task == "signature" else 6
    latent = rng.normal(size=(rows, width + 1))
    about: Columns = {"sample": [f"s{row}" for row in range(rows)]}
    if design == "subjects":
        subject = np.arange(rows) // _SAMPLES_PER_SUBJECT
        latent = latent[subject] + np.append(0, np.full(width, 0.3)) * rng.normal(size=latent.shape)
        about["code"] = [f"K{number}" for number in rng.permutation(rows)[subject]]  # no name gives it away
    elif design == "duplicates":
        latent = latent[rng.integers(rows // 2, size=rows)]
    elif design == "series":
        # A class needs a series that returns; a random walk may stay on one side for good.
        latent = _series(latent, np.append(1.0 if task == "select" else 0.9, np.ones(width)))
        about["date"] = (np.datetime64("2020-01-01") + np.arange(rows)).astype(str)
    signal = latent[:, 0]
    X = latent[:, 1:]
    if task == "signature":
        X = np.exp(X / X.std())
        X /= X.sum(axis=1, keepdims=True)
    cut = np.quantile(signal, 0.75 if task == "resc" else 0.5)
    target = signal.round(4) if task == "select" else (signal > cut).astype(int)
    return about | {f"x{column}": X[:, column].round(6) for column in range(width)} | {"target": target}


def _series(steps: Array, memory: Array) -> Array:
    values = steps.copy()
    for row in range(1, len(values)):
        values[row] += memory * values[row - 1]
    return values
