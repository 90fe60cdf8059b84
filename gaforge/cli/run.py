"""gaforge run"""

from typing import Any

import click

from gaforge.cli.options import reading_options, run_options


@click.command(epilog="Example: gaforge run param.yaml --set general.seed=7 -o runs/seed7")
@click.argument("param", default="param.yaml")
@reading_options
@run_options
def run(param: str, **options: Any) -> int:
    """Run a parameter file.

    PARAM is a gaforge or a Gpredomics file, param.yaml by default.
    """
    from gaforge.cli.execute import execute

    return execute(param, **options)
