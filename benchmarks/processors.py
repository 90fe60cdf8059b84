"""How far a partition depends on the type of processor, against how far it depends on the seed."""

import os
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.harness import GAFORGE, header, row
from benchmarks.mixed import TARGETS, table


def main():
    header(
        "Table",
        "Same class: other processor",
        "other seed",
        "Change in AUC: other processor",
        "other seed",
        "Saved model, same class",
    )
    with tempfile.TemporaryDirectory() as folder:
        # Without AVX and fused multiplication, for numba, NumPy and BLAS alike.
        oldest = {
            "NUMBA_CPU_NAME": "x86-64",
            "NUMBA_CPU_FEATURES": "",
            "OPENBLAS_CORETYPE": "Nehalem",
            "NUMBA_CACHE_DIR": folder,
        }

        def call(*arguments, processor):
            return subprocess.run(
                [GAFORGE, *arguments], cwd=folder, env=os.environ | processor, capture_output=True, check=True
            )

        def predicted(run, processor):
            Path(folder, "found.csv").write_bytes(call("predict", run, "test.csv", processor=processor).stdout)
            return pd.read_csv(Path(folder, "found.csv"))

        for name in TARGETS:
            X, y, folds = table(name)
            X.assign(target=y)[folds > 0].to_csv(Path(folder, "train.csv"), index=False)
            X[folds == 0].to_csv(Path(folder, "test.csv"), index=False)
            runs = {"own": (0, {}), "processor": (0, oldest), "seed": (1, {})}
            for run, (seed, processor) in runs.items():
                call("partition", "train.csv", f"--seed={seed}", "--force", "-o", run, processor=processor)
            own, *others = (predicted(run, {}) for run in runs)
            aucs = [roc_auc_score(y[folds == 0], found.score) for found in (own, *others)]
            agreement = [(own.prediction == found.prediction).mean() for found in (*others, predicted("own", oldest))]
            row(name, *agreement[:2], aucs[1] - aucs[0], aucs[2] - aucs[0], agreement[2])
