"""A file as people really save it reads like the clean one, or the message names the cause."""

import gzip
import io
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest

from gaforge.config import make_config
from gaforge.errors import InputError
from gaforge.io.training import load_training

FRAME = pd.DataFrame(
    {
        "id": ["007", "7", "NA", "1_0", "1e3", "x"],
        "size": [1234.5, -0.25, 3.0, 1e-07, 12.125, 8.0],
        "town": ["Köln", "Oak Hill", "Köln", "d'Arc, Inc; Ltd", "Oak Hill", "Köln"],
        "class": ["yes", "no", "no", "yes", "no", "no"],
    }
)
CLEAN = FRAME.to_csv(index=False)


def workbook(frame, **options):
    frame.to_excel(content := io.BytesIO(), index=False, **options)
    return content.getvalue()


SAVED = {
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "Excel's separator hint": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "aligned with spaces": FRAME.to_csv(index=False, sep=" ").replace("id ", "  id    ").replace("\n7 ", "\n   7     "),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "gzip": gzip.compress(CLEAN.encode()),
    "workbook": workbook(FRAME),
    "workbook with a margin": workbook(FRAME, startrow=3, startcol=2),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "title": "Towns of 2024, by size\n\n" + CLEAN,
    "padded title": "Towns,,,\n,,,\n" + CLEAN,
    "comments": "# exported today\n" + CLEAN + "# end\n",
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "stray spaces": CLEAN.replace(",n", " , n").replace("size", " size "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "capitals": CLEAN.replace("id,size,town,class", "ID,size,town,CLASS").replace("1234.5,Köln,yes", "1234.5,Köln,yes"),
    "R": CLEAN.removeprefix("id,"),
    "pandas": CLEAN.removeprefix("id"),
    "totals": CLEAN + "Total,1257.4,,\n",
    "footer": CLEAN + "\nSource: land registry\n",
}


def load(tmp_path, content, task="partition", labels=None, **settings):
    (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "labels").write_text(labels or "")
    files = {"data.X": str(tmp_path / "table"), "data.y": labels and str(tmp_path / "labels"), "general.task": task}
    config = make_config(files | {f"data.{key}": value for key, value in settings.items()})
    return load_training(config, "classes")[0]


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    data = load(tmp_path, SAVED[form])
    assert (data.samples, data.features, data.classes) == (FRAME.id.tolist(), ["size", "town"], ["no", "yes"])
    assert data.X[:, 0].tolist() == FRAME["size"].tolist()
    assert [data.levels["town"][int(code)] for code in data.X[:, 1]] == FRAME.town.tolist()
    assert data.y.tolist() == [1, 0, 0, 1, 0, 0]


OMICS = "taxon\t007\tNA\tc\na\t0.5\t0\t1\nb\t0.5\t1\t0\n"
LABELS = {
    "no header": "007,case\nNA,control\nc,Case\n",
    "title": "My labels\nsample,group\nc,case\n007,case\nNA,control\nabsent,case\n",
    "ids last": "group;sample\ncontrol;NA\ncase;007\ncase;c\n",
    "across": "sample,007,NA,c\ngroup,case,control,case\n",
    "R": '"x"\n"007" "case"\n"NA" "control"\n"c" "case"\n',
    "metadata": "#SampleID\tage\tlabel\n#q2:types\tnumeric\tcategorical\n007\t3\tcase\nNA\t4\tcontrol\nc\t5\tcase\n",
}


@pytest.mark.parametrize("form", LABELS)
def test_label_files(tmp_path, form):
    data = load(tmp_path, OMICS, "signature", LABELS[form])
    assert (data.samples, data.y.tolist(), data.classes[0]) == (["007", "NA", "c"], [1, 0, 1], "control")


@pytest.mark.parametrize(
    "table",
    [
        "007\tNA\tc\na\t0.5\t0\t1\nb\t0.5\t1\t0\n",
        "007\tNA\tc\ttaxon\n0.5\t0\t1\ta\n0.5\t1\t0\tb\n",
        "# Constructed from biom file\n#OTU ID\t007\tNA\tc\ttaxonomy\na\t0.5\t0\t1\tk__A; p__B\nb\t0.5\t1\t0\tk__A\n",
        "taxon,007,NA,c,Total\na,0.5,0,1,1.5\nb,0.5,1,0,1.5\nTotal,1,1,1,3\n",
        ",a,b\n007,0.5,0.5\nNA,0,1\nc,1,0\n",
    ],
)
def test_abundance_tables(tmp_path, table):
    data = load(tmp_path, table, "signature", LABELS["no header"])
    names = ["p__B (a)", "k__A (b)"] if "taxonomy" in table else ["a", "b"]
    assert (data.features, data.X.tolist()) == (names, [[0.5, 0.5], [0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\tclass\n1,234\tx\n2,500\ty\n", "data.decimal"),
        ("a;class\n1,5;x\n2,5;y\n1.5;y\n", "line 4"),
        ("a,b,class\n1,2,x\n3,y\n4,5,y\n", "line 3 has 2 cells"),
        ("a,a,class\n1,2,x\n3,4,y\n", "duplicate"),
        ("a,b\n1,2\n3,4\n", "--target"),
        ("y,class\n1,2\n3,4\n", "--target"),
        ("a,class\n1,x\n2,y\ninf,y\n", "'inf'"),
        (b"PK\x03\x04 no workbook", "workbook"),
        (b"\x1f\x8b no gzip", "cannot be read"),
    ],
)
def test_ambiguous_or_broken_files_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, content)


def test_one_rank_of_a_mixed_table_is_used(tmp_path):
    rows = [
        "k__B\t2\t9\t9\t9",
        "k__B|g__G\t2|5\t9\t9\t9",
        "k__B|g__G|s__a\t2|5|6\t4\t0\t9",
        "k__B|g__G|s__b\t2|5|7\t5\t9\t0",
    ]
    table = "\n".join(["#mpa_v30", "clade_name\tNCBI_tax_id\t007\tNA\tc", *rows, "k__B|g__G|s__b|t__x\t\t5\t9\t0"])
    assert load(tmp_path, table, "signature", LABELS["no header"], normalize=False).X.tolist() == [
        [4, 5],
        [0, 9],
        [9, 0],
    ]
    for content in (table, "\n".join(["clade\ttaxid\t007\tNA\tc", *rows[2:]])):
        genera = load(tmp_path, content, "signature", LABELS["no header"], taxonomic_rank="genus", normalize=False)
        assert (genera.features, genera.X.tolist()) == (["k__B|g__G"], [[9], [9], [9]])


def test_qiime_and_metaphlan_files_run_unedited(cli, real_data):
    table, metadata, merged = (
        real_data / "formats" / name
        for name in ("qiime2_feature-table.tsv", "qiime2_sample-metadata.tsv", "metaphlan_merged.txt")
    )
    run = cli.run("signature", table, "--labels", metadata, "--target", "subject")
    assert (run.summary["n_train"], run.summary["n_features"], run.summary["classes"]) == (
        34,
        770,
        ["subject-1", "subject-2"],
    )
    predicted = pd.read_csv(io.StringIO(cli.ok("predict", run.folder, table).out))
    assert predicted.score.tolist() == run.table("predictions.csv").score.tolist()
    frame = pd.read_csv(merged, sep="\t", skiprows=1)
    pd.Series([0, 1, 1, 1, 0, 0], frame.columns[2:]).to_csv("labels.csv")
    run = cli.run("signature", merged, "--labels", "labels.csv")
    assert (run.summary["n_train"], run.summary["n_features"]) == (6, frame.clade_name.str.contains(r"\|s__").sum())
    assert run.summary["best"]["features"][0].startswith("k__")
    assert "k__" not in run.err
    assert cli.ok("predict", run.folder, merged).out.count("\n") == 7


def test_standard_input(cli, simulated):
    table = simulated("select") / "data.csv"
    done = subprocess.run(
        [sys.executable, "-m", "gaforge", "select", "-"], input=table.read_bytes(), capture_output=True
    )
    assert done.stdout.decode() == cli.run("select", table).out


def test_row_numbers_are_no_predictor_and_codes_can_be_categories(tmp_path):
    frame = pd.DataFrame(
        {"n": np.arange(1, 13), "zip": [10, 20, 30] * 4, "visit_id": np.arange(12) * 7, "y": [0, 1] * 6}
    )
    data = load(tmp_path, frame.to_csv(index=False), categorical="ZIP")
    assert (data.features, data.levels) == (["zip"], {"zip": ["10", "20", "30"]})
