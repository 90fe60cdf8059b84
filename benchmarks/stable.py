"""How long a score card takes, as a whole command."""

import tempfile
from pathlib import Path

from benchmarks.cohorts import files
from benchmarks.harness import header, real, row, run
from gaforge.simulate.files import simulated_files

OUTCOMES = {
    "two classes": ({}, []),
    "three classes": ({"classes": 3}, []),
    "six classes": ({"classes": 6}, []),
    "a number": ({"continuous": True}, []),
    "survival": ({"survival": True}, ["--target=event", "--time=time"]),
}


def main():
    header("Whole command", "Seconds", "Peak MB")

    def time(title, *arguments, repeats=3):
        timing = run("signature", *arguments, repeats=repeats)
        row(title, timing.seconds, timing.megabytes)

    X, y = files("qin2014")
    time("qin2014, one fit", X, "--labels", y)
    time("qin2014, 10 × 5 folds", X, "--labels", y, "--repeats=10", repeats=1)
    for title, (options, flags) in OUTCOMES.items():
        with tempfile.TemporaryDirectory() as folder:
            for name, text in simulated_files("signature", samples=300, features=2000, **options).items():
                Path(folder, name).write_text(text)
            time(f"300 × 2,000, {title}", f"{folder}/X.tsv", "--labels", f"{folder}/y.tsv", *flags)
    crc = real("suite/crc_studies")
    time("crc_studies, leaving each of 7 out", crc / "X.tsv.gz", "--labels", crc / "meta.tsv", "--study=study")
