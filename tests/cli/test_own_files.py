"""gaforge removes only what it can prove that it wrote, and never an input."""

import importlib
import json
import shutil
from pathlib import Path
from typing import get_args

import pytest
from conftest import ROOT

from gaforge.config.common import TaskName
from gaforge.runs.folder import FIGURES


@pytest.fixture
def select(simulated):
    return ["select", simulated("select", samples=60, features=5) / "data.csv"]


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def mine(folder):
    return sorted(path.name for path in Path(folder).rglob("*") if path.is_file() and path.read_text() == "mine")


def test_a_figure_is_not_overwritten_without_force_and_is_kept_with_it(cli, select):
    write("project/figures/inclusion.svg")
    assert "inclusion.svg exists already" in cli.refusal(*select, "--report", "-o", "project")
    cli.ok(*select, "-o", "project")
    assert "--force" in cli.refusal("report", "project")
    assert mine("project") == ["inclusion.svg"]
    cli.ok("report", "project", "--force")
    cli.ok("report", "project")
    assert mine("project") == ["inclusion.kept-1.svg"]


def test_force_spares_files_that_no_run_wrote(cli, select):
    for name in ("notes.txt", "report.html", "folds.csv", ".unfinished/data.npz"):
        write(f"project/{name}")
    shutil.copy(select[1], "project/data.csv")
    write("project/summary.json", foreign := json.dumps({"files": ["data.csv", "notes.txt"]}))
    for _ in range(2):
        cli.ok("select", "project/data.csv", "-o", "project", "--force")
    assert mine("project") == ["data.npz", "folds.csv", "notes.txt", "report.html"]
    assert Path("project/data.csv").read_text() == select[1].read_text()
    assert [path.read_text() for path in Path("project").glob("*.kept-*")] == [foreign]


def test_force_spares_results_that_were_changed_since(cli, select):
    cli.ok(*select, "--cv", "--report", "-o", "out")
    for name in ("folds.csv", "results.csv", "param.yaml", "figures/inclusion.svg"):
        write(f"out/{name}")
    cli.ok(*select, "-o", "out", "--force")
    assert mine("out") == ["folds.csv", "inclusion.svg", "param.kept-1.yaml", "results.kept-1.csv"]
    assert not {"stability.csv", "report.html", "predicted.svg"} & {path.name for path in Path("out").rglob("*")}


def test_a_runs_own_file_is_an_input_like_any_other(cli, select):
    cli.ok(*select, "-o", "out")
    assert "is an input" in cli.refusal("select", "out/predictions.csv", "-o", "out", "--force")
    before = Path("out/param.yaml").read_text()
    cli.ok("run", "out/param.yaml", "-o", "out", "--force")
    assert not list(Path("out").glob("*.kept-*"))
    cli.ok("run", "out/param.yaml", "-o", "out", "--force", "--seed=1")
    assert Path("out/param.kept-1.yaml").read_text() == before


def test_a_run_of_format_1_is_replaced_cleanly(cli, select):
    shutil.copytree(ROOT / "tests/fixtures/v1/signature_stable", "out")
    cli.ok("report", "out")
    cli.ok(*select, "-o", "out", "--force")
    written = json.loads(Path("out/summary.json").read_text())["files"]
    others = {path.name for path in Path("out").iterdir()} - set(written)
    assert others == {"table.csv", "expected_best.csv", "expected_jury.csv"}


def test_every_figure_is_claimed_before_the_search():
    modules = [importlib.import_module(f"gaforge.{task}.figures") for task in get_args(TaskName)]
    drawn = {draw.__name__ for module in modules for draw in module.FIGURES}
    assert drawn | {"studies", "permutations"} == set(FIGURES)
