"""Writes simulated_qiime2 and simulated_studies. Run it in this folder, with the dev extra installed."""

import tempfile
import uuid
import zipfile
from pathlib import Path

import biom
import h5py
import numpy as np
import pandas as pd

rng = np.random.default_rng(1)


def artifact(path, kind, member, content):
    """A QIIME 2 archive, without provenance."""
    name = uuid.UUID(bytes=rng.bytes(16), version=4)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}/VERSION", "QIIME 2\narchive: 0\nframework: 2024.5.0\n")
        archive.writestr(f"{name}/metadata.yaml", f"uuid: {name}\ntype: {kind}\n")
        archive.writestr(f"{name}/data/{member}", content)


def qiime2(folder):
    """60 subjects with two samples each, and 3 ASVs in each of 20 genera. Genus01 to Genus03 differ by diagnosis."""
    subjects = np.repeat(np.arange(60), 2)
    genera = np.repeat(np.arange(20), 3)
    effects = np.pad([1.1, 0.9, -1.0], (0, 17))[genera]
    logs = rng.normal(size=60) + rng.normal(size=(60, 20))[subjects][:, genera] * 0.7 + rng.normal(size=(120, 60))
    amounts = np.exp(logs + np.outer(subjects % 2, effects))
    reads = np.array([rng.multinomial(rng.integers(2000, 6000), row / row.sum()) for row in amounts])
    samples = [f"S{number + 1:03}" for number in range(120)]
    asvs = [rng.bytes(16).hex() for _ in genera]
    with tempfile.NamedTemporaryFile() as file:
        with h5py.File(file.name, "w") as table:
            biom.Table(reads.T, asvs, samples).to_hdf5(table, "simulation")
        artifact(folder / "table.qza", "FeatureTable[Frequency]", "feature-table.biom", Path(file.name).read_bytes())
    lineages = [f"d__Bacteria; p__Phylum{genus % 3 + 1}; g__Genus{genus + 1:02}" for genus in genera]
    taxonomy = pd.DataFrame({"Feature ID": asvs, "Taxon": lineages}).to_csv(sep="\t", index=False)
    artifact(folder / "taxonomy.qza", "FeatureData[Taxonomy]", "taxonomy.tsv", taxonomy)
    rows = [
        f"{sample}\tP{subject + 1:02}\t{'colitis' if subject % 2 else 'healthy'}"
        for sample, subject in zip(samples, subjects, strict=True)
    ]
    header = ["sample-id\tsubject\tdiagnosis", "#q2:types\tcategorical\tcategorical"]
    (folder / "metadata.tsv").write_text("\n".join([*header, *rows, ""]))


def studies(folder):
    """Age raises the risk and taxon_04 to taxon_06; taxon_01 to taxon_03 bear on the risk themselves."""
    people = []
    for study in ("north", "east", "south", "west"):
        age = rng.integers(35, 80, 120)
        own = rng.normal(size=(120, 30))
        is_case = rng.random(120) < 1 / (1 + np.exp(-(own[:, :3] @ [1.1, 0.9, -1.0] + (age - 57) / 12)))
        own[:, 3:6] += (age[:, None] - 57) / 10
        amounts = np.exp(own + rng.normal(size=30) / 2)
        index = pd.Index([f"{study}{number + 1:03}" for number in range(120)], name="sample")
        table = pd.DataFrame(
            amounts / amounts.sum(axis=1, keepdims=True), index, [f"taxon_{n + 1:02}" for n in range(30)]
        )
        table.round(5).to_csv(folder / f"{study}.tsv", sep="\t")
        people.append(
            pd.DataFrame(
                {"status": np.where(is_case, "case", "control"), "age": age, "sex": rng.choice(["F", "M"], 120)}, index
            )
        )
    pd.concat(people).to_csv(folder / "people.tsv", sep="\t")


for write in (qiime2, studies):
    Path(f"simulated_{write.__name__}").mkdir(exist_ok=True)
    write(Path(f"simulated_{write.__name__}"))
