"""gaforge transform"""

from typing import Any

import click

from gaforge.cli.options import file_options, format_option, later_label_options, later_table_options
from gaforge.cli.predict import print_rows


@click.command(epilog="Example: gaforge transform runs/chosen today.csv | gaforge partition - --target churn")
@click.argument("run")
@click.argument("data")
@later_label_options
@file_options
@later_table_options
@format_option
def transform(run: str, data: str, labels: str, output_format: str, **keys: Any) -> None:
    """Cut a table to a saved model's features, with its ids and target.

    RUN is a run folder or its model.json. DATA needs no labels.
    """
    from gaforge.applying import reduced_table
    from gaforge.config.load import model_config

    print_rows(reduced_table(run, data, labels, model_config(keys)), output_format)
