"""The HTML report: one page that needs nothing else, built from a run folder alone."""

import base64
import os
import tempfile
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gaforge.errors import InputError, printable
from gaforge.files import refuse_existing, write_files
from gaforge.report import verdict
from gaforge.report.stored import StoredRun
from gaforge.runs.display import shown
from gaforge.runs.ownership import own_files, sealed


def write_report(folder: Path, force: bool = False) -> Path:
    """Without `force`, only an unchanged report of the same folder is replaced."""
    run = StoredRun(folder)
    try:
        tempfile.gettempdir()
    except FileNotFoundError:  # matplotlib refuses to load without somewhere to write
        os.environ["MPLCONFIGDIR"] = str(folder / ".matplotlib")
    from gaforge.report.figures import draw_all

    try:
        figures = draw_all(run)
        page = _page(
            run,
            [(name, title, caption, base64.b64encode(svg.encode()).decode()) for name, title, caption, svg in figures],
        )
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"The files in {folder} are damaged or come from different runs ({error!r}).") from None
    contents = {folder / "figures" / f"{name}.svg": svg for name, _, _, svg in figures}
    contents[folder / "report.html"] = sealed(page + "\n", "<!-- {} -->")
    own = own_files(folder)
    spared = [path for path in contents if path not in own]
    if not force:
        refuse_existing(spared)
    write_files(contents, spared)
    return folder / "report.html"


def _page(run: StoredRun, figures: list[tuple[str, str, str, str]]) -> str:
    environment = Environment(
        loader=PackageLoader("gaforge.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    summary, findings, config = run.summary, run.findings, run.config
    grids = findings.model_grids(summary) + verdict.performance_grids(summary, findings, config)
    grids += findings.report_grids(lambda name: run.table(name) if run.has(name) else None)
    return environment.get_template("page.html").render(
        task=summary.task,
        table=shown(Path(config.data.X).name),
        verdict=verdict.verdict(summary, findings, config),
        model=findings.model_lines(summary, config),
        grids=[grid for grid in grids if grid.rows],
        notes=verdict.notes(summary, findings),
        figures=figures,
        parameters=printable(run.parameters),
        versions=summary.versions,
    )
