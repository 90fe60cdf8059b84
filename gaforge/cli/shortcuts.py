"""One command per task. Each builds the configuration that a parameter file would."""

from typing import Any

import click

from gaforge.cli.options import key_option, run_options, stack

table_options = stack(
    click.argument("data__X", metavar="DATA"),
    key_option("--target", "data.target", "Column to predict.", metavar="COLUMN"),
    key_option("--labels", "data.y", "File of sample ids and labels.", metavar="FILE"),
    key_option("--test", "data.Xtest", "Test table.", metavar="FILE"),
    key_option("--test-labels", "data.ytest", "Its label file.", metavar="FILE"),
    key_option("--positive-class", "data.positive_class", "Label of the cases.", metavar="LABEL"),
)


def _execute(task: str, options: dict[str, Any]) -> int:
    from gaforge.cli.execute import execute

    return execute(None, general__task=task, **options)


@click.command(epilog="Example: gaforge signature X.tsv --labels y.tsv --cv")
@table_options
@key_option("--algo", "general.algo", "The search.")
@key_option("--language", "general.language", "Any of bin,ter,ratio,pow2.")
@key_option("--data-type", "general.data_type", "Any of raw,prev,log,zscore.")
@key_option("--fit", "general.fit", "What the search maximises.")
@run_options
def signature(**options: Any) -> int:
    """Find a few features that, added or divided, separate cases from controls."""
    return _execute("signature", options)
