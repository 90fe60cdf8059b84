"""gaforge fbm"""

import click

from gaforge.cli.messages import write_result

METHODS = ["wilson", "wald", "wald_continuity", "blaise", "agresti_coull", "clopper_pearson"]


@click.command(epilog="Example: gaforge run param.yaml | gaforge fbm - --ci wilson | head")
@click.argument("results")
@click.option("--ci", type=click.Choice(METHODS, case_sensitive=False), default="wilson", help="Binomial interval.")
@click.option("--alpha", type=click.FloatRange(0, 1, min_open=True, max_open=True), default=0.05, show_default=True)
@click.option("--n", type=click.IntRange(1, 10**12), help="Samples behind the fit. Default: the n_samples column.")
@click.option("--column", default="fit", show_default=True, help="Column of the fit; higher is better.")
def fbm(results: str, ci: str, alpha: float, n: int | None, column: str) -> None:
    """Keep the rows that are not significantly worse than the best.

    RESULTS is a run folder, any CSV with a fit column, or - for standard input. Kept rows are printed unchanged.
    """
    from gaforge.runs.family_filter import family_rows

    write_result(family_rows(results, "wald_continuity" if ci == "blaise" else ci, alpha, n, column))
