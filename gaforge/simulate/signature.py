"""A sparse compositional cohort with a planted signature."""

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.targets import Continuous, Survival, Target, of_classes

_LOG_HAZARD_PER_RISK = 2.0
_TYPICAL_MONTHS = 40
_LONGEST_FOLLOW_UP = 120


def cohort(
    samples: int = 200,
    features: int = 300,
    planted: int = 8,
    effect: float = 1.0,
    seed: int = 0,
    continuous: bool = False,
    classes: int = 2,
    survival: bool = False,
) -> tuple[Dataset, dict[str, int]]:
    """Relative abundances, and the planted features with their signs.

    Log abundances are normal, with a few shared factors that correlate them. A planted feature's mean differs between
    the classes by `effect` standard deviations. What falls under a feature's detection limit is zero.
    Of several classes, the planted features take turns to mark one. A continuous target has the mean and spread of two
    classes, and so has the risk behind the times of survival.
    """
    rng = np.random.default_rng(seed)
    y = rng.normal(0.5, 0.5, samples) if continuous or survival else rng.permutation(samples) % classes
    chosen = np.sort(rng.choice(features, min(planted, features), replace=False))
    signs = np.resize([1, -1], len(chosen))
    latent = rng.standard_normal((samples, 5)) @ (rng.standard_normal((5, features)) * 0.2)
    latent += 0.9 * rng.standard_normal((samples, features))
    marked = y[:, None] if classes == 2 else y[:, None] == np.arange(len(chosen)) % classes
    latent[:, chosen] += effect * (marked - 0.5) * signs
    limits = rng.normal(0.6, 0.8, features)
    limits[chosen] = rng.uniform(-0.8, 0.2, len(chosen))
    detected = latent > limits
    detected[np.arange(samples), latent.argmax(axis=1)] = True
    latent += rng.normal(0, 1.2, features)
    X = np.exp(latent, out=latent)
    X *= detected
    X /= X.sum(axis=1, keepdims=True)
    names = [f"taxon_{number:0{len(str(features))}}" for number in range(1, features + 1)]
    ids = [f"sim_{number:0{len(str(samples))}}" for number in range(1, samples + 1)]
    target = _survival(y, rng) if survival else Continuous(y, "target") if continuous else _classes(y, classes)
    data = Dataset(X, names, ids, target)
    return data, {names[column]: int(sign) for column, sign in zip(chosen, signs, strict=True)}


def _classes(codes: Array, count: int) -> Target:
    labels = ["control", "case"] if count == 2 else [f"type_{number}" for number in range(1, count + 1)]
    return of_classes(codes, labels, "class")


def _survival(risk: Array, rng: Generator) -> Target:
    """Exponential times in months. Follow-up ends at a uniform time, which censors about a third."""
    until_event = rng.exponential(_TYPICAL_MONTHS * np.exp(-_LOG_HAZARD_PER_RISK * (risk - 0.5)))
    followed = rng.uniform(0, _LONGEST_FOLLOW_UP, len(risk))
    return Survival((until_event <= followed) * 1.0, "event", times=np.minimum(until_event, followed).round(2))
