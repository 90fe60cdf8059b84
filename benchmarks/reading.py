"""`inspect` against pandas.read_csv, as whole commands and inside one process."""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import GAFORGE, fastest, header, measure, row
from gaforge.cli import invoke

SHAPES = [(100_000, 50, 1.0), (10_000, 1000, 0.2), (200, 20_000, 0.2), (40, 100_000, 0.2)]


def write(path, rows, columns, filled):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((rows, columns)) * (rng.random((rows, columns)) < filled)).add_prefix("f")
    frame = frame.join(pd.Series(rng.integers(0, 2, rows), name="class")).rename(lambda number: f"s{number}")
    frame.to_csv(path, sep="\t", index_label="sample")


def inspect(path):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        assert invoke(["inspect", str(path)]) == 0


def main():
    header("Rows × columns", "inspect, s", "pandas, s", "Ratio", "In one process: inspect, s", "pandas, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.tsv")
        for rows, columns, filled in SHAPES:
            write(path, rows, columns, filled)
            script = f"import pandas; pandas.read_csv({str(path)!r}, sep='\\t')"
            ours = measure(GAFORGE, "inspect", path, repeats=9).seconds
            theirs = measure(sys.executable, "-c", script, repeats=9).seconds
            inside = fastest(lambda: inspect(path)), fastest(lambda: pd.read_csv(path, sep="\t"))
            row(f"{rows:,} × {columns:,}", ours, theirs, ours / theirs, *inside, inside[0] / inside[1])
