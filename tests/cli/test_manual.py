"""The manual's commands, the example files and a real installation."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

from gaforge.cli import gaforge
from gaforge.config import load_config
from gaforge.config.reference import reference_text, schema_text

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
IN_ONE_FOLDER = ("tutorial", "recipes")
"""Pages whose examples build on one another."""
EXAMPLES = {page.stem: BLOCK.findall(page.read_text()) for page in PAGES if page.stem in IN_ONE_FOLDER} | {
    f"{page.stem}-{number}": [block]
    for page in PAGES
    if page.stem not in IN_ONE_FOLDER
    for number, block in enumerate(BLOCK.findall(page.read_text()))
}


def outline(text):
    """Its lines without numbers or spacing, which another processor may change."""
    return [" ".join(re.sub(r"[-+]?\d+(\.\d+)?", "0", line).split()) for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_manuals_commands_run_and_print_what_it_shows(name, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code, shown in EXAMPLES[name]:
        command = ["bash", "-eo", "pipefail", "-c", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert done.stdout
        printed = outline(done.stdout + done.stderr)
        # Which features fill the last rows of a table is no more certain than the last digits.
        assert [line for line in outline(shown)[:6] if line not in printed] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (
                page.parent / target
            ).read_text().lower().replace("-", " ")


def test_no_page_has_a_placeholder():
    assert not [page.name for page in PAGES if re.search(r"^[A-Z_]{6,}$", page.read_text(), re.MULTILINE)]


def test_the_generated_pages_are_current():
    assert (ROOT / "docs/parameters.md").read_text() == reference_text(), "run `make docs`"
    assert json.loads((ROOT / "docs/param.schema.json").read_text()) == json.loads(schema_text()), "run `make docs`"


@pytest.mark.parametrize(
    "path", [ROOT / "param.yaml", *sorted(ROOT.glob("configs/*.yaml"))], ids=lambda path: path.name
)
def test_example_files_run(cli, path):
    summary = cli.run("run", path, "--threads=1", settings={"cv.outer_folds": 2}).summary
    assert next(iter((summary["cv"] or summary["best"]["test"]).values())) > 0.75


@pytest.mark.parametrize("task", ["signature", "select", "partition", "resc"])
def test_init_writes_the_same_configuration_short_and_in_full(cli, task):
    cli.ok("init", task, "-o", "short.yaml")
    cli.ok("init", task, "--all", "-o", "full.yaml")
    assert load_config("short.yaml").model_dump() == load_config("full.yaml").model_dump()
    assert len(Path("short.yaml").read_text().splitlines()) < 45


@pytest.mark.parametrize("command", gaforge.commands)
def test_help_has_an_example(cli, command):
    assert f"Example: gaforge {command if command != 'fbm' else 'run'}" in cli.ok(command, "--help").out


def test_help_loads_no_heavy_library():
    script = "import sys; from gaforge.cli import invoke; invoke(['--help']); print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_a_wheel_works_outside_the_checkout_with_no_cache_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site := tmp_path / "site", "zip")
    # Files where the cache folders would go bar them even for root.
    for package in site.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    environment = {"PYTHONPATH": str(site), "HOME": os.devnull}
    for line in ("simulate select", "init select", "run -o out", "report out", "predict out data.csv"):
        done = subprocess.run(
            [sys.executable, "-m", "gaforge", *line.split()],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert ("Compiling" in done.stderr) == line.startswith("run")
    assert done.stdout.count("\n") == 301
