"""Tables for a terminal. Users' text never passes through rich's markup."""

import io
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from gaforge.arrays import Columns
from gaforge.results import digest
from gaforge.results.display import shown, with_short_names
from gaforge.results.outcome import Outcome

_FURTHER_TABLES = {
    "importance.csv": ("Importance", ("feature", "importance", "spread", "measured_on", "fbm_prevalence", "direction")),
    "jury.csv": ("Experts", ("rank", "fit", "k", "language", "data_type", "formula")),
}


def render(parts: Iterable[RenderableType], stream: TextIO, colour: bool = True) -> str:
    text, terminal = io.StringIO(), stream.isatty()
    width = shutil.get_terminal_size().columns if terminal else 120
    console = Console(
        file=text, force_terminal=terminal and colour, width=width, markup=False, emoji=False, highlight=False
    )
    for part in parts:
        console.print(part)
    return text.getvalue()


def table(grid: digest.Grid) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, title=Text(grid.title, "bold") if grid.title else None, title_justify="left")
    for place, title in enumerate(grid.header):
        numeric = place > 0 and all(row[place][:1] in "0123456789-" for row in grid.rows)
        drawn.add_column(Text(title), justify="right" if numeric else "left", overflow="fold")
    for row in grid.rows:
        drawn.add_row(*map(Text, row))
    return drawn


def columns_table(columns: Columns, title: str = "", most: int | None = None) -> Table:
    return table(digest.columns_grid(columns, title, most))


def _method_tables(outcome: Outcome) -> list[Table]:
    results = outcome.tables["results.csv"]
    shown_columns = ("method", "selection", "crossover", "overlap", "N1", "N3", "CM_minority")
    sets = {name: results[name] for name in shown_columns if name in results}
    tables = [columns_table(sets, "Choices of Set_N; lower is better", sum(fit is not None for fit in results["fit"]))]
    return tables + ([table(digest.comparison_grid(outcome.summary))] if outcome.summary["comparison"] else [])


def closing_view(outcome: Outcome, folder: Path, stream: TextIO, with_results: bool) -> str:
    config, namesakes = outcome.config, outcome.summary["namesakes"]
    summary = with_short_names(outcome.summary, namesakes)

    def named_table(columns: Columns, title: str, most: int | None = None) -> Table:
        first_rows = {name: cells[:most] for name, cells in columns.items()}
        return columns_table(with_short_names(first_rows, namesakes), title)

    headline, *more = digest.verdict(summary, config)
    title, *model = digest.model_lines(summary, config)
    parts: list[RenderableType] = [Text("\n" + headline, "bold"), *map(Text, more)]
    parts += [
        Text("\n" + title, "bold"),
        *(Text(line, "cyan") for line in model),
        Text(),
        *([table(digest.metric_grid(summary))] if summary["best"]["train"] else []),
    ]
    if with_results:
        results = {name: cells for name, cells in outcome.tables["results.csv"].items() if name != "n_samples"}
        title = "Best first; fit is the search's own score, not performance"
        if summary["task"] == "resc":
            parts += _method_tables(outcome)
        elif summary["task"] == "partition":
            weightiest = {name.partition("=")[0] for name in outcome.tables["features.csv"]["feature"][:4]}
            columns = enumerate(outcome.tables["centroids.csv"].items())
            prototypes = {name: cells for place, (name, cells) in columns if place < 5 or name in weightiest}
            parts.append(named_table(prototypes, "Prototypes, with the columns that weigh most"))
        else:
            parts.append(named_table(results, title, config.general.n_model_to_display or None))
        most = None if config.voting.complete_display else 20
        parts += [
            named_table(
                {column: cells for column, cells in outcome.tables[name].items() if column in kept}, title, most
            )
            for name, (title, kept) in _FURTHER_TABLES.items()
            if name in outcome.tables and (name != "jury.csv" or config.voting.complete_display)
        ]
    parts += map(Text, digest.notes(summary, config))
    parts.append(Text(f"Saved in {shown(folder)}" + ", with report.html" * config.general.report, "green"))
    return render(parts, stream, config.general.display_colorful)
