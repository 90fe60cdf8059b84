"""A default signature on sparse tables of biobank size, from BIOM and from AnnData."""

import re
import tempfile
from pathlib import Path

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.harness import GAFORGE, header, measure, row, run

PLANTED = 10
# Samples, features, and the share of cells that are not zero.
SHAPES = [(10_000, 100_000, 0.001), (1000, 100_000, 0.01), (10_000, 100_000, 0.01)]


def cohort(samples, features, filled):
    """As in real studies, a few features are common and most are rare. The first ones are higher in the cases."""
    rng = np.random.default_rng(0)
    y = np.arange(samples) % 2
    weights = np.minimum(rng.lognormal(0, 2, features), 600)
    prevalence = np.minimum(weights * filled / weights.mean(), 0.95)
    prevalence[:PLANTED] = 0.5
    rows = [np.sort(rng.choice(samples, count, replace=False)) for count in rng.binomial(samples, prevalence)]
    starts = np.cumsum([0, *map(len, rows)])
    indices = np.concatenate(rows)
    logs = rng.normal(3, 1, len(indices))
    logs[: starts[PLANTED]] += 1.5 * y[indices[: starts[PLANTED]]]
    return sparse.csc_matrix((np.ceil(np.exp(logs)), indices, starts), (samples, features)), y


def write(folder, X, y):
    samples, features = [f"s{row}" for row in range(X.shape[0])], [f"ASV{column}" for column in range(X.shape[1])]
    labels = pd.DataFrame({"class": y}, samples)
    labels.to_csv(folder / "y.tsv", sep="\t", index_label="sample")
    anndata.AnnData(X.tocsr(), labels, pd.DataFrame(index=features)).write_h5ad(folder / "X.h5ad")
    with h5py.File(folder / "X.biom", "w") as file:
        biom.Table(X.T, features, samples).to_hdf5(file, "benchmarks")


def main():
    header("Samples × features", "Non-zero cells", "File", "Seconds", "MB", "Planted in the model", "predict, s", "MB")
    for samples, features, filled in SHAPES:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            X, y = cohort(samples, features, filled)
            write(folder, X, y)
            for file in ("X.biom", "X.h5ad"):
                fit = run("signature", folder / file, "--labels", folder / "y.tsv", out=folder / "run")
                used = {int(number) for number in re.findall(r"ASV(\d+)", fit.summary["best"]["formula"])}
                found = f"{sum(number < PLANTED for number in used)} of {len(used)}"
                later = measure(GAFORGE, "predict", folder / "run", folder / file)
                shape = f"{samples:,} × {features:,}"
                row(shape, f"{X.nnz:,}", file[2:], fit.seconds, fit.megabytes, found, later.seconds, later.megabytes)
