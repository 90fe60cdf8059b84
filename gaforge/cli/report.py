"""gaforge report"""

from pathlib import Path

import click

from gaforge.cli.messages import write_result
from gaforge.cli.options import force_option


@click.command(epilog="Example: gaforge report runs/demo")
@click.argument("run", type=click.Path(path_type=Path))
@force_option
def report(run: Path, force: bool) -> None:
    """Write a run's report.html, and its figures as SVG files.

    RUN is a run folder. The page is self-contained and works offline.
    """
    from gaforge.report.page import write_report

    write_result(f"{write_report(run.parent if run.name == 'model.json' else run, force)}\n")
