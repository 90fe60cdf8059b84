"""gaforge predict and gaforge evaluate"""

from dataclasses import asdict
from typing import Any

import click

from gaforge.cli.messages import write_result
from gaforge.cli.options import (
    file_options,
    format_option,
    group_option,
    later_label_options,
    later_table_options,
    stack,
    time_option,
    weight_option,
)

model_options = stack(
    click.argument("run"),
    click.argument("data"),
    click.option(
        "--model",
        type=click.Choice(["best", "jury", "combined"]),
        help="Which saved model to use. Default: best, or combined where there are covariates.",
    ),
    click.option("--size", type=click.IntRange(1), metavar="N", help="Use the run's score card of at most N features."),
    file_options,
    later_table_options,
    format_option,
)


@click.command(epilog="Example: gaforge predict runs/demo new_samples.tsv > predictions.csv")
@model_options
@click.option(
    "--at",
    "times",
    type=float,
    multiple=True,
    metavar="TIME",
    help="Add the probability of no event up to that time; repeatable.",
)
@click.option("--explain", is_flag=True, help="Add each feature's part of the score.")
def predict(
    run: str,
    data: str,
    model: str | None,
    size: int | None,
    explain: bool,
    times: tuple[float, ...],
    output_format: str,
    **keys: Any,
) -> None:
    """Score new samples with a saved model.

    RUN is a run folder or its model.json. DATA needs no labels.
    """
    from gaforge.applying import read_for_model
    from gaforge.config.load import model_config
    from gaforge.runs.outcome import prediction_table

    saved, samples = read_for_model(run, model, size, data, None, model_config(keys))
    prediction = saved.predict(samples)
    prediction.extra |= {f"survival_{time:.12g}": saved.survival(prediction, time) for time in times}
    if explain:
        prediction.extra |= saved.contributions(samples)
    print_rows(prediction_table(samples, prediction), output_format)


def print_rows(columns: dict[str, Any], output_format: str) -> None:
    records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    _print(columns, list(records) if output_format == "json" else None, output_format)


@click.command(epilog="Example: gaforge evaluate runs/demo cohort2.tsv --labels cohort2_labels.tsv")
@model_options
@later_label_options
@time_option
@weight_option
@group_option
def evaluate(
    run: str, data: str, model: str | None, size: int | None, labels: str, output_format: str, **keys: Any
) -> None:
    """Measure a saved model on labelled samples, with 95% intervals."""
    import numpy as np

    from gaforge.applying import read_for_model
    from gaforge.config.load import model_config
    from gaforge.errors import InputError
    from gaforge.validation.intervals import breakdown, of_test_set

    saved, samples = read_for_model(run, model, size, data, labels, model_config(keys))
    prediction = saved.predict(samples)
    metrics = samples.target.measure(prediction)
    if not metrics and len(samples.target.known):
        raise InputError(f"Nothing can be measured on {data}: it has {samples.target.in_words()}.")
    if not metrics:
        known = f"one of the labels {', '.join(samples.classes)}" if samples.classes else "a value"
        raise InputError(
            f"No sample of {data} has {known} under '{samples.target.name or 'class'}'. Name the column with --target, or give --labels."
        )
    intervals = of_test_set(samples.target, prediction, metrics, np.random.default_rng(0), samples.design)
    found = {"n_samples": len(samples.labelled())} | metrics
    parts = breakdown("test", samples, prediction)
    rows = found | (parts.figures() if parts else {})
    if parts and (ratio := parts.hazard_ratio):
        intervals["hazard_ratio"] = (ratio.low, ratio.high)
    low, high = ([intervals[name][end] if name in intervals else None for name in rows] for end in (0, 1))
    columns = {"metric": list(rows), "value": list(rows.values()), "low": low, "high": high}
    as_json = rows | {"intervals": intervals} | ({"breakdown": asdict(parts)} if parts else {})
    _print(columns, as_json, output_format)
    if parts and output_format == "table":
        from gaforge.report.grids import breakdown_grids
        from gaforge.report.text import grid_lines, paragraphs
        from gaforge.runs.display import shown

        grids = breakdown_grids(parts, [shown(label) for label in samples.classes or ()])
        write_result("\n" + paragraphs(map(grid_lines, grids)))


def _print(columns: dict[str, Any], as_json: Any, output_format: str) -> None:
    from gaforge.io.writing import csv_text, json_text

    if output_format == "table":
        from gaforge.report.text import grid_lines, paragraphs
        from gaforge.runs.display import columns_grid

        write_result(paragraphs([grid_lines(columns_grid(columns))]))
    else:
        write_result(csv_text(columns) if output_format == "csv" else json_text(as_json))
