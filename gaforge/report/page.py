"""The HTML report: one page that needs nothing else, built from a run folder alone."""

import base64
import os
import tempfile
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gaforge.arrays import Columns
from gaforge.errors import InputError
from gaforge.files import refuse_existing, write_files
from gaforge.report import verdict
from gaforge.report.grids import performance_grids
from gaforge.report.methods import methods_paragraph
from gaforge.report.parameters import used_parameters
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
    summary = run.summary
    findings = run.findings
    config = run.config

    def tables(name: str) -> Columns | None:
        return run.table(name) if run.has(name) else None

    grids = performance_grids(summary, findings, config, with_training=False) + findings.report_grids(tables)
    return environment.get_template("page.html").render(
        task=summary.task,
        table=shown(Path(config.data.X).name),
        estimates=verdict.estimates(summary, findings, config),
        worries=verdict.worries(summary, findings, config),
        model=findings.model_lines(summary, config),
        model_grids=[grid for grid in findings.model_grids(summary) if grid.rows],
        grids=[grid for grid in grids if grid.rows],
        notes=verdict.notes(summary, findings),
        figures=figures,
        parameters=used_parameters(summary, config),
        methods=methods_paragraph(summary, findings, config),
        versions=summary.versions,
    )
