import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

# As in the command, and before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings

from gaforge.cli import invoke
from gaforge.simulate.files import simulated_files

settings.register_profile(
    "quick",
    phases=[Phase.explicit, Phase.generate],
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), phases=list(Phase), max_examples=2000, derandomize=False, database=None
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

ROOT = Path(__file__).parent.parent


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.005)


@dataclass
class Finished:
    status: int
    out: str
    err: str
    folder: Path | None = None

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def details(self):
        return (self.folder / "details.txt").read_text()

    def table(self, name="results.csv"):
        return pd.read_csv(self.folder / name)


class Cli:
    def __init__(self, capsys, folder):
        self.capsys, self.folder, self.runs = capsys, folder, 0

    def __call__(self, *arguments, settings=None):
        assignments = [f"--set={key}={value}" for key, value in (settings or {}).items()]
        status = invoke([*map(str, arguments), *assignments])
        return Finished(status, *self.capsys.readouterr())

    def ok(self, *arguments, settings=None):
        finished = self(*arguments, settings=settings)
        assert finished.status == 0, finished.err
        return finished

    def run(self, *arguments, settings=None):
        self.runs += 1
        folder = self.folder / f"run{self.runs}"
        finished = self.ok(*arguments, "-o", folder, settings=settings)
        finished.folder = folder
        return finished

    def refusal(self, *arguments, settings=None):
        finished = self(*arguments, settings=settings)
        assert finished.status == 2, finished.err
        assert finished.out == ""
        return finished.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(capsys, tmp_path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    def write(task, **options):
        folder = tmp_path_factory.mktemp(task)
        for name, text in simulated_files(task, **options).items():
            (folder / name).write_text(text)
        return folder

    return write


@pytest.fixture(scope="session")
def cohort(simulated):
    return simulated("signature", samples=120, features=60, seed=3)


@pytest.fixture
def signature(cohort):
    """A quick GA on the simulated cohort."""
    quick = ["--algo=ga", "--set=ga.population_size=240", "--set=ga.max_epochs=6", "--set=ga.k_max=12"]
    return ["signature", cohort / "X.tsv", "--labels", cohort / "y.tsv", *quick]


@pytest.fixture(scope="session")
def real_data():
    folder = (ROOT / os.environ.get("GAFORGE_DATA", "../shared/data")).resolve()
    if not folder.is_dir():
        pytest.skip("the real data sets are not here; see GAFORGE_DATA")
    return folder


@pytest.fixture
def qin(real_data):
    folder = real_data / "omics" / "qin2014"
    names = {"X": "Xtrain", "y": "Ytrain", "Xtest": "Xtest", "ytest": "Ytest"}
    return {f"data.{key}": str(folder / f"{name}.tsv") for key, name in names.items()}
