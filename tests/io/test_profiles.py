"""Totals, units, ranks and the tools' layouts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import LINEAGE, QUICK, aside, classes, counts, fractions, inspect, predicted, save, signature

from gaforge import SignatureClassifier
from gaforge.config import make_config
from gaforge.io.training import load_training


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def loaded(table, **settings):
    keys = {"general.task": "signature", "data.X": table, "data.y": save(classes(), "y.csv"), "data.normalize": False}
    data = load_training(make_config(keys | {f"data.{key}": value for key, value in settings.items()}), "any")[0]
    return pd.DataFrame(data.X, data.samples, data.features)


def cytokines(rng, low=200):
    values = low * np.exp(rng.normal(size=(40, 24)) / 4 + 0.6 * classes().to_numpy()[:, None])
    return pd.DataFrame(values.round().astype(int), classes().index).add_prefix("IL")


def test_whole_concentrations_are_not_divided(cli, rng):
    run = signature(cli, save(cytokines(rng)), "--cv")
    assert (run.summary["reading"]["kind"], run.summary["cv"]["auc"] > 0.9) == ("intensities", True)
    X = cytokines(rng)
    X.iloc[::5, 0] = 1
    assert "--kind intensities" in cli.refusal("signature", save(X), "--labels=y.csv")
    assert inspect(cli, "X.csv", "--labels=y.csv", "--kind=counts")["divided_by_totals"]


def test_a_few_measurements_are_never_taken_for_percentages(cli, rng):
    X = pd.DataFrame({"age": rng.integers(40, 65, 40), "crp": 2 + 7 * classes() + rng.integers(0, 5, 40), "hb": 13.5})
    run = signature(cli, save(X), "--size=1")
    scores = [predicted(cli, run, save(X[:1].assign(age=age, crp=9), "new.csv")).score[0] for age in (77.5, 60)]
    assert (run.summary["best"]["features"], scores[0]) == (["crp"], scores[1])


def test_units_of_a_table_without_a_fixed_total(cli):
    part = fractions(effect=2).iloc[:, :8]
    for trained, given, stated in ((part, part * 100, "percentages"), (part * 100, part, "fractions")):
        run = signature(cli, save(trained))
        assert "--units" in cli.refusal("predict", run.folder, save(given, "new.csv"))
        found = predicted(cli, run, "new.csv", f"--units={stated}")
        assert found.score.tolist() == pytest.approx(run.table("predictions.csv").score.tolist())


def test_no_other_column_enters_a_later_total(cli, rng):
    X = counts(effect=2)
    run = signature(cli, save(X.assign(lab=rng.integers(0, 900, 40))), "--ignore=lab")
    expected = run.table("predictions.csv").score.tolist()
    for table in ("X.csv", save(X, "clean.csv"), save(X.assign(ferritin=5000).T, "new.csv")):
        assert predicted(cli, run, table).score.tolist() == expected
    assert predicted(cli, run, save(X.assign(t99=5000))).score.tolist() != expected


FOREIGN = {
    "age": lambda rng: rng.integers(20, 80, 40),
    "platelets": lambda rng: rng.integers(150_000, 400_000, 40),
    "creatinine": lambda rng: rng.integers(60, 110, 40),
    "CRP": lambda rng: rng.exponential(5, 40).round(1),
    "smoker": lambda rng: rng.integers(0, 2, 40),
    "score": lambda rng: rng.normal(size=40).round(2),
}


@pytest.mark.parametrize("name", FOREIGN)
@pytest.mark.parametrize("X", [counts(), fractions(), fractions() * 100], ids=["counts", "fractions", "percentages"])
def test_a_column_that_is_no_abundance_is_set_aside_in_either_orientation(cli, rng, X, name):
    table = X.assign(**{name: FOREIGN[name](rng)})
    for written in (table, table.T):
        pd.testing.assert_frame_equal(loaded(save(written)), X.astype(float).rename_axis(None))
    assert aside(inspect(cli, "X.csv", "--labels=y.csv")) == {name: "annotation"}
    assert inspect(cli, "X.csv", "--labels=y.csv", f"--use={name}")["features"] == 25


def test_foreign_columns_among_plainly_named_taxa(cli, rng):
    X = counts().rename(columns=lambda name: "Genus " + chr(97 + int(name[1:])))
    table = X.assign(**{name: FOREIGN[name](rng) for name in ("platelets", "CRP", "age")})
    assert list(loaded(save(table))) == list(X)


@pytest.mark.parametrize("name", ["Total", "reads kept"])
def test_a_total_is_no_feature(cli, name):
    X = counts()
    for table in (X.assign(**{name: X.sum(axis=1)}), X.assign(**{name: X.sum(axis=1)}).T):
        assert list(loaded(save(table))) == list(X)


def test_mixed_units_are_asked_about(cli):
    run = signature(cli, save(fractions(), "plain.csv"))
    save(fractions().mul(1 + 99 * classes(), axis=0))
    assert "--kind counts" in cli.refusal("signature", "X.csv", "--labels=y.csv")
    assert "--units counts" in cli.refusal("predict", run.folder, "X.csv")
    assert signature(cli, "X.csv", "--kind=counts").summary["best"]["features"] == run.summary["best"]["features"]


def test_negative_values_run_by_default_and_log_is_still_refused(cli):
    run = signature(cli, save(np.log(fractions(effect=3))), "--cv")
    assert run.summary["cv"]["auc"] > 0.85
    assert "is negative" in cli.refusal("signature", "X.csv", "--labels=y.csv", "--data-type=log")
    Path("p.yaml").write_text(cli.ok("init", "-o", "-").out.replace("X.tsv", "X.csv").replace("y.tsv", "y.csv"))
    assert set(cli.run("run", "p.yaml", "--no-cv", settings=QUICK).table().data_type) == {"zscore"}
    assert set(signature(cli, "X.csv", "--language=ter").table().data_type) == {"raw", "zscore"}


def test_missing_intensities_are_imputed_low_from_the_training_samples(cli, rng):
    X = fractions(effect=3).mul(rng.uniform(1e4, 3e4, 40), axis=0).round(2)
    X = X.mask(X.quantile(0.2) > X)
    run = cli.run("signature", save(X.join(classes())), settings=QUICK | {"data.holdout_ratio": 0.25})
    assert "below their feature's lowest" in run.err
    panel = json.loads((run.folder / "model.json").read_text())["models"]["jury"]["scale"]
    lowest = X.loc[run.table("predictions.csv").query("split == 'train'")["sample"], panel["features"]].min()
    assert ((lowest / 2 <= panel["fill"]) & (lowest > panel["fill"])).all()


def test_the_estimator_reads_as_the_command_does(cli, rng):
    X = counts(effect=2).assign(platelets=FOREIGN["platelets"](rng))
    model = SignatureClassifier(settings=QUICK, random_state=4).fit(X[::-1], classes()[::-1])
    run = signature(cli, save(X), "--seed=4")
    assert model.formula_ == run.summary["best"]["formula"]
    assert model.predict(X.assign(platelets=1)).tolist() == run.table("predictions.csv").prediction.tolist()


def genera(suffixes):
    X = counts(features=len(suffixes))
    return X.set_axis([LINEAGE + suffix for suffix in suffixes], axis=1)


@pytest.mark.parametrize("padding", ["", ";__", ";s__"])
def test_rows_that_hold_different_reads_are_kept_and_summed(cli, padding):
    X = genera([f";g__A{padding}", ";g__A;s__a1", ";g__A;s__a2", f";g__B{padding}", padding and ";g__;s__"])
    assert loaded(save(X.T, "X.tsv")).shape == (40, 5)
    summed = loaded("X.tsv", taxonomic_rank="genus")
    assert list(summed) == [LINEAGE + ";g__A", LINEAGE + ";g__B", LINEAGE]
    assert summed.iloc[:, 0].tolist() == X.iloc[:, :3].sum(axis=1).tolist()
    assert summed.sum(axis=1).tolist() == X.sum(axis=1).tolist()


def test_parents_that_hold_their_children_lose_no_read(cli):
    own = counts(features=4).to_numpy()
    rows = {
        "k__B": own.sum(axis=1),
        "k__B|g__G": own[:, 1:].sum(axis=1),
        "k__B|g__G|s__a": own[:, 2],
        "k__B|g__G|s__b": own[:, 3],
    }
    X = pd.DataFrame(rows, classes().index)
    species = loaded(save(X.T))
    assert list(species) == ["k__B|g__G|s__a", "k__B|g__G|s__b", "k__B|unclassified", "k__B|g__G|unclassified"]
    assert species.to_numpy().tolist() == own[:, [2, 3, 0, 1]].tolist()
    assert "data.parents" in cli.refusal("inspect", save(X.iloc[:, 1:].T), "--labels=y.csv")
    assert loaded("X.csv", parents="apart").shape == (40, 3)


SPELLINGS = {
    "SILVA": "D_0__Bacteria;D_1__P{0};D_2__C{1}",
    "Greengenes": "k__Bacteria; p__P{0}; c__C{1}; o__; f__",
    "GTDB": "d__Bacteria;p__P{0};c__C{1};__;__;__",
    "MetaPhlAn": "k__Bacteria|p__P{0}|c__C{1}",
    "unprefixed": "Bacteria;P{0};C{1}",
    "RDP": "Root;Bacteria;P{0};C{1}",
    "mothur": "Bacteria(100);P{0}(9{0});C{1}(100);",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("place", ["names", "column"])
def test_lineage_spellings_sum_to_a_rank(cli, spelling, place):
    X = counts(features=6).T
    lineages = [SPELLINGS[spelling].format(row % 2, row) for row in range(6)]
    table = X.set_axis(lineages) if place == "names" else X.assign(taxonomy=lineages)
    summed = loaded(save(table), taxonomic_rank="phylum")
    assert summed.to_numpy().T.tolist() == [X[::2].sum().tolist(), X[1::2].sum().tolist()]
    run = signature(cli, "X.csv", "--rank=phylum", "--language=pow2")
    assert predicted(cli, run, "X.csv").score.tolist() == run.table("predictions.csv").score.tolist()


def test_a_model_of_species_reads_a_table_of_all_ranks(cli):
    X = fractions(effect=2).rename(columns=lambda name: f"k__B|g__G|s__{name}") * 100
    run = signature(cli, save(X.T))
    every_rank = X.assign(**dict.fromkeys(["k__B", "k__B|g__G"], X.sum(axis=1)))
    assert predicted(cli, run, save(every_rank.T)).score.tolist() == run.table("predictions.csv").score.tolist()


def test_two_taxa_are_never_shown_under_one_name(cli):
    names = {"t0": "k__B;f__One;g__Clostridium", "t1": "k__B;f__Two;g__Clostridium"}
    X = fractions(effect=2).rename(columns=lambda name: names.get(name, f"k__B;f__F;g__{name}"))
    run = signature(cli, save(X.T), "--report")
    for text in (run.err, (run.folder / "report.html").read_text(), (run.folder / "figures/frequency.svg").read_text()):
        assert "f__One;g__Clostridium" in text
        assert "f__Two;g__Clostridium" in text
        assert "f__F;" not in text


def test_mothur_shared(cli):
    X = counts(prefix="Otu")
    shared = X.reset_index(names="Group").assign(label=0.03, numOtus=24)[["label", "Group", "numOtus", *X]]
    pd.testing.assert_frame_equal(loaded(save(shared, "X.tsv", index=False)), loaded(save(X)))
    save(pd.concat([shared, shared.assign(label=0.05)]), "X.tsv", index=False)
    assert "several labels" in cli.refusal("inspect", "X.tsv")


def test_humann_keeps_one_level(cli):
    names = ["UNMAPPED", "UNINTEGRATED", "UNINTEGRATED|unclassified", "PWY-1: a", "PWY-1: a|g__A.s__A_b", "PWY-2: b"]
    X = (fractions(features=6) * 777).set_axis(names, axis=1).rename(lambda name: f"{name}_Abundance")
    assert list(loaded(save(X.T, "X.tsv", index_label="# Pathway"))) == ["PWY-1: a", "PWY-2: b"]


def test_htseq_counters_are_no_genes(cli):
    X = counts(prefix="gene")
    assert list(loaded(save(X.assign(__no_feature=9000, __ambiguous=7).T, "X.tsv"))) == list(X)


def test_lefse_input(cli):
    X = fractions(effect=2).rename(columns=lambda name: f"Bacteria|{name}")
    rows = pd.DataFrame({"class": np.array(["control", "case"])[classes()], "subject": X.index}, X.index).join(X)
    run = cli.run("signature", save(rows.T, "X.tsv", header=False), "--target=class", settings=QUICK)
    assert (run.summary["n_features"], run.summary["classes"]) == (24, ["control", "case"])
    assert predicted(cli, run, "X.tsv")["sample"].tolist() == list(X.index)


def test_a_model_of_reads_takes_dotted_thousands_and_refuses_transformed_reads(cli):
    X = counts(effect=2, prefix="Otu") * 7
    run = signature(cli, save(X))
    save(X.map(lambda count: f"{count:,}".replace(",", ".")), "new.csv", sep=";")
    assert predicted(cli, run, "new.csv").score.tolist() == run.table("predictions.csv").score.tolist()
    for table in (np.log1p(X).round(4), (X > 9).astype(int)):
        assert "neither reads nor shares" in cli.refusal("predict", run.folder, save(table))


def test_a_sample_without_reads_gets_no_prediction(cli):
    X = counts(effect=2)
    X.loc["S3"] = 0
    run = signature(cli, save(X))
    found = predicted(cli, run, "X.csv")
    assert (run.summary["n_train"], found["sample"][found.prediction.isna()].tolist()) == (39, ["S3"])


def test_percent_signs_and_a_steady_foreign_column(cli, rng):
    X = (fractions() * 100).round(2)
    for table in (X.map("{}%".format).T, X.assign(pH=rng.normal(7, 0.2, 40).round(1))):
        pd.testing.assert_frame_equal(loaded(save(table)), X.rename_axis(None))


def test_a_later_table_may_spell_its_lineages_otherwise(cli):
    X = counts(effect=2)
    run = signature(cli, save(X.rename(columns="k__B;g__{};__".format)))
    found = predicted(cli, run, save(X.rename(columns="d__B|g__{}".format)))
    assert found.score.tolist() == run.table("predictions.csv").score.tolist()
