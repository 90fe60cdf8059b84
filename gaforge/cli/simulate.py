"""gaforge simulate"""

from pathlib import Path
from typing import Any

import click

from gaforge.cli.messages import write_error
from gaforge.cli.options import TASKS, force_option


@click.command(epilog="Example: gaforge simulate signature --samples 300 --seed 1 -o cohort")
@click.argument("task", type=TASKS)
@click.option("-o", "--out", default=".", metavar="DIR", help="Folder to write to. Default: the working directory.")
@click.option("--samples", "--rows", type=click.IntRange(10), help="Number of samples.")
@click.option("--features", type=click.IntRange(2), help="Number of features.")
@click.option(
    "--scenario", type=click.Choice(["easy", "medium", "hard"]), help="select: size and noise. Default: easy."
)
@click.option("--rare-share", type=click.FloatRange(0.001, 0.5), help="resc: share of the rare class. Default: 0.125.")
@click.option("--continuous", is_flag=True, default=None, help="signature: a continuous target.")
@click.option("--classes", type=click.IntRange(2, 200), help="signature: number of classes. Default: 2.")
@click.option("--survival", is_flag=True, default=None, help="signature: an event and its follow-up time.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@force_option
def simulate(task: str, out: str, force: bool, **options: Any) -> None:
    """Write simulated data with a known answer."""
    from gaforge.files import write_new_files
    from gaforge.simulate.files import simulated_files

    files = simulated_files(task, **{name: value for name, value in options.items() if value is not None})
    write_new_files({Path(out, name): text for name, text in files.items()}, force)
    write_error(f"Wrote simulated data: {', '.join(str(Path(out, name)) for name in files)}\n")
