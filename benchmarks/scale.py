"""Every task with default settings on generated tables, small and large: command, estimator, predict and report."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import GAFORGE, header, measure, row, run
from gaforge.simulate.files import simulated_files

# Task, samples, features, and further options.
CASES = [
    ("signature", 200, 20_000, []),
    ("signature", 2000, 20_000, []),
    ("signature", 2000, 20_000, ["--algo=ga"]),
    ("signature", 200, 100_000, []),
    ("signature", 200, 100_000, ["--algo=ga"]),
    ("select", 10_000, 200, []),
    ("select", 100_000, 200, []),
    ("partition", 10_000, 20, []),
    ("partition", 100_000, 20, []),
    ("resc", 2000, 20, []),
    ("resc", 20_000, 20, []),
]
ESTIMATOR = """
import sys, time
import gaforge
from gaforge.simulate import signature, tabular
task, samples, features, algo = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
make, estimator = {
    "signature": (lambda **size: signature.cohort(**size)[0], gaforge.SignatureClassifier(algo)),
    "select": (lambda **size: tabular.regression(**size)[0], gaforge.GeneticSelector()),
    "partition": (tabular.rings, gaforge.PartitionClassifier()),
    "resc": (tabular.imbalanced, gaforge.ReSCClassifier()),
}[task]
data = make(samples=samples, features=features, seed=7)
start = time.perf_counter()
estimator.set_params(n_jobs=-1, random_state=0).fit(data.X, data.y)
open(sys.argv[5], "w").write(str(time.perf_counter() - start))
"""


def write_table(task, folder, **size):
    """The arguments that name it."""
    for name, text in simulated_files(task, seed=7, **size).items():
        Path(folder, name).write_text(text)
    return (
        [Path(folder, "X.tsv"), "--labels", Path(folder, "y.tsv")]
        if task == "signature"
        else [Path(folder, "data.csv")]
    )


def main():
    header(
        "Task",
        "Samples × features",
        "Command, s",
        "Peak MB",
        "4 × matrix + 500 MB",
        "Estimator's fit, s",
        "predict, s",
        "report, s",
    )
    with tempfile.TemporaryDirectory() as folder:
        out, written = Path(folder, "run"), None
        for task, samples, features, options in CASES:
            if written != (task, samples, features):
                table, written = (
                    write_table(task, folder, samples=samples, features=features),
                    (task, samples, features),
                )
            timing = run(task, *table, *options, out=out)
            predicted, reported = measure(GAFORGE, "predict", out, table[0]), measure(GAFORGE, "report", out)
            measure(
                sys.executable,
                "-c",
                ESTIMATOR,
                task,
                samples,
                features,
                "ga" if options else "stable",
                Path(folder, "seconds"),
            )
            row(
                task + ", ga" * bool(options),
                f"{samples:,} × {features:,}",
                timing.seconds,
                timing.megabytes,
                4 * 8 * samples * features / 2**20 + 500,
                float(Path(folder, "seconds").read_text()),
                predicted.seconds,
                reported.seconds,
            )
