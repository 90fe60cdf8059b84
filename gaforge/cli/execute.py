"""What `run` and the shortcuts do once their options are parsed."""

import contextlib
import logging
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gaforge import workflow
from gaforge.cli.messages import messages, write_error, write_result
from gaforge.cli.progress import watching
from gaforge.cli.view import closing_view
from gaforge.config import Config
from gaforge.config.load import command_line_config
from gaforge.errors import InputError, printable
from gaforge.evolution.checkpoints import Checkpoints
from gaforge.evolution.context import Context, Stop
from gaforge.report.text import RunText
from gaforge.runs.folder import OUTPUTS, claim, figure_files
from gaforge.runs.ownership import finished_digest


def execute(
    param: str | None,
    out: str | None,
    assignments: Sequence[str],
    force: bool,
    resume: bool,
    quiet: bool,
    output_format: str,
    **keys: Any,
) -> int:
    messages.hold()
    config = command_line_config(param, keys, assignments)
    general = config.general
    quiet = quiet or general.log_level in ("warn", "error", "off")
    messages.show_from("warn" if quiet and general.log_level not in ("error", "off") else general.log_level)
    inputs = [param or "", *config.data.paths()]

    stop = Stop()
    with (
        _stopping_gently(stop),
        claim(out, _label(config), inputs, _further_files(config), force=force, resume=resume) as destination,
    ):
        if destination.table_only and (config.resc.export or general.report):
            raise InputError(
                f"-o {out} writes the results table alone. Give -o a folder, for the report or resampled.csv."
            )
        finished = finished_digest(destination.path) if resume and not force else None
        checkpoints = Checkpoints(destination.workspace, force and not resume, finished)
        with watching(quiet, general.display_colorful) as watch:
            context = replace(Context.of(config), stop=stop, checkpoints=checkpoints, watch=watch)
            outcome = workflow.run(config, context)
        text = RunText(outcome)
        warnings = [printable(said) for said, level in messages.said.items() if level >= logging.WARNING]
        files = {"details.txt": text.details(warnings)} | outcome.files()
        if general.log_base:
            log = "".join(f"{printable(said)}\n" for said in messages.said)
            files[_log_name(config)] = f"{log}\n{files['details.txt']}"
        destination.save(files, outcome.streams)
        destination.interrupted = outcome.summary.interrupted
        if not destination.interrupted:
            checkpoints.forget()
        if general.report:
            from gaforge.report.page import write_report

            write_report(destination.path, force=True)

    n_shown = len(warnings) if general.log_level not in ("error", "off") else 0
    if output_format == "table":
        write_result(closing_view(text, destination, n_shown, sys.stdout, with_results=True), styled=True)
    elif not quiet:
        write_error(closing_view(text, destination, n_shown, sys.stderr, with_results=False))
    if output_format != "table":
        write_result(files["results.csv" if output_format == "csv" else "summary.json"])
    return 130 if stop.is_set() else 0


def _label(config: Config) -> str:
    return Path(config.general.save_exp).stem or config.general.task


def _further_files(config: Config) -> list[str]:
    log_files = [_log_name(config)] if config.general.log_base else []
    return log_files + (figure_files() if config.general.report else [])


def _log_name(config: Config) -> str:
    stem = re.sub(r"[^\w-]", "_", Path(config.general.log_base).name).lstrip("-")[:80] or "run"
    name = f"{stem}.{config.general.log_suffix or 'log'}"
    return f"{name}.log" if name in OUTPUTS else name


@contextlib.contextmanager
def _stopping_gently(stop: Stop) -> Iterator[None]:
    """The first signal ends the search after its current generation; a second ends the program."""

    def on_signal(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.request()

    names = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup, SIGHUP is ignored and must stay so.
    watched = [
        name for name in names if name != getattr(signal, "SIGHUP", None) or signal.getsignal(name) != signal.SIG_IGN
    ]
    previous = {name: signal.signal(name, on_signal) for name in watched}
    try:
        yield
    finally:
        for name, handler in previous.items():
            signal.signal(name, handler)
