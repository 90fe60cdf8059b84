"""Short commands, and first runs with an empty compile cache."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import GAFORGE, header, measure, real, row


def main():
    shipped = real("../gpredomics/shipped.yaml")
    header("Command", "Seconds")
    row("`--help`", measure(GAFORGE, "--help", repeats=9).seconds)
    with tempfile.TemporaryDirectory() as folder:

        def first_run(cache, out):
            environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, cache))}
            return measure(GAFORGE, "run", shipped, "-o", Path(folder, out), env=environment).seconds

        row("First run of the shipped file", first_run("alone", "run"))
        with ThreadPoolExecutor(2) as pool:
            row("Two first runs together", max(pool.map(first_run, ["shared"] * 2, ["one", "two"])))
        row("`fbm` on its 5,000 rows", measure(GAFORGE, "fbm", Path(folder, "run"), repeats=5).seconds)
