"""gaforge inspect"""

from typing import Any

import click

from gaforge.cli.messages import write_result
from gaforge.cli.options import TASKS, grouping_options, key_option, reading_options, set_option, table_argument


@click.command(epilog="Example: gaforge inspect X.tsv --labels y.tsv")
@table_argument
@key_option("--task", "general.task", "Read it as this task would. Default: as the table suggests.", type=TASKS)
@reading_options
@grouping_options
@set_option
@click.option(
    "--format", "output_format", type=click.Choice(["table", "csv", "json"], case_sensitive=False), default="table"
)
def inspect(output_format: str, assignments: tuple[str, ...], **keys: Any) -> None:
    """Show how a table is read, and why, without searching."""
    from gaforge.config.load import command_line_config
    from gaforge.io import account
    from gaforge.io.training import load_for_inspection
    from gaforge.io.writing import csv_text, from_records, json_text

    is_stated = bool(keys["general__task"]) or any(text.startswith("general.task") for text in assignments)
    config = command_line_config(None, keys | {"general__task": keys["general__task"] or "signature"}, assignments)
    data, reading = load_for_inspection(config, is_stated)
    if output_format == "json":
        write_result(json_text(account.as_plain(reading, data)))
        return
    found = account.findings(reading, data)
    if output_format == "csv":
        write_result(csv_text(from_records(finding._asdict() for finding in found)))
    else:
        write_result(account.findings_text(found, reading.omics))
