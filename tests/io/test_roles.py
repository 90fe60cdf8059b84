"""The right column, the right label and the right number."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from tables import QUICK, aside, classes, counts, fractions, inspect, predicted, save, signature

from gaforge.data.matching import match_names


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def linear(rng):
    frame = pd.DataFrame(rng.normal(size=(60, 4)).round(2), columns=list("abcd"))
    return frame.assign(target=(3 * frame.a + rng.normal(size=60) / 3).round(2))


def test_repeated_lists_add_up(cli, linear):
    save(linear, index=False)
    run = cli.run("select", "X.csv", "--set=data.ignore=a", "--set=data.ignore=b", "--keep=c", "--keep=d")
    assert run.summary["best"]["features"] == ["c", "d"]
    Path("p.yaml").write_text("general:\n  task: select\ndata:\n  X: X.csv\n  ignore: [a]\n")
    assert aside(cli.run("run", "p.yaml", "--ignore=b", "--ignore=c").summary["reading"]).keys() == set("abc")
    assert aside(cli.run("run", "p.yaml", "--set=data.ignore=b").summary["reading"]).keys() == {"b"}


@pytest.mark.parametrize("flag", ["--id=z", "--ignore=z", "--use=z", "--sheet=z", "--rank=genus", "--target=z"])
def test_a_setting_that_cannot_be_applied_is_an_error(cli, flag):
    assert flag.partition("=")[0] in cli.refusal("signature", save(fractions().join(classes())), flag)


def test_predict_gives_a_row_for_each_row_with_its_id(cli, linear):
    run = cli.run("select", save(linear, index=False), "--max-features=1")
    Path("gap.csv").write_text("a,b\n1,0\n,\n3,0\n,\n")
    found = predicted(cli, run, "gap.csv")
    assert found["sample"].tolist() == ["0", "1", "2"]
    assert found.prediction.tolist() == pytest.approx([3, np.nan, 9], abs=0.3, nan_ok=True)
    Path("keys.csv").write_text("account,a\n0107,1\n1003,3\n1003,2\n")
    assert predicted(cli, run, "keys.csv", "--id=account")["sample"].tolist() == ["0107", "1003", "1003"]


def test_a_label_file_with_several_columns_is_asked_about_unless_it_is_gpredomics(cli):
    save(fractions().T, "X.tsv")
    save(pd.DataFrame({"sex": classes().shift(fill_value=0), "diagnosis": classes()}), "meta.csv")
    assert "--target" in cli.refusal("signature", "X.tsv", "--labels=meta.csv")
    Path("p.yaml").write_text("data:\n  X: X.tsv\n  y: meta.csv\n")
    assert inspect(cli, "X.tsv", "--labels=meta.csv", "--target=Diagnosis")["target"] == "diagnosis"
    assert "Target: 'sex'" in cli.run("run", "p.yaml", settings={"ga.population_size": 20}).err


def test_a_trailing_separator_shifts_no_column(cli):
    save(fractions().T, "X.tsv")
    rows = "".join(f"S{row},{row % 2},{int(row < 5)},0,\n" for row in range(40))
    Path("meta.csv").write_text("id,disease,smoker,sex\n" + rows)
    assert inspect(cli, "X.tsv", "--labels=meta.csv", "--target=disease")["class_sizes"] == {"0": 20, "1": 20}


def test_a_2_is_a_class_except_in_a_gpredomics_file(cli):
    save(fractions().T, "X.tsv")
    save(classes().mask(np.arange(40) < 10, 2), "y.csv")
    assert inspect(cli, "X.tsv", "--labels=y.csv")["classes"] == ["0", "1", "2"]
    Path("p.yaml").write_text("data:\n  X: X.tsv\n  y: y.csv\n  holdout_ratio: 0\nga:\n  population_size: 20\n")
    run = cli.run("run", "p.yaml")
    assert (run.summary["classes"], run.summary["n_train"]) == (["0", "1"], 30)
    assert cli.run("run", run.folder / "param.yaml").out == run.out


def test_genotypes_keep_their_case_and_typing_habits_do_not(cli, rng):
    dose = np.arange(90) % 3
    frame = pd.DataFrame({"geno": np.array(["AA", "Aa", "aa"])[dose], "target": 5 * dose + rng.normal(size=90)})
    frame["smoker"] = rng.choice(["no", "No", "yes", "YES"], 90)
    run = cli.run("select", save(frame, index=False), "--cv", "--keep=smoker")
    assert run.summary["cv"]["r2"] > 0.9
    assert run.summary["best"]["formula"].count("smoker") == 1
    assert inspect(cli, "X.csv", "--target=geno")["classes"] == ["AA", "Aa", "aa"]
    frame["geno"] = np.array(["R", "r", "S"])[dose]
    assert cli.run("select", save(frame, index=False), "--cv").summary["cv"]["r2"] > 0.9
    assert "letter_case" in cli.refusal("partition", "X.csv", "--target=geno")


@pytest.mark.parametrize("pair", [("H", "CRC"), ("nonIBD", "IBD"), ("no AD", "AD"), ("L", "H"), ("N", "T"), ("H", "C")])
def test_the_control_is_negative(cli, pair):
    save(fractions().assign(label=np.array(pair)[classes()]))
    assert inspect(cli, "X.csv")["classes"] == list(pair)


def test_unknown_labels_of_the_archives_are_no_class(cli):
    save(counts().T, "X.tsv")
    labels = ["not collected", "missing: control sample", *["healthy", "IBD"] * 19]
    rows = "".join(f"S{row}\t{label}\n" for row, label in enumerate(labels))
    Path("meta.tsv").write_text(f"sample-id\tdisease\n#q2:missing\tINSDC:missing\n{rows}")
    assert inspect(cli, "X.tsv", "--labels=meta.tsv")["class_sizes"] == {"healthy": 19, "IBD": 19}


def test_a_column_that_counts_the_rows(cli, linear):
    weekly = linear.assign(week=np.arange(1, 61), target=linear.target + 2 * np.arange(60))
    assert "--use week" in cli.refusal("select", save(weekly, index=False))
    assert "week" in cli.run("select", "X.csv", "--use=week").summary["best"]["features"]
    save(weekly.sample(frac=1, random_state=0).rename(columns={"week": "Index"}), index=False)
    assert "Index" in cli.run("select", "X.csv").summary["best"]["features"]
    save(linear.assign(week=np.arange(1, 61)), index=False)
    assert inspect(cli, "X.csv")["features"] == 4


def test_numbered_patients_never_predict(cli, linear):
    frame = linear.assign(target=np.repeat(["control", "case"], 30))
    save(frame.assign(patient=np.arange(1001, 1061)), index=False)
    assert (inspect(cli, "X.csv")["id"], inspect(cli, "X.csv")["features"]) == ("patient", 4)
    for numbers in (np.arange(60), np.arange(60) ** 2):
        assert "--id dossier" in cli.refusal("partition", save(frame.assign(dossier=numbers + 500), index=False))


def test_a_copy_of_the_target_is_no_predictor(cli, linear):
    y = classes().rename("disease")
    for name, copy in (("disease", y), ("arm", 2 - y)):
        found = inspect(cli, save(fractions().assign(**{name: copy})), "--labels", save(y, "y.csv"))
        assert (aside(found), found["features"], found["kind"]) == ({name: "stand-in"}, 24, "relative")
    save(linear.assign(cents=100 * linear.target, grown=np.exp(linear.target)), index=False)
    assert aside(inspect(cli, "X.csv")) == {"cents": "stand-in", "grown": "stand-in"}
    save(linear.assign(target=[0, 1] * 30, stage=["none", "I", "none", "II"] * 15), index=False)
    assert aside(inspect(cli, "X.csv")) == {"stage": "stand-in"}


@pytest.mark.parametrize("labelled", [30, 25])
def test_numbered_samples_and_features(cli, labelled):
    X = fractions(30, 50).set_axis(range(1, 31)).set_axis(range(1, 51), axis=1)
    save(classes(labelled).set_axis(range(1, labelled + 1)), "y.csv")
    for table in (X, X.T):
        found = inspect(cli, save(table), "--labels=y.csv")
        assert (found["samples"], found["features"]) == (30, 50)


def test_ids_that_look_like_numbers_stay_as_written(cli):
    ids = [f"1939.1000{row:02}" if row % 7 else f"1939.SKBTI.{row}" for row in range(40)]
    run = cli.run("signature", save(fractions().join(classes()).set_axis(ids), index_label="sample"), settings=QUICK)
    assert run.table("predictions.csv")["sample"].tolist() == ids


@pytest.mark.parametrize(
    ("wanted", "names", "places"),
    [
        (["P1.T1", "C0", "X12"], ["12", "P1-T1", "C0"], [1, 2, 0]),
        (["007", "1939.100020"], ["1939.10002", "7"], [1, 0]),
        (["A1_profile", "B2_profile"], ["B2", "A1"], [1, 0]),
        (["A", "B"], ["/run/B.sorted.bam", "/run/A.sorted.bam"], [1, 0]),
        (["SEPT2", "MARCH1"], ["1-Mar", "2-Sep"], [1, 0]),
        (["CD4+", "S1"], ["CD4-", "S01"], [-1, -1]),
        (["a-1", "a+1"], ["a.1"], [-1, -1]),
        (["S1_pre", "S2_pre"], ["S1_post", "S2_post"], [-1, -1]),
    ],
)
def test_changed_names_match_only_one_to_one(wanted, names, places):
    assert match_names(wanted, names).places == places


def test_changed_ids_and_features_are_matched_and_said(cli):
    X = fractions(effect=2).rename(columns=lambda name: f"{name}-sp")
    y = classes().rename(lambda name: f"{name[1:]}-A")
    run = signature(cli, save(X.rename(lambda name: f"X{name[1:]}.A").T), labels=y)
    assert (run.summary["n_train"], "40 sample ids match one-to-one" in run.err) == (40, True)
    save(X.rename(columns=lambda name: name.replace("-", ".")).T, "new.csv")
    assert predicted(cli, run, "new.csv").score.tolist() == run.table("predictions.csv").score.tolist()
    save(y.rename({"1-A": "0_A"}), "y.csv")
    assert "not one-to-one" in cli.refusal("signature", "X.csv", "--labels=y.csv")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_later_table_has_its_own_decimal_mark(cli, linear, separator):
    frame = linear.assign(a=1.1 + linear.a / 20)
    run = cli.run("select", save(frame, sep=";", decimal=",", index=False))
    for mark in {".", ","} - {separator}:
        Path("new.csv").write_text(f"a{separator}z\n1{mark}125{separator}5\n")
        assert predicted(cli, run, "new.csv").prediction[0] == pytest.approx(1.5, abs=0.2)


def test_the_decimal_mark_is_judged_by_the_whole_file(cli):
    Path("X.csv").write_text("a;y\n" + "".join(f"{row % 7};{row % 5}\n" for row in range(300)) + "2,5;1\n")
    assert "decimal comma" in cli.ok("inspect", "X.csv").out


def test_short_utf8_is_utf8(cli):
    X = fractions(features=3, effect=3).rename(columns={"t0": "IL-1β"}).join(classes())
    run = cli.run("signature", save(X), settings=QUICK)
    assert predicted(cli, run, save(X[:1], "one.csv"), "--model=jury").score.notna().all()
    assert predicted(cli, run, "one.csv").score[0] == run.table("predictions.csv").score[0]


@pytest.mark.parametrize("names", [("Total", "Average"), ("Summe", "Mittelwert"), ("", "")])
def test_summary_rows_are_no_samples(cli, linear, names):
    frame = (linear + 10).round(2).rename(lambda row: f"shop{row}")
    expected = cli.run("select", save(frame, index_label="name")).out
    summaries = pd.DataFrame([frame.sum(), frame.mean()], names).round(2)
    for table in (pd.concat([frame, summaries]), pd.concat([summaries, frame])):
        assert cli.run("select", save(table, index_label="name")).out == expected


def test_a_category_named_average_and_a_man_named_max_stay(cli, linear):
    frame = linear.assign(
        name=["Max", *(f"p{row}" for row in range(59))], health=["average", *["good", "poor"] * 29, "good"]
    )
    assert inspect(cli, save(frame, index=False))["samples"] == 60


def test_numbers_with_units_and_among_marks(cli, linear):
    run = cli.run("select", save(linear.assign(a=linear.a.map("{} kg".format)), index=False))
    assert run.out == cli.run("select", save(linear, index=False)).out
    assert "'2 lb'" in cli.refusal("predict", run.folder, save(linear.assign(a="2 lb"), index=False))
    save(linear.assign(a=linear.a.astype(str).mask(linear.index > 15, "-")), index=False)
    assert "data.missing_marks" in cli.refusal("select", "X.csv")
    assert inspect(cli, "X.csv", settings={"data.missing_marks": "-"})["text_features"] == []


def test_unknown_categories_and_empty_columns_are_refused_by_name(cli, linear):
    frame = linear.assign(smoker=np.where(linear.a > 0, "yes", "no"), target=linear.target + 9 * (linear.a > 0))
    run = cli.run("select", save(frame, index=False), "--keep=a,smoker")
    for table, name, flag in (
        (frame.assign(smoker=["YES", "Y"] * 30), "'smoker' has 'Y',", "--unknown-categories=allow"),
        (frame.assign(smoker=""), "needs smoker", "--empty-columns=impute"),
        (frame.assign(a="NA"), "needs a", "--empty-columns=impute"),
    ):
        message = cli.refusal("predict", run.folder, save(table, index=False))
        assert name in message
        assert flag.replace("=", " ") in message
        assert len(predicted(cli, run, "X.csv", flag)) == 60


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d"]
)
def test_dates_are_no_ids_or_categories(cli, linear, spelling):
    days = np.random.default_rng(0).integers(0, 40, 60) * 3
    dates = (pd.Timestamp("2020-01-06") + pd.to_timedelta(days, "D")).strftime(spelling)
    save(linear.assign(seen=dates), index=False)
    found = inspect(cli, "X.csv")
    assert (aside(found), found["id"], found["text_features"]) == ({"seen": "date"}, None, [])
    run = cli.run("select", save(linear.assign(seen=dates, target=linear.b / 99 + days / 2), index=False), "--use=seen")
    assert float(run.summary["best"]["formula"].split()[-1].partition("*")[0]) == pytest.approx(0.5, abs=0.001)


def test_workbooks(cli):
    book = openpyxl.Workbook()
    for row in [["id", "a", "class"], *([f"S{row}", row * 7 % 5 / 2, None] for row in range(20))]:
        book.active.append(row)
    for cells, label in (("C2:C9", "ctl"), ("C10:C21", "case")):
        book.active.merge_cells(cells)
        book.active[cells.partition(":")[0]] = label
    other = book.create_sheet("lists")
    for row in (["b", "class"], [1, "u"], [2, "v"]):
        other.append(row)
    other.sheet_state = "hidden"
    book.save("X.xlsx")
    assert inspect(cli, "X.xlsx")["class_sizes"] == {"ctl": 8, "case": 12}
    other.sheet_state = "visible"
    book.save("X.xlsx")
    assert "--sheet" in cli.refusal("inspect", "X.xlsx")
    assert inspect(cli, "X.xlsx", "--sheet=LISTS")["classes"] == ["u", "v"]


def test_the_rows_of_describe_are_no_samples(cli, linear):
    assert inspect(cli, save(pd.concat([linear, linear.describe()])))["samples"] == 60


def test_a_column_in_other_units_is_refused(cli, linear):
    frame = linear.assign(a=linear.a + 200)
    run = cli.run("select", save(frame, index=False))
    assert "values of a are over 50 times off" in cli.refusal(
        "predict", run.folder, save(frame.assign(a=frame.a / 1000))
    )
    assert len(predicted(cli, run, "X.csv", "--units=same")) == 60


def test_dates_as_excels_serial_numbers(cli, linear):
    days = np.random.default_rng(0).integers(0, 300, 60)
    frame = linear.assign(date=pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"))
    run = cli.run("select", save(frame, index=False), "--use=date", "--keep=date")
    save(frame.assign(date=44197 + days), index=False)
    assert predicted(cli, run, "X.csv").score.tolist() == run.table("predictions.csv").score.tolist()
    assert aside(inspect(cli, "X.csv")) == {"date": "date"}
