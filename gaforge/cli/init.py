"""gaforge init"""

from pathlib import Path

import click

from gaforge.cli.messages import write_error, write_result
from gaforge.cli.options import TASKS, force_option


@click.command(epilog="Example: gaforge init signature -o param.yaml")
@click.argument("task", type=TASKS, default="signature")
@click.option("-o", "--out", default="param.yaml", show_default=True, metavar="FILE", help="- is standard output.")
@click.option("--all", "every_key", is_flag=True, help="List every key of the task.")
@click.option("--schema", is_flag=True, help="Print the JSON Schema of parameter files, for an editor.")
@force_option
def init(task: str, out: str, every_key: bool, schema: bool, force: bool) -> None:
    """Write a short commented parameter file."""
    from gaforge.config.reference import schema_text
    from gaforge.config.template import template
    from gaforge.files import write_new_files

    if schema:
        write_result(schema_text())
    elif out == "-":
        write_result(template(task, every_key))
    else:
        write_new_files({Path(out): template(task, every_key)}, force)
        write_error(f"Wrote {out}. Name your table in it, then: gaforge run {out}\n")
