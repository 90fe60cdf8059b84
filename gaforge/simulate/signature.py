"""A sparse compositional cohort with a planted signature."""

import numpy as np

from gaforge.data.dataset import Dataset


def cohort(
    samples: int = 200,
    features: int = 300,
    planted: int = 8,
    effect: float = 1.0,
    seed: int = 0,
    continuous: bool = False,
) -> tuple[Dataset, dict[str, int]]:
    """Relative abundances, and the planted features with their signs.

    Log abundances are normal, with a few shared factors that correlate them. A planted feature's mean differs between
    the classes by `effect` standard deviations. What falls under a feature's detection limit is zero.
    A continuous target has the mean and spread of the classes.
    """
    rng = np.random.default_rng(seed)
    y = rng.normal(0.5, 0.5, samples) if continuous else rng.permutation(samples) % 2
    chosen = np.sort(rng.choice(features, min(planted, features), replace=False))
    signs = np.resize([1, -1], len(chosen))
    latent = rng.standard_normal((samples, 5)) @ (rng.standard_normal((5, features)) * 0.2)
    latent += 0.9 * rng.standard_normal((samples, features))
    latent[:, chosen] += effect * np.outer(y - 0.5, signs)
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
    data = Dataset(
        X, names, ids, y.astype(float), None if continuous else ["control", "case"], "target" if continuous else "class"
    )
    return data, {names[column]: int(sign) for column, sign in zip(chosen, signs, strict=True)}
