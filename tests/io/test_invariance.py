"""Neither the reading nor the model depends on how a table lies or is written."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import classes, counts, fractions, inspect, predicted, save, signature

from gaforge.config.common import Data
from gaforge.errors import InputError
from gaforge.io.readers import delimited, read_table

KINDS = {
    "counts": lambda seed: counts(effect=1, seed=seed),
    "relative": lambda seed: fractions(effect=1, seed=seed),
    "intensities": lambda seed: (counts(effect=1, seed=seed) * 3.7).round(2).replace(0, np.nan),
    "values": lambda seed: np.log(fractions(effect=1, seed=seed) + 1e-6).round(4),
}
DIALECTS = [
    {"sep": "\t"},
    {"sep": ";", "decimal": ","},
    {"encoding": "utf-16"},
    {"sep": "|", "na_rep": "NA"},
    {"quoting": 1},
]
OF_THE_FILE = {"format", "orientation", "features_in_rows", "decimal_comma", "id", "reasons"}


def meaning(reading):
    return {name: value for name, value in reading.items() if name not in OF_THE_FILE}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=max(8, settings().max_examples // 20))
@given(seed=st.integers(0, 10_000), turned=st.booleans(), dialect=st.sampled_from(DIALECTS))
def test_a_signature_table_means_the_same_however_it_lies(cli, kind, seed, turned, dialect):
    rng = np.random.default_rng(seed)
    X = KINDS[kind](seed).assign(age=rng.integers(20, 80, 40))
    moved = X.iloc[rng.permutation(40), rng.permutation(25)]
    first = signature(cli, save(X))
    second = signature(cli, save(moved.T if turned else moved, "moved.csv", **dialect), labels=classes()[::-1])
    assert first.summary["reading"]["kind"] == kind
    assert meaning(first.summary["reading"]) == meaning(second.summary["reading"])
    one, two = (json.loads((run.folder / "model.json").read_text()) for run in (first, second))
    assert meaning(one["reading"]) == meaning(two["reading"])
    assert one["models"] == two["models"]
    own = second.table("predictions.csv")
    assert own["sample"].tolist() == list(moved.index)
    pd.testing.assert_frame_equal(predicted(cli, second, "moved.csv"), own.drop(columns=["split", "truth"]))


CELLS = st.sampled_from(
    [
        "1",
        "2.5",
        "-3e2",
        "0",
        "",
        "NA",
        " 4",
        "5 ",
        "x",
        "a b",
        '"q,r"',
        '"1,234.5"',
        "inf",
        "nan",
        "007",
        "1e999",
        "é",
        "1_0",
    ]
)
ODD_LINES = st.sampled_from(
    ["", ",,", "# note", "Source: a registry", "1,2", "1,2,3,4", "1,2,3,", '"two\nlines",1,2', "#q2:types,a,b"]
)


@given(
    st.lists(st.lists(CELLS, min_size=3, max_size=3).map(",".join) | ODD_LINES, max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_polars_reads_what_the_row_by_row_reader_reads(cli, monkeypatch, lines, ending, comma):
    text = ending.join(["A title", "id,a,b", *(f"s{row},{row}.5,2" for row in range(14)), *lines, "z,1,2"])
    Path("table").write_bytes((text.replace(",", ";").replace(".", ",") if comma else text).encode())

    def read(large_from):
        monkeypatch.setattr(delimited, "LARGE_BYTES", large_from)
        monkeypatch.setattr(delimited, "_BULK_ROWS", 1)
        try:
            table = read_table("table", Data())
        except InputError as error:
            return str(error)
        places = [table.place(row, 0) for row in range(len(table))]
        return table.values, table.words, [table.text(column) for column in range(3)], places

    np.testing.assert_equal(read(0), read(10**9))


def test_a_large_table_names_the_line_and_column_of_a_fault(cli):
    frame = pd.DataFrame(np.random.default_rng(0).random((4000, 50))).add_prefix("x").assign(y=[0, 1] * 2000)
    assert inspect(cli, save(frame, index=False))["samples"] == 4000
    frame = frame.astype(object)
    frame.loc[3000, "x7"] = "oops"
    assert "line 3002, column 'x7': 'oops'" in cli.refusal("inspect", save(frame, index=False))


def test_every_real_table_is_read_without_a_question(cli, real_data):
    abundances = {"colorectal", "crc_studies", "hmp2", "qin2014", "t2d"}
    reads = {"crohn_genera", "gevers_ileum", "kostic_tumour", "morgan_cd"}
    for folder in real_data.glob("suite/*"):
        target = ["event", "--time=time"] if "\tevent" in (folder / "meta.tsv").read_text() else ["target"]
        found = inspect(cli, folder / "X.tsv.gz", "--labels", folder / "meta.tsv", "--target", *target)
        expected = (
            {"relative"}
            if folder.name in abundances
            else {"counts"}
            if folder.name in reads
            else {"intensities", "values"}
        )
        assert (found["kind"] in expected, found["set_aside"]) == (True, []), folder.name
    targets = {"attrition": "Attrition", "credit": "Status", "churn": "churn", "caravan": "Purchase", "nmes": "visits"}
    targets |= {"rotterdam": "event", "meats": "fat", "baseball": "salary", "communities_crime": "ViolentCrimesPerPop"}
    for kind in ("mixed", "classification", "imbalanced", "regression"):
        for path in real_data.glob(f"{kind}/*"):
            target = targets.get(path.name.partition(".")[0], "class")
            found = inspect(cli, path, "--task=select", "--target", target, *["--use=time"] * (target == "event"))
            assert (found["id"], found["set_aside"], found["order_by"]) == (None, [], None), path.name
