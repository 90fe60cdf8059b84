"""Options that several commands share."""

import sys
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]
TASKS = click.Choice(["signature", "select", "partition", "resc"], case_sensitive=False)


def stack(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def key_option(flags: str, key: str, help: str, **settings: Any) -> Decorator:
    """An option that sets a key. The command receives it as `section__key`, and None when it is not given."""
    if not settings.get("is_flag"):
        settings.setdefault("metavar", "VALUE")
    settings.setdefault("default", () if settings.get("multiple") else None)
    return click.option(*flags.split(), key.replace(".", "__"), help=f"{help} [{key}]", **settings)


def _default_format(context: click.Context, option: click.Parameter, chosen: str | None) -> str:
    return chosen or ("table" if sys.stdout.isatty() else "csv")


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    callback=_default_format,
    help="What standard output gets. Default: a table on a terminal, else CSV.",
)
force_option = click.option("--force", is_flag=True, help="Replace existing files.")
set_option = click.option(
    "--set", "assignments", metavar="SECTION.KEY=VALUE", multiple=True, help="Set any key; repeatable."
)


def _as_list(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """As a list they replace a parameter file's values, where a tuple would add to them."""
    return list(values) or None


table_argument = click.argument("data__X", metavar="DATA...", nargs=-1, required=True, callback=_as_list)
file_options = stack(
    key_option("--id", "data.id", "Column of sample ids.", metavar="COLUMN"),
    key_option("--ignore", "data.ignore", "Columns to leave out; repeatable.", metavar="NAMES", multiple=True),
    key_option("--annotations", "data.sample_annotations", "File of sample ids and further columns.", metavar="FILE"),
    key_option("--sheet", "data.sheet", "Sheet of a workbook.", metavar="NAME"),
    key_option("--decimal", "data.decimal", "point or comma, where 1,234 could mean either.", metavar="MARK"),
    key_option("--taxonomy", "data.taxonomy", "File of feature ids and their lineages.", metavar="FILE"),
    key_option("--rank", "data.taxonomic_rank", "Rank to sum lineages to, such as genus.", metavar="RANK"),
    key_option("--kind", "data.kind", "counts, relative, intensities or values.", metavar="KIND"),
)
weight_option = key_option("--weight", "data.weight", "Column of sample weights.", metavar="COLUMN")
time_option = key_option(
    "--time", "data.time", "Column of follow-up times; the target is then the event.", metavar="COLUMN"
)
_LABEL_LIST: dict[str, Any] = {"metavar": "LABELS", "multiple": True, "callback": _as_list}
reading_options = stack(
    key_option("--target", "data.target", "Column to predict.", metavar="COLUMN"),
    time_option,
    key_option(
        "--labels",
        "data.y",
        "File of sample ids and labels; one for all tables, or one for each.",
        metavar="FILE",
        multiple=True,
        callback=_as_list,
    ),
    key_option("--adjust", "data.adjust", "signature: covariates, such as age,sex.", metavar="COLUMNS", multiple=True),
    weight_option,
    key_option("--positive-class", "data.positive_class", "Labels of the cases, or of the event.", **_LABEL_LIST),
    key_option("--negative-class", "data.negative_class", "Labels of the controls.", **_LABEL_LIST),
    key_option("--use", "data.use", "Columns that are features after all; repeatable.", metavar="NAMES", multiple=True),
    file_options,
)
later_table_options = stack(
    key_option("--absent-features", "data.absent_features", "zero treats a feature that DATA lacks as undetected."),
    key_option("--unknown-categories", "data.unknown_categories", "allow goes on past a category that is new."),
    key_option("--empty-columns", "data.empty_columns", "impute goes on past a needed column that is wholly empty."),
    key_option("--units", "data.units", "fractions, percentages, per_million, counts, or same as in training."),
)
later_label_options = stack(
    click.option("--labels", default="", metavar="FILE", help="File of sample ids and labels, if DATA has no target."),
    key_option("--target", "data.target", "Column of the labels, if not named as in training.", metavar="COLUMN"),
)
group_option = key_option(
    "--group-by", "cv.group_by", "Column whose rows belong together, or none. Default: found.", metavar="COLUMN"
)
grouping_options = stack(
    group_option,
    key_option("--study", "cv.study", "Column of studies; each is a fold.", metavar="COLUMN"),
    key_option(
        "--order-by",
        "cv.order_by",
        "Column of times to validate forwards in, or none. Default: found.",
        metavar="COLUMN",
    ),
)
run_options = stack(
    click.option(
        "-o", "--out", metavar="DIR", help="Run folder, or NAME.csv for the results alone. Default: under runs/."
    ),
    set_option,
    key_option("--seed", "general.seed", "Seed of every random choice.", metavar="N"),
    key_option("--threads", "general.thread_number", "Threads; the default is every core.", metavar="N"),
    key_option("--cv/--no-cv", "general.cv", "Estimate held-out performance by cross-validation.", is_flag=True),
    key_option("--repeats", "cv.repeats", "Cross-validations, each on other folds.", metavar="N"),
    grouping_options,
    key_option("--study-matrix", "cv.study_matrix", "Also train on each study, and test on each other.", is_flag=True),
    key_option("--permutations", "cv.permutations", "Label shuffles for a p-value.", metavar="N"),
    key_option("--baselines", "cv.baselines", "Compare with a lasso and a random forest.", is_flag=True),
    key_option("--scheduler", "general.scheduler", "Dask scheduler that runs the folds.", metavar="ADDRESS"),
    key_option("--report", "general.report", "Also write report.html.", is_flag=True),
    click.option("--resume", is_flag=True, help="Go on with the unfinished run in -o."),
    force_option,
    click.option("-q", "--quiet", is_flag=True, help="No progress and no messages but warnings."),
    format_option,
)
