"""Timing whole commands, and printing tables."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = (ROOT / os.environ.get("GAFORGE_DATA", "../shared/data")).resolve()
GAFORGE = Path(sys.executable).with_name("gaforge")
# A child inherits its parent's peak memory, so commands are started from a small process of their own.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class Unavailable(Exception):
    pass


@dataclass
class Timing:
    seconds: float
    megabytes: float
    summary: dict | None = None


def real(path):
    if not (DATA / path).exists():
        raise Unavailable(f"{path} is not under GAFORGE_DATA.")
    return DATA / path


def measure(*command, repeats=1, env=None):
    """Median wall time and largest peak memory."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
            capture_output=True,
            text=True,
            cwd=ROOT,
            env=env,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        runs.append([float(part) for part in done.stdout.split()])
    return Timing(statistics.median(run[0] for run in runs), max(run[1] for run in runs))


def run(*arguments, settings=None, repeats=1, out=None):
    with tempfile.TemporaryDirectory() as folder:
        out = out or folder
        assignments = [f"--set={key}={value}" for key, value in (settings or {}).items()]
        timing = measure(GAFORGE, *arguments, *assignments, "-o", out, "--force", repeats=repeats)
        timing.summary = json.loads(Path(out, "summary.json").read_text())
    return timing


def run_shipped(settings=None, repeats=3):
    qin = real("omics/qin2014")
    files = {"X": "Xtrain", "y": "Ytrain", "Xtest": "Xtest", "ytest": "Ytest"}
    paths = {f"data.{key}": qin / f"{name}.tsv" for key, name in files.items()}
    return run("run", real("../gpredomics/shipped.yaml"), settings=paths | (settings or {}), repeats=repeats)


def yardstick():
    """Seconds of the fixed job in whose units Gpredomics was timed."""
    return float(subprocess.check_output([sys.executable, real("../yardstick.py")]))


def fastest(work, repeats=5):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def header(*titles):
    print("\n| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|", flush=True)


def row(*cells):
    def text(cell):
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.1f}" if abs(cell) >= 10 else f"{cell:.3f}"

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)
