"""Cohorts in which something other than the disease makes features look like markers."""

import numpy as np

from gaforge.arrays import Columns
from gaforge.stats.logistic import sigmoid

REAL = [f"real_{number}" for number in range(4)]
AGED = [f"aged_{number}" for number in range(10)]


def aged_cohort(seed: int, samples: int = 400, noise: int = 100, effect: float = 0.9) -> Columns:
    """Age drives the disease and ten features. Four others add `effect` logits per standard deviation."""
    rng = np.random.default_rng(seed)
    age = rng.standard_normal(samples)
    real = rng.standard_normal((len(REAL), samples))
    aged = 0.8 * age + 0.6 * rng.standard_normal((len(AGED), samples))
    risk = 1.5 * age + effect * np.resize([1, -1], len(REAL)) @ real
    logs = np.vstack([real, aged, rng.standard_normal((noise, samples))])
    names = [*REAL, *AGED, *(f"noise_{number}" for number in range(noise))]
    return {
        "sample": [f"s{row}" for row in range(samples)],
        "class": (rng.random(samples) < sigmoid(risk)).astype(int),
        "age": (55 + 12 * age).round(1),
        **dict(zip(names, (100 * np.exp(logs)).round(3), strict=True)),
    }


def batched_studies(seed: int, samples: int = 300, noise: int = 40) -> Columns:
    """Three studies with a fifth, a half and four fifths of cases. `shifted` differs only between them."""
    rng = np.random.default_rng(seed)
    study = np.arange(samples) % 3
    y = (rng.random(samples) < np.array([0.2, 0.5, 0.8])[study]).astype(int)
    logs = rng.standard_normal((len(REAL) + 1 + noise, samples))
    logs[: len(REAL)] += 0.8 * y
    logs[len(REAL)] = 1.5 * study + 0.5 * logs[len(REAL)]
    names = [*REAL, "shifted", *(f"noise_{number}" for number in range(noise))]
    return {
        "sample": [f"s{row}" for row in range(samples)],
        "class": y,
        "cohort": np.array(["Lyon", "Oslo", "Kyoto"])[study],
        **dict(zip(names, (100 * np.exp(logs)).round(3), strict=True)),
    }
