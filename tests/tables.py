"""Small tables with a known meaning, and what the commands say about them."""

import io
import json

import numpy as np
import pandas as pd

QUICK = {"stable.resamples": 3, "stable.searches": 10, "stable.k_max": 4}
LINEAGE = "d__Bacteria;p__Firmicutes;c__Clostridia;o__Lachnospirales;f__Lachnospiraceae"


def classes(samples=40):
    return pd.Series(np.arange(samples) % 2, [f"S{row}" for row in range(samples)], name="class").rename_axis("sample")


def fractions(samples=40, features=24, effect=0.0, seed=0, prefix="t"):
    """Samples in rows. The first three features are higher in class 1 by `effect`."""
    rng, y = np.random.default_rng(seed), classes(samples)
    logs = rng.normal(size=features) + 1.3 * rng.normal(size=(samples, features))
    logs[:, :3] += effect * y.to_numpy()[:, None]
    X = pd.DataFrame(np.exp(logs), y.index).add_prefix(prefix)
    return X.div(X.sum(axis=1), axis=0).round(6)


def counts(samples=40, features=24, effect=0.0, seed=0, prefix="t"):
    depths = np.random.default_rng(seed).integers(500, 3000, samples)
    return fractions(samples, features, effect, seed, prefix).mul(depths, axis=0).round().astype(int)


def save(frame, name="X.csv", **options):
    frame.to_csv(name, sep=options.pop("sep", "\t" if name.endswith(".tsv") else ","), **options)
    return name


def inspect(cli, *arguments, settings=None):
    return json.loads(cli.ok("inspect", *arguments, "--format=json", settings=settings).out)


def aside(reading):
    return {entry["name"]: entry["role"] for entry in reading["set_aside"]}


def predicted(cli, run, table, *options):
    return pd.read_csv(io.StringIO(cli.ok("predict", run.folder, table, *options).out), dtype={"sample": str})


def signature(cli, table, *options, labels=None):
    y = classes() if labels is None else labels
    sized = any(str(option).startswith("--size") for option in options)
    settings = {key: value for key, value in QUICK.items() if not (sized and key == "stable.k_max")}
    return cli.run("signature", table, "--labels", save(y, "y.csv"), *options, "--threads=1", settings=settings)
