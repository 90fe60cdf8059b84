"""Whatever a file holds, the outcome is a result or exit status 2. HYPOTHESIS_PROFILE=long tries many more."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from gaforge.config import load_config
from gaforge.config.schema import SECTIONS, fields_of
from gaforge.errors import InputError

FIXTURES = sorted(ROOT.glob("tests/fixtures/*/*/model.json"))
PIECES = st.sampled_from(
    [
        *",;\t|\"' #\n\r\x00.-=",
        "\r\n",
        "",
        "0",
        "1",
        "1,5",
        "1e99",
        "1e-320",
        "1e999",
        "NA",
        "nan",
        "class",
        "id",
        "Total",
        "é",
        "\ufeff",
        "k__a|s__b",
        "#q2:types",
        *(
            "2020-01-31",
            "01/02/2020",
            "5 kg",
            "patient",
            "clade_name",
            "#OTU ID",
            "UNMAPPED",
            "__",
            "|",
            "Average",
            "Aa",
        ),
    ]
)
TABLE = "id,a,b,kind,class\n" + "".join(
    f"s{n},{n * 7 % 5},{n % 4}.5,{'uvw'[n % 3]},{int(n % 4 == 0)}\n" for n in range(12)
)
QUICK = {
    "signature": ["--algo=ga", "--set=ga.population_size=12", "--set=ga.max_epochs=1"],
    "select": ["--set=select.folds=2", "--generations=1"],
    "partition": ["--set=partition.refine=0", "--generations=0", "--pop-size=2"],
    "resc": ["--no-classifier", "--generations=1", "--variants=GA3"],
}
ODD_VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 2, 10**30, 0.5, 1e308, -1e308, "", "x", "auto", [], [[]], [0], {}, {"a": 1}, float("nan")]
)


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(text)))
        text = (
            text[:start]
            + draw(PIECES | st.text(max_size=3))
            + text[start + draw(st.sampled_from([0, 0, 1, 2, 9, 200])) :]
        )
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-16", "cp1252"])), "replace")


def tables(text):
    return (
        damaged(text)
        | st.lists(PIECES, max_size=30).map(lambda pieces: "".join(pieces).encode())
        | st.binary(max_size=40)
    )


@given(st.sampled_from(list(QUICK)), tables(TABLE))
def test_training_tables(cli, task, content):
    Path("table").write_bytes(content)
    assert cli(task, "table", *QUICK[task], "--threads=1", "--format=table", "-o", "out", "--force").status in (0, 2)


def rows(header, names):
    lines = (
        f"{name}\t" + "\t".join(str((row + 3) * (n + 1) ** 2 % 61) for n in range(10)) for row, name in enumerate(names)
    )
    return "\n".join([header, *lines, ""])


SAMPLES = "\t".join(f"s{n}" for n in range(10))
PROFILES = [
    rows(f"clade_name\t{SAMPLES}", ["UNCLASSIFIED", "k__a", "k__a|g__b", "k__a|g__b|s__c", "k__a|g__d|s__e"]),
    rows(f"#OTU ID\t{SAMPLES}", ["d__a;g__b;__", "d__a;g__b;s__c", "d__a;__;__", "age", "Total"]),
    rows(f"# Pathway\t{SAMPLES}", ["UNMAPPED", "P1", "P1|g__a.s__b", "P2"]),
    rows("class\t" + "\t".join("ab" * 5), ["subject", "A|b", "A|c", "A"]),
    rows(f"gene\t{SAMPLES}", [*(f"g{n}" for n in range(22)), "__no_feature"]),
    rows("label\tGroup\tnumOtus\t" + "\t".join(f"Otu{n}" for n in range(9)), [f"0.03\ts{n}" for n in range(10)]),
    "day,patient,dose,class\n"
    + "".join(f"0{n % 9 + 1}/02/2020,p{n // 2},{n * 7 % 5} mg,{n // 2 % 2}\n" for n in range(24)),
]
FLAGS = [
    "--rank=genus",
    "--kind=counts",
    "--kind=relative",
    "--task=select",
    "--labels=labels",
    "--use=day",
    "--ignore=s1",
]


@given(st.sampled_from(PROFILES).flatmap(tables), st.lists(st.sampled_from(FLAGS), max_size=2), st.booleans())
def test_inspected_tables(cli, monkeypatch, content, flags, in_bulk):
    monkeypatch.setattr("gaforge.io.readers.delimited.LARGE_BYTES", 0 if in_bulk else 10**9)
    monkeypatch.setattr("gaforge.io.readers.delimited._BULK_ROWS", 1)
    Path("table").write_bytes(content)
    Path("labels").write_text("".join(f"s{n},{n % 2}\n" for n in range(10)))
    assert cli("inspect", "table", *flags).status in (0, 2)


@given(st.data())
def test_workbooks(cli, data):
    pd.read_csv(io.StringIO(TABLE)).to_excel(whole := io.BytesIO())
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile("table", "w") as copy:
        harmed = data.draw(st.sampled_from(source.namelist()))
        for name in source.namelist():
            copy.writestr(name, data.draw(damaged(source.read(name).decode())) if name == harmed else source.read(name))
    assert cli("inspect", "table").status in (0, 2)


@given(tables("sample,class\n" + "".join(f"s{n},{n % 2}\n" for n in range(12))))
def test_label_files(cli, content):
    Path("table").write_text(TABLE)
    Path("labels").write_bytes(content)
    assert cli("signature", "table", "--labels=labels", *QUICK["signature"], "-o", "out", "--force").status in (0, 2)


@given(tables("name,fit,n_samples\na,0.9,50\nb,0.5,50\n"))
def test_results_tables(cli, content):
    Path("table").write_bytes(content)
    assert cli("fbm", "table", "--ci=clopper_pearson").status in (0, 2)


@given(st.sampled_from(FIXTURES), st.data())
def test_tables_to_predict(cli, model, data):
    Path("table").write_bytes(data.draw(tables(model.with_name("table.csv").read_text())))
    assert cli("evaluate", model, "table", "--absent-features=zero").status in (0, 2)


KEYS = [(section, key) for section in SECTIONS for key in fields_of(section)]


@st.composite
def parameter_files(draw):
    nested = {}
    for (section, key), value in draw(st.dictionaries(st.sampled_from(KEYS), ODD_VALUES, max_size=4)).items():
        nested.setdefault(section, {})[key] = value
    return yaml.safe_dump(nested).encode()


@given(parameter_files() | damaged((ROOT / "configs/signature-ga.yaml").read_text()) | st.binary(max_size=40))
def test_parameter_files(tmp_path, content):
    (tmp_path / "param.yaml").write_bytes(content)
    try:
        config = load_config(str(tmp_path / "param.yaml"))
    except InputError as error:
        assert str(error)
    else:
        assert config.plain()["general"]["task"] == config.general.task


@pytest.mark.parametrize("model", FIXTURES, ids=lambda path: path.parent.name)
@given(data=st.data())
def test_model_files(cli, model, data):
    plain = node = json.loads(model.read_text())
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (node[key] and isinstance(node[key], dict | list) and data.draw(st.integers(0, 7))):
            break
        node = node[key]
    if data.draw(st.booleans()):
        node[key] = data.draw(ODD_VALUES)
    else:
        del node[key]
    Path("model.json").write_text(json.dumps(plain))
    name = data.draw(st.sampled_from(["best", "jury"])) if "jury" in model.read_text() else "best"
    assert cli("evaluate", "model.json", model.with_name("table.csv"), "--model", name).status in (0, 2)
