"""What a terminal shows at the end of a run."""

import shlex
import shutil
from typing import TextIO

import click

from gaforge.report.text import RunText, grid_lines, paragraphs
from gaforge.runs.display import shown
from gaforge.runs.folder import Destination

_WIDTH_OF_A_LOG = 120


def closing_view(text: RunText, destination: Destination, n_warnings: int, stream: TextIO, with_results: bool) -> str:
    """`with_results` lets Gpredomics' keys on what to display add their tables."""
    config = text.config
    is_terminal = stream.isatty()
    width = shutil.get_terminal_size().columns if is_terminal else _WIDTH_OF_A_LOG
    sections = text.screen(n_warnings, _next_steps(text, destination), width, wraps=is_terminal)
    if with_results and ("n_model_to_display" in config.general.model_fields_set or config.voting.complete_display):
        sections = [*map(grid_lines, text.results()), *sections]
    if is_terminal and config.general.display_colorful:
        sections = [[click.style(lines[0], bold=True), *lines[1:]] for lines in sections if lines]
    return "\n" + paragraphs(sections)


def _next_steps(text: RunText, destination: Destination) -> list[str]:
    if destination.table_only:
        return [f"Saved the results table alone, in {shown(destination.path)}. Give -o a folder to keep the model."]
    folder = shown(shlex.quote(str(destination.path)))
    has_report = text.config.general.report
    lines = [f"Saved in {folder}; {'report.html and details.txt have' if has_report else 'details.txt has'} it all."]
    steps = [] if has_report else [f"gaforge report {folder}"]
    if "best" in text.outcome.saved.models:
        steps.append(f"gaforge {text.findings.later_command()} {folder} NEW_TABLE")
    return lines + [f"Next: {', or '.join(steps)}"] * bool(steps)
