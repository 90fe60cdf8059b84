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
from gaforge.report import verdict
from gaforge.runs.display import Grid, columns_grid, shown, with_short_names
from gaforge.runs.outcome import Outcome

_LONGEST_WHOLE_NAME = 45
_SPARE_ROWS = 50
"""A task may show a short table whole."""


def render(parts: Iterable[RenderableType], stream: TextIO, colour: bool = True) -> str:
    text, terminal = io.StringIO(), stream.isatty()
    width = shutil.get_terminal_size().columns if terminal else 120
    console = Console(
        file=text, force_terminal=terminal and colour, width=width, markup=False, emoji=False, highlight=False
    )
    for part in parts:
        console.print(part)
    return text.getvalue()


def table(grid: Grid) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, title=Text(grid.title, "bold") if grid.title else None, title_justify="left")
    for place, title in enumerate(grid.header):
        numeric = place > 0 and all(row[place][:1] in "0123456789-+" for row in grid.rows)
        is_name = place == 0 and all(len(row[0]) <= _LONGEST_WHOLE_NAME for row in grid.rows)
        drawn.add_column(Text(title), justify="right" if numeric else "left", overflow="fold", no_wrap=is_name)
    for row in grid.rows:
        drawn.add_row(*map(Text, row))
    return drawn


def columns_table(columns: Columns, title: str = "", most: int | None = None) -> Table:
    return table(columns_grid(columns, title, most))


def closing_view(outcome: Outcome, folder: Path, stream: TextIO, with_results: bool) -> str:
    config, namesakes = outcome.config, outcome.summary.namesakes
    summary = with_short_names(outcome.summary, namesakes)
    findings = with_short_names(outcome.findings, namesakes)

    def tables(name: str) -> Columns | None:
        columns = outcome.tables.get(name)
        if columns and name == "results.csv":  # it may have many thousands of long rows
            most = config.general.n_model_to_display
            columns = {title: cells[: most + _SPARE_ROWS if most else None] for title, cells in columns.items()}
        return with_short_names(columns, namesakes)

    headline, *more = verdict.verdict(summary, findings, config)
    title, *model = findings.model_lines(summary, config)
    parts: list[RenderableType] = [Text("\n" + headline, "bold"), *map(Text, more)]
    parts += [Text("\n" + title, "bold"), *(Text(line, "cyan") for line in model), Text()]
    parts += map(table, findings.model_grids(summary))
    parts += map(table, verdict.performance_grids(summary, findings, config))
    if with_results:
        parts += map(table, findings.closing_grids(tables, config))
    parts += map(Text, verdict.notes(summary, findings))
    parts.append(Text(f"Saved in {shown(folder)}" + ", with report.html" * config.general.report, "green"))
    return render(parts, stream, config.general.display_colorful)
