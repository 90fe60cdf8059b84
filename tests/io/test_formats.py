"""The pipelines' own files, written by their own libraries, give what the plain table gives."""

import gzip
import re
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from tables import LINEAGE, QUICK, classes, counts, inspect, predicted, save, signature

from gaforge import SignatureClassifier, matrices
from gaforge.config import make_config
from gaforge.io.metadata import Metadata
from gaforge.io.training import load_for_inspection

X = counts(effect=1.5, prefix="OTU").map(lambda reads: reads * (reads > 12))
UUID = "5c1f0b1e-7a52-4c0e-9d55-0a1b2c3d4e5f"


def as_biom(frame, lineages=None):
    described = lineages and [{"taxonomy": lineage.split(";")} for lineage in lineages]
    return biom.Table(frame.to_numpy().T, list(frame.columns), list(frame.index), described)


def hdf5_biom(frame, lineages=None, name="t.biom"):
    with h5py.File(name, "w") as file:
        as_biom(frame, lineages).to_hdf5(file, "tests")
    return name


def json_biom(frame):
    Path("json.biom").write_text(as_biom(frame).to_json("tests"))
    return "json.biom"


def artifact(name, kind, payload, member):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{UUID}/metadata.yaml", f"uuid: {UUID}\ntype: {kind}\n")
        archive.write(payload, f"{UUID}/data/{member}")
    return name


def qza(frame):
    return artifact("t.qza", "FeatureTable[Frequency]", hdf5_biom(frame), "feature-table.biom")


def h5ad(frame, matrix=sparse.csr_matrix, obs=None):
    obs = pd.DataFrame(index=frame.index) if obs is None else obs
    anndata.AnnData(matrix(frame.to_numpy(float)), obs, pd.DataFrame(index=frame.columns)).write_h5ad("t.h5ad")
    return "t.h5ad"


def parquet(frame):
    frame.to_parquet("t.parquet")
    return "t.parquet"


def bracken(frame):
    columns = {"name": frame.columns, "taxonomy_id": range(100, 100 + frame.shape[1]), "taxonomy_lvl": "S"}
    for sample, reads in frame.iterrows():
        columns |= {f"{sample}_num": reads.to_numpy(), f"{sample}_frac": (reads / reads.sum()).round(5).to_numpy()}
    return save(pd.DataFrame(columns), "bracken.tsv", index=False)


def psmelt(frame):
    long = frame.rename_axis(index="Sample", columns="OTU").stack().rename("Abundance").reset_index()
    return save(long[["OTU", "Sample", "Abundance"]].sort_values("Abundance", ascending=False), "psmelt.csv")


def featurecounts(frame):
    about = pd.DataFrame({"Chr": "1;1", "Start": 100, "End": 900, "Strand": "+", "Length": 801}, frame.columns)
    text = about.join(frame.T).to_csv(sep="\t", index_label="Geneid")
    Path("counts.txt").write_text(f'# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "a.gtf"\n{text}')
    return "counts.txt"


def geo(frame):
    states = [f'"state: {label}"' for label in classes(len(frame))]
    lines = ['!Series_title\t"A study"'] * 70 + ["", "\t".join(["!Sample_characteristics_ch1", *states])]
    table = frame.T.to_csv(sep="\t", index_label="ID_REF")
    text = "\n".join(lines) + f"\n!series_matrix_table_begin\n{table}!series_matrix_table_end\n"
    Path("series_matrix.txt.gz").write_bytes(gzip.compress(text.encode()))
    return "series_matrix.txt.gz"


def dense_h5ad(frame):
    return h5ad(frame, np.asarray)


def csc_h5ad(frame):
    return h5ad(frame, sparse.csc_matrix)


WRITERS = [hdf5_biom, json_biom, qza, h5ad, dense_h5ad, csc_h5ad, parquet, bracken, psmelt, featurecounts, geo]


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr("gaforge.io.raw.DENSE_CELLS", 0)


def loaded(path, **settings):
    keys = {"general.task": "signature", "data.X": str(path)} | {f"data.{key}": cell for key, cell in settings.items()}
    return load_for_inspection(make_config(keys), False)[0]


@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gives_the_plain_tables_model_and_predictions(cli, write):
    plain, native = signature(cli, save(X)), signature(cli, write(X))
    assert native.summary["best"]["formula"] == plain.summary["best"]["formula"]
    expected = predicted(cli, plain, "X.csv").set_index("sample")
    pd.testing.assert_frame_equal(predicted(cli, plain, write(X)).set_index("sample").loc[expected.index], expected)


@pytest.mark.parametrize("write", [hdf5_biom, json_biom, h5ad, psmelt])
def test_a_table_that_stays_sparse_gives_the_same_run(cli, always_sparse, write):
    assert matrices.is_sparse(loaded(write(X)).X)
    options = ("--cv", "--baselines", "--set=cv.outer_folds=2", "--set=data.holdout_ratio=0.2")
    plain, native = signature(cli, save(X), *options), signature(cli, write(X), *options)
    assert native.summary["best"]["formula"] == plain.summary["best"]["formula"]
    assert native.summary["cv"] == pytest.approx(plain.summary["cv"])
    expected = predicted(cli, plain, "X.csv").set_index("sample")
    pd.testing.assert_frame_equal(predicted(cli, native, write(X)).set_index("sample").loc[expected.index], expected)


def test_a_sparse_test_table_that_repeats_training_samples_is_refused(cli, always_sparse):
    test = hdf5_biom(X.iloc[25:], name="test.biom")
    labels = save(classes(), "y.csv")
    message = cli.refusal(
        "signature", hdf5_biom(X.iloc[:30]), "--labels", labels, "--test", test, settings={"data.ytest": labels}
    )
    assert "5 samples" in message


@pytest.mark.parametrize("kept_sparse", [False, True])
def test_the_estimator_takes_a_sparse_matrix(request, kept_sparse):
    if kept_sparse:
        request.getfixturevalue("always_sparse")
    cells, y = X.to_numpy(), classes().to_numpy()
    dense, thin = (
        SignatureClassifier(random_state=0, settings=QUICK).fit(A, y) for A in (cells, sparse.csr_array(cells))
    )
    assert thin.decision_function(sparse.coo_array(cells)) == pytest.approx(dense.decision_function(cells))


def test_sparse_operations_are_their_dense_twins():
    cells = X.to_numpy(float)
    thin, parts, divisors = sparse.csc_array(cells), [[0, 3], [], [5]], np.arange(1.0, len(X) + 1)
    sums = np.column_stack([cells[:, 0] + cells[:, 3], np.zeros(len(X)), cells[:, 5]])
    for given_cells in (cells, thin):
        assert (matrices.dense(matrices.summed_columns(given_cells, parts)) == sums).all()
        assert (matrices.dense(matrices.divided_by_rows(given_cells, divisors)) == cells / divisors[:, None]).all()


def test_a_large_pool_is_cut_to_its_strongest_features(cli, monkeypatch):
    monkeypatch.setattr("gaforge.matrices._WORKING_CELLS", 0)
    monkeypatch.setattr("gaforge.matrices._FEWEST_COLUMNS", 3)
    run = signature(cli, save(counts(200, effect=2)), labels=classes(200))
    assert len(run.table("features.csv")) == 3
    assert "takes the 3 strongest" in run.err


def test_a_files_own_sample_facts_are_labels_and_never_features(cli):
    obs = pd.DataFrame({"state": classes().map({0: "control", 1: "case"}).astype("category"), "n_genes": X.sum(axis=1)})
    reading = inspect(cli, h5ad(X, obs=obs), "--target", "state")
    assert (reading["features"], reading["classes"]) == (24, ["control", "case"])
    assert reading["annotations"] == ["n_genes"]
    assert inspect(cli, geo(X), "--target", "state")["class_sizes"] == {"0": 20, "1": 20}


def test_a_bar_plots_metadata_is_no_feature(cli):
    taxa = X.rename(columns=lambda name: f"{LINEAGE};g__{name}")
    table = save(taxa.assign(days=np.arange(40) % 7, state=classes()), index_label="index")
    assert inspect(cli, table, "--target", "state")["features"] == 24


def asvs():
    hashes = [f"{place + 10:x}e2cad".ljust(32, "b") for place in range(X.shape[1])]
    lineages = [f"{LINEAGE};g__{('Blautia', 'Dorea', 'Roseburia')[place % 3]}" for place in range(X.shape[1])]
    table = pd.DataFrame({"Taxon": lineages, "Confidence": 0.9}, pd.Index(hashes, name="Feature ID"))
    return X.set_axis(hashes, axis=1), lineages, save(table, "taxonomy.tsv")


@pytest.mark.parametrize("where", ["tsv", "qza", "inside"])
def test_a_taxonomy_names_asvs(cli, where):
    frame, lineages, taxonomy = asvs()
    if where == "qza":
        taxonomy = artifact("taxonomy.qza", "FeatureData[Taxonomy]", taxonomy, "taxonomy.tsv")
    run = (
        signature(cli, hdf5_biom(frame, lineages))
        if where == "inside"
        else signature(cli, qza(frame), "--taxonomy", taxonomy)
    )
    assert "`g__Blautia (ae2cad)`" in run.summary["best"]["formula"]
    assert not re.search("[0-9a-f]{32}", run.summary["best"]["formula"])
    expected = predicted(cli, signature(cli, save(frame)), "X.csv")
    pd.testing.assert_frame_equal(predicted(cli, run, "X.csv"), expected)


@pytest.mark.parametrize("kept_sparse", [False, True])
def test_a_rank_sums_the_asvs_of_a_taxonomy(cli, request, kept_sparse):
    if kept_sparse:
        request.getfixturevalue("always_sparse")
    frame, lineages, taxonomy = asvs()
    data = loaded(qza(frame), taxonomy=taxonomy, taxonomic_rank="genus", normalize=False)
    expected = frame.T.groupby(lineages).sum().T
    assert (matrices.dense(data.X) == expected[data.features].to_numpy()).all()
    run = signature(cli, "t.qza", "--taxonomy", taxonomy, "--rank", "genus")
    assert "Give them with --taxonomy" in cli.refusal("predict", run.folder, "t.qza")
    pd.testing.assert_frame_equal(
        predicted(cli, run, "t.qza", "--taxonomy", taxonomy), predicted(cli, run, save(expected))
    )


@pytest.mark.parametrize(("write", "cause"), [(hdf5_biom, "HDF5"), (h5ad, "HDF5"), (json_biom, "JSON"), (qza, "zip"), (parquet, "Parquet")])  # fmt: skip
def test_a_truncated_file_is_refused(cli, write, cause):
    path = Path(write(X))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    message = cli.refusal("inspect", path)
    assert cause in message
    assert "cut short" in message


@pytest.mark.parametrize("write", [json_biom, qza, parquet, geo])
def test_a_damaged_file_is_read_or_refused(cli, write):
    content = Path(write(X.iloc[:8, :5])).read_bytes()

    @given(st.lists(st.tuples(st.integers(0, len(content) - 1), st.integers(0, 255)), min_size=1, max_size=4))
    def check(changes):
        damaged = bytearray(content)
        for place, byte in changes:
            damaged[place] = byte
        Path("damaged").write_bytes(damaged)
        assert cli("inspect", "damaged").status in (0, 2)

    check()


def test_foreign_files_are_refused_with_a_way_out(cli):
    with h5py.File("other.h5", "w") as file:
        file["weights"] = [1, 2]
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("notes.txt", "none")
    pd.DataFrame({"reads": [[1, 2], [3]]}).to_parquet("nested.parquet")
    Path("x.rds").write_bytes(gzip.compress(b"X\n\x00\x00\x00\x03\x00\x04\x03\x01"))
    Path("x.rda").write_bytes(gzip.compress(b"RDX3\nX\n\x00\x00\x00\x03"))
    causes = {
        "other.h5": "neither BIOM nor AnnData",
        "other.zip": "Unzip it",
        "nested.parquet": "holds lists",
        artifact("tree.qza", "Phylogeny[Rooted]", "x.rds", "tree.nwk"): "Phylogeny[Rooted]",
        "x.rds": "readRDS('x.rds')",
        "x.rda": "load('x.rda')",
    }
    for name, cause in causes.items():
        assert cause in cli.refusal("inspect", name)


def hdf5_bomb():
    with h5py.File(hdf5_biom(X), "a") as file:
        del file["observation/matrix/data"]
        file.create_dataset("observation/matrix/data", (10**10,), float, chunks=(10**6,), compression="gzip")
    return "t.biom"


def dense_bomb():
    with h5py.File(dense_h5ad(X), "a") as file:
        del file["X"]
        file.create_dataset("X", (10**5, 10**5), float, chunks=(100, 100))
    return "t.h5ad"


def zip_bomb():
    with zipfile.ZipFile("t.qza", "w") as archive:
        archive.writestr(f"{UUID}/data/feature-table.biom", "0")
        archive.filelist[0].file_size = 2**40
    return "t.qza"


def parquet_bomb():
    import pyarrow as pa
    import pyarrow.parquet as pq

    nothing = pa.nulls(10**7, pa.int8())
    pq.write_table(pa.table({f"c{place}": nothing for place in range(51)}), "t.parquet")
    return "t.parquet"


@pytest.mark.parametrize("write", [hdf5_bomb, dense_bomb, zip_bomb, parquet_bomb])
def test_a_file_that_unpacks_past_the_limits_is_refused_in_little_memory(cli, write):
    done = subprocess.run(
        [sys.executable, "-m", "gaforge", "inspect", write()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)),
    )
    assert done.returncode == 2
    assert "limit" in done.stderr


def test_qiime2_metadata_is_read_by_its_specification(cli):
    Path("m.tsv").write_text(
        "# about\n\n#SampleID\tsite\t depth \t\n#q2:missing\tINSDC:missing\n# more\n"
        ' a \tgut\t1\nb\tmissing\n\t\t\n#c\tskin\t2\n"d#4"\t"x\ty"\t3\t\n'
    )
    expected = {"site": ["gut", "", "x\ty"], "depth": ["1", "", "3"]}
    assert Metadata.read("m.tsv").columns_for(["a", "b", "d#4"], "sample") == expected


def test_the_real_metadata_files_have_qiime2s_ids_and_columns(real_data):
    usual = (["id1", "id2", "id3"], ["col1", "col2", "col3"])
    others = {
        "missing-insdc": ([f"id{number}" for number in range(1, 7)], usual[1]),
        "non-standard-characters": (
            ["©id##1", "((id))2", "'id_3<>'", '"id#4"', "i d\r\t\n5"],
            ["↩c@l1™", "col(#2)", "#col'3", '"<col_4>"', "col\t  \r\n5"],
        ),
        "qiita-sample-information": (["id.1", "id.2"], ["DESCRIPTION", "TITLE"]),
        "recommended-ids": (["c6ca034a-223f-40b4-a0e0-45942912a5ea", "My.ID"], ["col1"]),
        "single-column": (usual[0], ["col1"]),
    }
    paths = sorted((real_data / "formats/qiime2-valid-metadata").iterdir())
    assert len(paths) > len(others)
    for path in paths:
        ids, titles = others.get(path.stem, usual)
        assert list(Metadata.read(str(path)).columns_for(ids, "sample")) == titles
        assert loaded(path).samples == ids


def test_the_real_species_table_sums_to_the_genus_table(real_data):
    summed = loaded(real_data / "formats/mp_level-7.csv", taxonomic_rank="genus", normalize=False)
    genera = pd.read_csv(real_data / "formats/mp_level-6.csv", index_col=0).filter(regex=r"g__[^;]+$")
    ours = pd.DataFrame(summed.X, summed.samples, summed.features)
    assert genera.shape[1] > 100
    assert (ours[genera.columns] == genera).all(axis=None)
    for data in (summed, loaded(real_data / "formats/mp_level-6.csv")):
        assert "days-since-experiment-start" in data.annotations.keys() - set(data.features)


def test_the_real_converted_files_give_one_model(cli, real_data):
    folder = real_data / "formats/converted"
    runs = [
        cli.run("signature", path, "--labels", folder / "y.tsv", settings=QUICK)
        for path in sorted(folder.iterdir())
        if path.name != "y.tsv"
    ]
    scores = [run.table("predictions.csv").set_index("sample")["score"].sort_index() for run in runs]
    assert len(runs) == 9
    assert all(np.allclose(other, scores[0]) for other in scores)


def test_samples_in_folders_of_their_own_match_their_labels(cli):
    table = featurecounts(X.rename(lambda sample: f"/data/{sample}/Aligned.out.bam"))
    assert inspect(cli, table, "--labels", save(classes(), "y.csv"))["class_sizes"] == {"0": 20, "1": 20}


def test_mothurs_taxonomy_serves_a_model_of_prefixed_lineages(cli):
    frame, lineages, taxonomy = asvs()
    run = signature(cli, qza(frame), "--taxonomy", taxonomy, "--rank", "genus")
    plain = [re.sub(r".__(\w+);?", r"\1(98);", lineage) for lineage in lineages]
    mothurs = save(pd.DataFrame({"OTU": frame.columns, "Size": 9, "Taxonomy": plain}), "cons.tsv", index=False)
    pd.testing.assert_frame_equal(*(predicted(cli, run, "t.qza", "--taxonomy", file) for file in (taxonomy, mothurs)))
