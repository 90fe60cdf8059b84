import base64
import csv
import io
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

AWKWARD = ["[Ruminococcus] gnavus", "<b>x</b>", "$a_b$", "=1+1", "@cmd \x1b[2J"]
FIGURES = {
    "signature": {"roc", "scores", "family", "frequency", "abundance", "fit_by_size", "convergence", "permutations"},
    "select": {"inclusion", "predicted", "fit_by_size", "convergence"},
    "partition": {"cells", "prototypes", "confusion", "class_roc", "class_calibration", "by_size", "convergence"},
    "resc": {"methods", "overlap", "roc", "calibration"},
}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield launched
        launched.close()


@pytest.mark.parametrize("task", FIGURES)
def test_the_page_opens_offline_without_errors(cli, signature, simulated, browser, task):
    command = (
        [*signature, "--permutations=2"] if task == "signature" else [task, simulated(task, samples=160) / "data.csv"]
    )
    quick = {"resc": {"resc.variants": "GA1", "resc.ensemble_size": 2, "cv.repeats": 1}}.get(task, {})
    run = cli.run(
        *command, "--cv", "--report", "--threads=1", settings={"cv.outer_folds": 2, "data.holdout_ratio": 0.2} | quick
    )
    assert {path.stem for path in (run.folder / "figures").iterdir()} == FIGURES[task]
    alone = shutil.copy(run.folder / "report.html", cli.folder / "alone.html")
    page, events = browser.new_page(), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("request", lambda request: events.append(request.url))
    page.goto(alone.as_uri())
    assert events == [alone.as_uri()]
    assert page.inner_text("h1").startswith("Out-of-fold")
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length") == len(FIGURES[task])
    methods = page.inner_text("#methods")
    assert f"{run.summary['cv'][run.summary['leading_metrics'][0]]:.3f}" in methods
    assert "2-fold cross-validation" in methods
    assert methods in run.details
    assert "train" not in page.locator("th").all_inner_texts()
    assert "numba" in page.inner_text("footer")


def test_awkward_names_stay_text_everywhere(cli, cohort):
    planted = pd.read_csv(cohort / "planted.tsv", sep="\t").feature
    X = pd.read_csv(cohort / "X.tsv", sep="\t", index_col=0).loc[planted[:5]].set_axis(AWKWARD)
    y = pd.read_csv(cohort / "y.tsv", sep="\t", index_col=0)["class"].map({"case": "+ve", "control": "-ve"})
    X.T.rename(index=lambda name: "=" + name).assign(y=y.to_numpy()).to_csv("table.csv")
    settings = {
        "ga.k_min": 5,
        "ga.population_size": 50,
        "data.feature_maximal_adj_pvalue": 1,
        "data.positive_class": "+ve",
    }
    run = cli.run("signature", "table.csv", "--algo=ga", "--report", "--format=table", settings=settings)
    page, terminal = (run.folder / "report.html").read_text(), " ".join(run.out.split())
    figure = ElementTree.parse(run.folder / "figures/frequency.svg")
    for name in AWKWARD[:4]:
        assert name in terminal
        assert name in [element.text for element in figure.iter()]
    assert "\x1b" not in run.out + run.err + page
    assert "<b>x" not in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert base64.b64encode((run.folder / "figures/frequency.svg").read_bytes()).decode() in page
    predicted = cli.ok("predict", run.folder, "table.csv").out
    for text in (predicted, *(path.read_text() for path in run.folder.glob("*.csv"))):
        for cell in (cell for row in csv.reader(io.StringIO(text)) for cell in row if cell[:1] in set("=+-@")):
            assert cell.lstrip("-")[0].isdigit()
    pd.read_csv(io.StringIO(predicted))[["sample", "prediction"]].to_csv("own.csv", index=False)
    assert "\naccuracy,1.0," in cli.ok("evaluate", run.folder, "table.csv", "--labels=own.csv").out


def test_a_replaced_run_keeps_no_stale_report_and_spares_other_files(cli, signature):
    cli.ok(*signature, "--cv", "-o", "out")
    assert cli.ok("report", "out").out == "out/report.html\n"
    (cli.folder / "out/figures/mine.svg").touch()
    cli.ok(*signature, "-o", "out", "--force")
    assert [path.name for path in cli.folder.glob("out/figures/*")] == ["mine.svg"]
    assert not {"report.html", "folds.csv"} & {path.name for path in cli.folder.glob("out/*")}
    assert "summary.json" in cli.refusal("report", ".")


def texts_of(run, figure):
    return [element.text for element in ElementTree.parse(run.folder / f"figures/{figure}.svg").iter() if element.text]


def test_the_roc_curve_has_the_baselines_and_no_training_samples(cli, cohort):
    command = ["signature", cohort / "X.tsv", "--labels", cohort / "y.tsv", "--report", "--threads=1"]
    run = cli.run(*command, "--baselines", settings={"cv.outer_folds": 2})
    legend = {text for text in texts_of(run, "roc") if "AUC" in text}
    aucs = {"Out-of-fold": run.summary["cv"], "Jury": run.summary["jury"]["cv"]}
    aucs |= {"Lasso": run.summary["baselines"]["lasso"], "Random forest": run.summary["baselines"]["random_forest"]}
    assert legend == {f"{name}, AUC {metrics['auc']:.3f}" for name, metrics in aucs.items()}
    parameters = (run.folder / "report.html").read_text().partition("Parameters that were used")[2]
    assert "resamples: 10" in parameters
    assert not [word for word in ("population_size", "inner_folds", "threshold_ci", str(cohort)) if word in parameters]

    untested = cli.run(*command)
    assert {path.stem for path in (untested.folder / "figures").iterdir()} == {"abundance", "frequency", "convergence"}
    assert "was not estimated" in untested.details


def test_values_that_are_no_abundances_get_no_plot_of_presence(cli, simulated):
    run = cli.run("signature", simulated("resc", features=5) / "data.csv", "--report")
    assert "Standardised value" in texts_of(run, "abundance")
    assert "Present in" not in texts_of(run, "abundance")


@pytest.mark.parametrize("task", FIGURES)
def test_the_closing_view_fits_one_screen_and_the_folder_has_the_rest(cli, simulated, task):
    folder = simulated(task, samples=160, features=30)
    table = [folder / "X.tsv", "--labels", folder / "y.tsv"] if task == "signature" else [folder / "data.csv"]
    quick = {"resc": {"resc.variants": "GA1", "cv.repeats": 1}, "partition": {"partition.generations": 0}}.get(task, {})
    view = cli.ok(
        task, *table, "--cv", "--threads=1", "--format=table", "-o", "out", settings={"cv.outer_folds": 2} | quick
    ).out
    assert sum(max(1, -(-len(line) // 120)) for line in view.splitlines()) <= 24
    assert view.startswith("\nOut-of-fold")
    assert view.endswith("Next: gaforge report out, or gaforge predict out NEW_TABLE\n")
    details = (cli.folder / "out/details.txt").read_text()
    assert view.splitlines()[1] in details
    assert "Performance" in details


def test_the_methods_name_each_step_that_shaped_the_result(cli, simulated):
    frame = pd.read_csv(simulated("resc", features=4) / "data.csv")
    frame.loc[:6, "x2"] = None
    frame.loc[20:22, "class"] = None
    frame.to_csv("gappy.csv", index=False)
    methods = cli.run(
        "select", "gappy.csv", "--fitness=bic", "--keep=x3", "--max-features=2", "--recall=0.9"
    ).details.splitlines()[-1]
    for phrase in (
        "449 samples",
        "further 3 samples",
        "7 missing values",
        "by the BIC",
        "at most 2",
        "x3 had to stay",
        "90% of the cases",
    ):
        assert phrase in methods
