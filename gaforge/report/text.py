"""A run as plain text: all of it for details.txt, and one screen of it for the end of a command."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable

from gaforge.arrays import Columns
from gaforge.report import verdict
from gaforge.report.grids import performance_grids
from gaforge.report.methods import methods_paragraph
from gaforge.runs.display import Grid, with_short_names
from gaforge.runs.outcome import Outcome

SCREEN_LINES = 24
_FEWEST_ROWS = 5
"""Of the model's table, however much else there is to say."""
_SPARE_ROWS = 50
"""A task may show a short table whole."""
_GAP = "  "
_NARROWEST_CUT = 16


class RunText:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.config = outcome.config
        self.namesakes = outcome.summary.namesakes
        self.summary = with_short_names(outcome.summary, self.namesakes)
        self.findings = with_short_names(outcome.findings, self.namesakes)

    def details(self, warnings: list[str]) -> str:
        summary = self.summary
        findings = self.findings
        config = self.config
        grids = findings.model_grids(summary) + performance_grids(summary, findings, config)
        sections = [
            verdict.estimates(summary, findings, config),
            [*verdict.worries(summary, findings, config), *warnings],
            findings.model_lines(summary, config),
            *map(grid_lines, [*grids, *self.results()]),
            verdict.notes(summary, findings),
            [methods_paragraph(summary, findings, config)],
        ]
        return paragraphs(sections)

    def results(self) -> list[Grid]:
        return self.findings.closing_grids(self._table, self.config)

    def screen(self, n_warnings: int, ending: list[str], width: int, wraps: bool) -> list[list[str]]:
        """The estimate, the model, what to worry about, and `ending`. The model's table gets the lines that are left."""
        summary = self.summary
        findings = self.findings
        config = self.config
        estimates = verdict.estimates(summary, findings, config)
        worries = verdict.worries(summary, findings, config)
        worries += [f"There {'is 1 warning' if n_warnings == 1 else f'are {n_warnings} warnings'} above."] * bool(
            n_warnings
        )
        worries = ["Bear in mind", *(f"- {line}" for line in worries)] if worries else []
        model = findings.brief_lines(summary, config)
        if wraps:
            estimates, model, worries = (_wrapped(lines, width) for lines in (estimates, model, worries))
        if grid := findings.brief_grid(summary, self._table):
            sections = [section for section in (estimates, model, worries, ending) if section]
            taken = sum(1 + sum(math.ceil(len(line) / width) for line in section) for section in sections)
            room = max(SCREEN_LINES - taken - 1, _FEWEST_ROWS + 1)
            shown = len(grid.rows) if len(grid.rows) <= room else room - 1
            model += grid_lines(Grid("", grid.header, grid.rows[:shown]), width)
            model += [f"{_GAP}… and {len(grid.rows) - shown:,} more"] * (shown < len(grid.rows))
        return [section for section in (estimates, model, worries, ending) if section]

    def _table(self, name: str) -> Columns | None:
        columns = self.outcome.tables.get(name)
        most = self.config.general.n_model_to_display
        if columns and name == "results.csv" and most:  # it may have many thousands of long rows
            columns = {title: cells[: most + _SPARE_ROWS] for title, cells in columns.items()}
        return with_short_names(columns, self.namesakes)


def _wrapped(lines: list[str], width: int) -> list[str]:
    return [
        part for line in lines for part in textwrap.wrap(line, width, subsequent_indent=_GAP, break_on_hyphens=False)
    ]


def paragraphs(sections: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def grid_lines(grid: Grid, width: int | None = None) -> list[str]:
    """Within `width`, long text is cut short and then the last columns are left out."""
    if not grid.rows:
        return []
    columns = [list(cells) for cells in zip(grid.header, *grid.rows, strict=True)]
    widths = [max(map(_width, cells)) for cells in columns]
    while width and (excess := sum(widths) + len(_GAP) * len(widths) - width) > 0 and len(widths) > 1:
        widest = widths.index(max(widths))
        if widths[widest] > 2 * _NARROWEST_CUT or (widths[widest] > _NARROWEST_CUT and len(widths) <= 3):
            widths[widest] = max(widths[widest] - excess, _NARROWEST_CUT * (1 + (len(widths) > 3)))
        else:
            widths.pop()
    aligned = []
    for place, (cells, room) in enumerate(zip(columns, widths, strict=False)):
        is_numeric = place > 0 and all(cell[:1] in "0123456789-+" for cell in cells[1:])
        aligned.append([_padded(cell, room, is_numeric) for cell in cells])
    return [grid.title] * bool(grid.title) + [(_GAP + _GAP.join(row)).rstrip() for row in zip(*aligned, strict=True)]


def _padded(cell: str, room: int, to_the_right: bool) -> str:
    while _width(cell) > room:
        cell = cell[: min(len(cell) - 2, room - 1)] + "…"
    padding = " " * (room - _width(cell))
    return padding + cell if to_the_right else cell + padding


def _width(text: str) -> int:
    """On a terminal, where East Asian letters take two places."""
    return len(text) + (0 if text.isascii() else sum(unicodedata.east_asian_width(letter) in "WF" for letter in text))
