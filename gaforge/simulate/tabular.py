"""Ordinary tables with a known answer."""

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.targets import Continuous, of_classes

# Name -> features, samples, and the noise's standard deviation.
SCENARIOS = {"easy": (20, 300, 0.5), "medium": (30, 400, 1.5), "hard": (40, 600, 3.0)}
_COEFFICIENTS = (3.0, -2.5, 2.0, -1.5, 1.0)


def _dataset(X: Array, y: Array, classes: list[str] | None, name: str) -> Dataset:
    names = [f"x{number}" for number in range(1, X.shape[1] + 1)]
    target = of_classes(y, classes, name) if classes else Continuous(y, name)
    return Dataset(X, names, [str(row) for row in range(len(X))], target)


def regression(
    scenario: str = "easy", samples: int | None = None, features: int | None = None, seed: int = 0
) -> tuple[Dataset, dict[str, float]]:
    """Five true predictors among normal columns that all correlate at 0.2, and their coefficients."""
    rng = np.random.default_rng(seed)
    usual_features, usual_samples, noise = SCENARIOS[scenario]
    X = rng.standard_normal((samples or usual_samples, features or usual_features))
    X += 0.5 * rng.standard_normal((len(X), 1))
    true = rng.permutation(X.shape[1])[: len(_COEFFICIENTS)]
    data = _dataset(X, X[:, true] @ _COEFFICIENTS[: len(true)] + noise * rng.standard_normal(len(X)), None, "target")
    return data, {data.features[column]: weight for column, weight in zip(true, _COEFFICIENTS, strict=False)}


def imbalanced(samples: int = 452, features: int = 8, rare_share: float = 0.125, seed: int = 0) -> Dataset:
    """Two overlapping normal classes. The rare one is shifted in its first four columns, and wider."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(samples) < round(samples * rare_share)
    X = rng.standard_normal((samples, features)) + 0.4 * rng.standard_normal((samples, 1))
    X[y] = 1.15 * X[y] + 1.1 * (np.arange(features) < 4)
    return _dataset(X, y, ["0", "1"], "class")


def rings(samples: int = 600, features: int = 4, seed: int = 0) -> Dataset:
    """A core, a ring around it, and two islands outside, in the first two columns. Any further columns are noise."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(samples) % 3
    angle = np.where(y == 2, np.pi * (rng.integers(2, size=samples) + 0.25), rng.uniform(0, 2 * np.pi, samples))
    X = rng.standard_normal((samples, features))
    X[:, :2] = 0.5 * X[:, :2] + 2.0 * y[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return _dataset(X, y, ["core", "ring", "island"], "class")
