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
    return click.option(*flags.split(), key.replace(".", "__"), default=None, help=f"{help} [{key}]", **settings)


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
run_options = stack(
    click.option(
        "-o", "--out", metavar="DIR", help="Run folder, or NAME.csv for the results alone. Default: under runs/."
    ),
    click.option("--set", "assignments", metavar="SECTION.KEY=VALUE", multiple=True, help="Set any key; repeatable."),
    key_option("--seed", "general.seed", "Seed of every random choice.", metavar="N"),
    key_option("--threads", "general.thread_number", "Threads; the default is every core.", metavar="N"),
    key_option("--cv/--no-cv", "general.cv", "Estimate held-out performance by cross-validation.", is_flag=True),
    key_option("--repeats", "cv.repeats", "Cross-validations, each on other folds.", metavar="N"),
    key_option("--group-by", "cv.group_by", "Never split the samples that share this column.", metavar="COLUMN"),
    key_option("--permutations", "cv.permutations", "Label shuffles for a p-value.", metavar="N"),
    key_option("--baselines", "cv.baselines", "Compare with a lasso and a random forest.", is_flag=True),
    key_option("--scheduler", "general.scheduler", "Dask scheduler that runs the folds.", metavar="ADDRESS"),
    key_option("--report", "general.report", "Also write report.html.", is_flag=True),
    click.option("--resume", is_flag=True, help="Go on with the unfinished run in -o."),
    force_option,
    click.option("-q", "--quiet", is_flag=True, help="No progress and no messages but warnings."),
    format_option,
)
