"""Re-SC: the objective's speed, the variants against the baselines, and whole commands."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import fastest, header, real, row, run
from gaforge.resc import resc
from gaforge.resc.overlap import Overlap
from gaforge.simulate.files import simulated_files
from gaforge.simulate.tabular import imbalanced


def concatenated_overlap(P, N, set_n):
    blocks = [np.hstack([a.repeat(len(b), axis=0), np.tile(b, (len(a), 1))]) for a, b in ((P, P), (N, N[set_n]))]
    rare = np.arange(sum(map(len, blocks))) < len(blocks[0])
    neighbours = NearestNeighbors(n_neighbors=5, algorithm="ball_tree").fit(np.vstack(blocks)).kneighbors()[1]
    foreign = (rare[neighbours] != rare[:, None]).mean(axis=1)
    return (foreign[rare].mean() + foreign[~rare].mean()) / 2


def objective_speed(rows):
    data = imbalanced(rows)
    P, N = data.X[data.y == 1], data.X[data.y == 0]
    overlap, rng, exact = Overlap(P, N), np.random.default_rng(0), []
    set_n = overlap.search_space(rng)[: overlap.size]
    theirs = fastest(lambda: exact.append(concatenated_overlap(P, N, set_n)), 1)
    ours = fastest(lambda: overlap(set_n), 50)
    row(rows, theirs * 1e3, ours * 1e3, theirs / ours, f"{abs(exact[0] - overlap(set_n)):.0e}")


def main():
    header("Rows", "Ball tree, ms", "gaforge, ms", "Ratio", "Difference")
    for rows in (452, 1000):
        objective_speed(rows)

    runs = [resc((data := imbalanced(seed=seed)).X, data.y, seed=seed) for seed in range(10)]
    header("Method, mean of 10 seeds", "Overlap", "N1", "N3", "Minority CM")
    for method in sorted(runs[0]):
        found = [[run[method].overlap, *map(run[method].complexity.get, ("N1", "N3", "CM_minority"))] for run in runs]
        row(method, *(f"{value:.4f}" for value in np.mean(found, axis=0)))

    header("Table, --no-classifier", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for rows, share, options in ((452, 0.125, []), (50_000, 0.02, ["--variants", "GA1"])):
            path = Path(folder, "data.csv")
            path.write_text(simulated_files("resc", samples=rows, rare_share=share)["data.csv"])
            timing = run("resc", path, "--no-classifier", *options)
            row(f"simulated, {rows:,} rows {' '.join(options[1:])}", timing.seconds, timing.megabytes)
    for name in ("polish_bankruptcy_5year", "lending_club", "page-blocks0"):
        timing = run("resc", real(f"imbalanced/{name}.csv"), "--no-classifier")
        row(name, timing.seconds, timing.megabytes)
