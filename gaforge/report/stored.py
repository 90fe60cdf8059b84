"""A run folder, read back."""

import contextlib
import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.config.document import Document
from gaforge.config.gpredomics import without_inert
from gaforge.data.cells import clean
from gaforge.data.taxonomy import namesakes
from gaforge.errors import InputError
from gaforge.files import read_text
from gaforge.protocol import task_named
from gaforge.runs.display import with_short_names
from gaforge.runs.migrations import migrated_summary
from gaforge.runs.saved import read_versioned
from gaforge.runs.summary import Summary

_TEXT_COLUMNS = (
    "sample",
    "split",
    "truth",
    "prediction",
    "feature",
    "class",
    "nearest_row",
    "method",
    "formula",
    "features",
    "set_n",
)


class StoredRun:
    def __init__(self, folder: Path) -> None:
        if not (folder / "summary.json").is_file():
            raise InputError(f"{folder} is not a run folder: it has no summary.json.")
        self.folder = folder
        plain = read_versioned(str(folder / "summary.json"))
        self._files = plain.get("files", ())
        parameters = read_text(str(folder / "param.yaml")).read()
        try:
            self.config = Config.model_validate(without_inert(Document(parameters, "param.yaml").value))
            plots = json.load(read_text(str(folder / "plots.json"))) if self.has("plots.json") else {}
            plain = migrated_summary(plain, self.config)
            summary = TypeAdapter(Summary).validate_python(plain)
            findings = TypeAdapter(task_named(summary.task).FINDINGS).validate_python(plain)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"summary.json, param.yaml or plots.json in {folder} is damaged: {error!s:.500}") from None
        self._tables: dict[str, dict[str, Array]] = {}
        # A run of format 1 did not record which lineages end alike.
        listed: Any = self._read("features.csv").get("feature", []) if self.has("features.csv") else []
        self._namesakes = summary.namesakes or namesakes(listed)
        self.summary: Summary = with_short_names(summary, self._namesakes)
        self.findings: Any = with_short_names(findings, self._namesakes)
        """Of the task's own type."""
        self.plots: dict[str, Any] = with_short_names(plots, self._namesakes)

    def has(self, name: str) -> bool:
        return name in self._files

    def table(self, name: str) -> dict[str, Array]:
        """Columns of numbers, with NaN for an empty cell, or of text."""
        if name not in self._tables:
            columns = self._read(name)
            columns.pop("formula", None)  # thousands of long ones, which no page shows
            self._tables[name] = with_short_names(columns, self._namesakes)
        return self._tables[name]

    def _read(self, name: str) -> dict[str, Array]:
        csv.field_size_limit(2**26)
        header, *rows = csv.reader(read_text(str(self.folder / name)))
        return {clean(title): _column(title, cells) for title, *cells in zip(header, *rows, strict=False)}

    def predictions(self, split: str) -> dict[str, Array]:
        """Of the samples whose target is known. Truth and prediction are text."""
        table = self.table("predictions.csv")
        rows = (table["split"] == split) & (table["truth"] != "")
        return {name: cells[rows] for name, cells in table.items()}

    @property
    def held_out_split(self) -> str | None:
        return "out-of-fold" if self.summary.cv else "test" if self.summary.best.test else None

    def held_out(self) -> dict[str, Array]:
        """Each held-out sample once: the first repeat of a cross-validation, or else the test set."""
        part = self.predictions(self.held_out_split or "")
        return {name: cells[part["repeat"] == 1] for name, cells in part.items()} if self.summary.cv else part


def _column(title: str, cells: list[str]) -> Array:
    if title not in _TEXT_COLUMNS:
        with contextlib.suppress(ValueError):
            numbers = np.array([cell or "nan" for cell in cells], dtype=float)
            return numbers.astype(np.int64) if all(cell.isdigit() and len(cell) < 16 for cell in cells) else numbers
    return np.array([clean(cell) for cell in cells], dtype=object)
