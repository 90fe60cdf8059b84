"""gaforge predict and gaforge evaluate"""

import sys
from typing import Any

import click

from gaforge.cli.messages import write_result
from gaforge.cli.options import format_option, stack

model_options = stack(
    click.argument("run"),
    click.argument("data"),
    click.option("--model", type=click.Choice(["best", "jury"]), default="best", help="Which saved model to use."),
    click.option(
        "--absent-features",
        type=click.Choice(["refuse", "zero"]),
        default="refuse",
        help="zero treats a feature that DATA lacks as undetected.",
    ),
    click.option(
        "--units",
        type=click.Choice(["fractions", "percentages", "counts"]),
        help="Units of an abundance table, where its totals do not tell them.",
    ),
    format_option,
)


@click.command(epilog="Example: gaforge predict runs/demo new_samples.tsv > predictions.csv")
@model_options
def predict(output_format: str, **options: Any) -> None:
    """Score new samples with a saved model.

    RUN is a run folder or its model.json. DATA needs no labels.
    """
    from gaforge.results.outcome import prediction_table
    from gaforge.results.saved import apply_model

    data, prediction = apply_model(labels=None, **options)
    columns = prediction_table(data, prediction)
    records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    _print(columns, list(records) if output_format == "json" else None, output_format)


@click.command(epilog="Example: gaforge evaluate runs/demo cohort2.tsv --labels cohort2_labels.tsv")
@model_options
@click.option("--labels", default="", metavar="FILE", help="File of sample ids and labels, if DATA has no target.")
def evaluate(output_format: str, **options: Any) -> None:
    """Measure a saved model on labelled samples."""
    from gaforge.errors import InputError
    from gaforge.results.saved import apply_model
    from gaforge.stats.metrics import measure

    data, prediction = apply_model(**options)
    metrics = measure(data.y, prediction, len(data.classes) if data.classes else None)
    if not metrics:
        known = f"one of the labels {', '.join(data.classes)}" if data.classes else "a value"
        raise InputError(
            f"No sample of {options['data']} has {known} under '{data.target or 'class'}'. Add that column, or give --labels."
        )
    found = {"n_samples": len(data.labelled())} | metrics
    _print({"metric": list(found), "value": list(found.values())}, found, output_format)


def _print(columns: dict[str, Any], as_json: Any, output_format: str) -> None:
    from gaforge.results.outcome import json_text
    from gaforge.tables.writing import csv_text

    if output_format == "table":
        from gaforge.cli.view import columns_table, render

        write_result(render([columns_table(columns)], sys.stdout), styled=True)
    else:
        write_result(csv_text(columns) if output_format == "csv" else json_text(as_json))
