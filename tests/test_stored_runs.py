"""Run folders that a release wrote must open in every later one. Never regenerate tests/fixtures."""

import io
import json
import shutil

import pandas as pd
import pytest
from conftest import ROOT

RUNS = sorted(ROOT.glob("tests/fixtures/*/*"))


@pytest.mark.parametrize(
    "expected",
    sorted(ROOT.glob("tests/fixtures/*/*/expected_*.csv")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_stored_model_keeps_its_predictions(cli, expected):
    found = cli.ok(
        "predict", expected.parent, expected.with_name("table.csv"), "--model", expected.stem.removeprefix("expected_")
    )
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(found.out)), pd.read_csv(expected), rtol=1e-9)


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: path.name)
def test_a_stored_run_still_gives_a_report(cli, folder):
    cli.ok("report", shutil.copytree(folder, "run"))
    assert "<figure>" in (cli.folder / "run/report.html").read_text()


def test_a_newer_format_is_refused_by_name(cli):
    (cli.folder / "model.json").write_text(json.dumps({"format_version": 99, "anything": "else"}))
    assert "format version 99" in cli.refusal("predict", "model.json", "table.csv")
