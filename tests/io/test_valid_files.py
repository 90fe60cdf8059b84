"""The counterpart of the fuzzing: a valid file, however it is written, must be read, and read exactly."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from gaforge.config import load_config, make_config
from gaforge.io.training import load_training

NAMES = ["dose", "body mass", "Größe", "IL-6 (pg/ml)", "a,b", 'the "x"', "p;q", "体重", "CD4+"]
LEVELS = ["north", "south east", "Côte d'Or", "x, y", 'say "no"', "two\tparts"]
CLASSES = [("control", "case"), ("no", "yes"), ("0", "1"), ("FALSE", "TRUE")]
DIALECTS = [(",", "."), ("\t", "."), (";", ","), (";", "."), ("\t", ","), ("|", ".")]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(20, 60))
    frame = pd.DataFrame({"id": [f"s{row}" for row in range(count)]})
    for name in draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True)):
        values = (rng.normal(size=count) * 10.0 ** draw(st.integers(-7, 5))).astype(np.float32).astype(float)
        values[rng.integers(count, size=draw(st.integers(0, 3)))] = np.nan
        frame[name] = values
    levels = draw(st.lists(st.sampled_from(LEVELS), min_size=2, max_size=3, unique=True))
    frame["region"] = np.resize(np.repeat(levels, 2), count)
    frame["class"] = np.resize(draw(st.sampled_from(CLASSES)), count)
    return frame[["id", *draw(st.permutations(list(frame)[1:]))]]


@st.composite
def written(draw, frame):
    separator, decimal = draw(st.sampled_from(DIALECTS))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    text = frame.to_csv(
        index=False,
        sep=separator,
        decimal=decimal,
        lineterminator=ending,
        na_rep=draw(st.sampled_from(["", "NA", "NaN", "N/A"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    title = draw(st.sampled_from(["", "", f"Export of the cohort{ending}{ending}", f"# made by a script{ending}"]))
    text = title + text.removesuffix(ending) + ending * draw(st.integers(0, 3))
    content = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return gzip.compress(content) if draw(st.booleans()) else content


def assert_read_exactly(frame):
    data, _ = load_training(make_config({"general.task": "partition", "data.X": "table"}), "classes")
    found = pd.DataFrame(data.columns(data.features))
    expected = frame.drop(columns=["id", "class"])
    assert data.samples == frame.id.tolist()
    assert [data.classes[code].upper() for code in data.codes] == frame["class"].str.upper().tolist()
    assert found.region.str.split().tolist() == expected.region.str.split().tolist()
    pd.testing.assert_frame_equal(found.drop(columns="region"), expected.drop(columns="region"), rtol=1e-12, atol=0)


@pytest.mark.parametrize("in_bulk", [False, True])
@given(data=st.data())
def test_text_tables(cli, monkeypatch, in_bulk, data):
    monkeypatch.setattr("gaforge.io.readers.delimited.LARGE_BYTES", 0 if in_bulk else 10**9)
    monkeypatch.setattr("gaforge.io.readers.delimited._BULK_ROWS", 1)
    frame = data.draw(tables())
    Path("table").write_bytes(data.draw(written(frame)))
    assert_read_exactly(frame)


@given(tables(), st.booleans())
def test_workbooks_and_parquet(cli, frame, as_workbook):
    content = io.BytesIO()
    (frame.to_excel if as_workbook else frame.to_parquet)(content, index=False)
    Path("table").write_bytes(content.getvalue())
    assert_read_exactly(frame)


@given(st.data())
def test_label_files_in_any_order(cli, data):
    frame = data.draw(tables())
    frame.drop(columns="class").to_csv("table.csv", index=False)
    labels = frame[["id", "class"]].iloc[data.draw(st.permutations(range(len(frame))))]
    Path("labels").write_bytes(data.draw(written(labels)))
    config = make_config({"general.task": "partition", "data.X": "table.csv", "data.y": "labels"})
    found = load_training(config, "classes")[0]
    assert [found.classes[code] for code in found.codes] == frame["class"].tolist()


@given(st.sampled_from(sorted(ROOT.glob("tests/fixtures/*/*/expected_best.csv"))), st.data())
def test_tables_to_predict(cli, expected, data):
    frame = pd.read_csv(expected.with_name("table.csv"), float_precision="round_trip")
    first, *others = frame
    Path("table").write_bytes(data.draw(written(frame[[first, *data.draw(st.permutations(others))]])))
    found = pd.read_csv(io.StringIO(cli.ok("predict", expected.parent, "table", "--model=best").out))
    assert found.score.tolist() == pytest.approx(pd.read_csv(expected).score.tolist(), rel=1e-6, abs=1e-9)


@given(
    st.integers(2, 9999),
    st.floats(0, 100),
    st.booleans(),
    st.sampled_from([None, True, False]),
    st.sampled_from([None, '"', "'"]),
)
def test_parameter_files(tmp_path, size, percent, cv, flow, quotes):
    plain = {
        "general": {"task": "signature", "cv": cv},
        "ga": {"population_size": size, "mutated_children_pct": percent},
    }
    (tmp_path / "param.yaml").write_text(yaml.safe_dump(plain, default_flow_style=flow, default_style=quotes))
    config = load_config(str(tmp_path / "param.yaml"))
    assert (config.general.cv, config.ga.population_size, config.ga.mutated_children_pct) == (cv, size, percent)
