"""Where a run's files go: claimed before the search, filled at once after it."""

import contextlib
import itertools
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gaforge.errors import InputError
from gaforge.evolution.checkpoints import Checkpoints
from gaforge.files import refuse_existing, write_files
from gaforge.runs.ownership import checksummed, own_files, sealed

OUTPUTS = (
    "summary.json",
    "results.csv",
    "model.json",
    "details.txt",
    "param.yaml",
    "predictions.csv",
    "history.csv",
    "features.csv",
    "coefficients.csv",
    "folds.csv",
    "cv_fbm.csv",
    "jury.csv",
    "importance.csv",
    "report.csv",
    "reduced.csv",
    "plots.json",
    "report.html",
    "stability.csv",
    "scorecard.csv",
    "sizes.csv",
    "study_matrix.csv",
    "directions.csv",
    "centroids.csv",
    "resampled.csv",
)
"""Every name that a run may write, but for its log and its figures."""
FIGURES = (
    "roc", "class_roc", "calibration", "scores", "predicted", "confusion", "kaplan_meier", "studies", "permutations",
    "convergence", "family", "frequency", "abundance", "fit_by_size", "by_size", "inclusion", "cells", "prototypes",
    "methods", "overlap", "class_calibration",
)  # fmt: skip


@dataclass
class Destination:
    path: Path
    inputs: Sequence[str]
    interrupted: bool = False
    may_replace: bool = False
    """Whether a lone results table may replace a file that differs from it."""

    @property
    def workspace(self) -> Path:
        """Holds the lock and the checkpoints while the run is unfinished."""
        return self.path.with_name(f".{self.path.name}.unfinished") if self.table_only else self.path / ".unfinished"

    @property
    def table_only(self) -> bool:
        return self.path.suffix.lower() == ".csv"

    def is_input(self, path: Path) -> bool:
        given = ("/dev/stdin" if name == "-" else name for name in self.inputs)
        return path.exists() and any(os.path.exists(name) and path.samefile(name) for name in given)

    def tidy(self) -> None:
        """The workspace stays only if there is something to resume, or results that a resumed run may replace."""
        checkpoints = Checkpoints(self.workspace)
        saved = {path.stem for path in checkpoints.files()}
        if not (saved - {"fingerprint"} or (saved and self.interrupted)):
            with contextlib.suppress(OSError):
                checkpoints.forget()
                (self.workspace / "lock").unlink()
                self.workspace.rmdir()

    def save(self, files: Mapping[str, str], streams: Mapping[str, Iterable[str]]) -> None:
        if self.table_only:
            if not (self.may_replace or _holds(self.path, files["results.csv"])):
                refuse_existing([self.path])
            write_files({self.path: files["results.csv"]})
            return
        removable = {path for path in own_files(self.path) if not self.is_input(path)}
        checksums: dict[str, str] = {}

        def summary_text() -> Iterator[str]:
            listed = {"files": sorted([*files, *streams]), "checksums": checksums}
            yield json.dumps(json.loads(files["summary.json"]) | listed, indent=2, ensure_ascii=False) + "\n"

        contents: dict[Path, Iterable[str]] = {
            self.path / name: checksummed(name, text, checksums)
            for name, text in {**streams, **files}.items()
            if name not in ("param.yaml", "summary.json")
        }
        # It names paths and threads, so its checksum would make the summaries of equal runs differ.
        parameters = sealed(files["param.yaml"], "# {}")
        if not _holds(self.path / "param.yaml", parameters):
            contents[self.path / "param.yaml"] = parameters
        contents[self.path / "summary.json"] = summary_text()
        write_files(contents, spared=[path for path in contents if path not in removable])
        stale = removable - {*contents, self.path / "param.yaml"}
        for path in stale:
            path.unlink(missing_ok=True)
        if any(path.suffix == ".svg" for path in stale):
            _remove_if_empty(self.path / "figures")


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode(errors="replace")


def figure_files() -> list[str]:
    return [f"figures/{name}.svg" for name in FIGURES]


@contextlib.contextmanager
def claim(
    out: str | None, label: str, inputs: Sequence[str], further_files: Sequence[str], *, force: bool, resume: bool
) -> Iterator[Destination]:
    if resume and not out:
        raise InputError("--resume needs the folder of the unfinished run. Name it with -o.")
    path = Path(out or "runs")
    if path.suffix.lower() in (".tsv", ".txt", ".xlsx", ".json", ".html") and not path.is_dir():
        raise InputError(f"-o takes a folder, or NAME.csv for the results table; {path} is neither.")
    with contextlib.ExitStack() as cleanup:
        try:
            path = path if out else _new_folder(label)
            destination = Destination(path, inputs)
            if not destination.table_only and (not out or not path.exists()):
                cleanup.callback(_remove_if_empty, path)
            destination.workspace.mkdir(parents=True, exist_ok=True)
            cleanup.enter_context(_locked(destination))
        except OSError as error:
            raise InputError(
                f"Results cannot be written to {path}: {error.strerror}. Choose another place with -o."
            ) from None
        cleanup.callback(destination.tidy)
        unfinished = bool(Checkpoints(destination.workspace).files())
        if unfinished and not (resume or force):
            raise InputError(f"{path} holds an unfinished run. Go on with --resume, or start anew with --force.")
        targets = [path] if destination.table_only else [path / name for name in (*OUTPUTS, *further_files)]
        _refuse_overwriting(destination, targets, force, resume)
        destination.may_replace = force or unfinished
        yield destination


def _new_folder(label: str) -> Path:
    stem = time.strftime("%Y-%m-%d_%H-%M-%S_") + re.sub(r"[^\w-]+", "_", label)[:80]
    Path("runs").mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _remove_if_empty(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.rmdir()


@contextlib.contextmanager
def _locked(destination: Destination) -> Iterator[None]:
    with open(destination.workspace / "lock", "a") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another run is writing to {destination.path}. Choose another place with -o."
                ) from None
            except OSError:  # some cluster file systems have no locks
                pass
        yield


def _refuse_overwriting(destination: Destination, targets: list[Path], force: bool, resumed: bool) -> None:
    for target in filter(destination.is_input, targets):
        repeats_itself = target.name == "param.yaml" and target.with_name("summary.json") in own_files(target.parent)
        if not repeats_itself:
            raise InputError(f"{target} is an input of this run, and its results would replace it. Choose another -o.")
    if force:
        return
    if not resumed:
        refuse_existing(targets)
    elif not destination.table_only:
        own = own_files(destination.path)
        refuse_existing(target for target in targets if target not in own)
