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
    then = pd.read_csv(expected)
    now = pd.read_csv(io.StringIO(found.out))
    pd.testing.assert_frame_equal(now.iloc[:, : then.shape[1]], then, rtol=1e-9)  # later releases add columns


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: path.name)
def test_a_stored_run_still_gives_a_report(cli, folder):
    cli.ok("report", shutil.copytree(folder, "run"))
    assert "<figure>" in (cli.folder / "run/report.html").read_text()


def test_a_newer_format_is_refused_by_name(cli):
    (cli.folder / "model.json").write_text(json.dumps({"format_version": 99, "anything": "else"}))
    assert "format version 99" in cli.refusal("predict", "model.json", "table.csv")


def test_a_model_of_format_1_keeps_its_own_totals_and_ranks(cli):
    """It divided by every row, htseq's counters too, and took a padded lineage for a genus of its own."""
    plain = json.loads((ROOT / "tests/fixtures/v1/signature_stable/model.json").read_text())
    table = pd.read_csv(ROOT / "tests/fixtures/v1/signature_stable/table.csv", index_col=0).drop(columns="class")
    expected = pd.read_csv(ROOT / "tests/fixtures/v1/signature_stable/expected_best.csv").score
    plain["table"] |= {"normalize": True, "taxonomic_rank": "genus"}
    names = {name: f"k__B;g__{name};__" for name in table} | {"taxon_1": "__no_feature"}
    text = json.dumps(plain)
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    (cli.folder / "model.json").write_text(text)
    (table.rename(columns=names) * 1e9).round().assign(k__B=5).to_csv("counts.csv")
    found = pd.read_csv(io.StringIO(cli.ok("predict", "model.json", "counts.csv").out)).score
    assert found.tolist() == pytest.approx(expected.tolist(), rel=1e-3, abs=1e-3)
