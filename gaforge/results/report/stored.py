"""A run folder, read back."""

import contextlib
import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.config.document import Document
from gaforge.data.cells import clean
from gaforge.data.taxonomy import namesakes
from gaforge.errors import InputError
from gaforge.files import read_text
from gaforge.results.display import with_short_names
from gaforge.results.saved import read_versioned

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
        self.folder, self.summary = folder, read_versioned(str(folder / "summary.json"))
        self.parameters = read_text(str(folder / "param.yaml")).read()
        try:
            self.config = Config.model_validate(Document(self.parameters, "param.yaml").value)
            self.plots: dict[str, Any] = (
                json.load(read_text(str(folder / "plots.json"))) if self.has("plots.json") else {}
            )
        except ValueError as error:
            raise InputError(f"param.yaml or plots.json in {folder} is damaged: {error}") from None
        self._tables: dict[str, dict[str, Array]] = {}
        # A run of format 1 did not record which lineages end alike.
        listed: Any = self._read("features.csv").get("feature", []) if self.has("features.csv") else []
        self._namesakes = self.summary.pop("namesakes", None) or namesakes(listed)
        self.summary = with_short_names(self.summary, self._namesakes)
        self.plots = with_short_names(self.plots, self._namesakes)

    def has(self, name: str) -> bool:
        return name in self.summary.get("files", ())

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
        """Of the samples whose target is known. For a regression, truth and prediction are numbers."""
        table = self.table("predictions.csv")
        rows = (table["split"] == split) & (table["truth"] != "")
        found = {name: cells[rows] for name, cells in table.items()}
        return (
            found
            if self.summary["classes"]
            else found | {name: found[name].astype(float) for name in ("truth", "prediction")}
        )

    @property
    def most_honest_split(self) -> str:
        return "out-of-fold" if self.summary["cv"] else "test" if self.summary["best"]["test"] else "train"


def _column(title: str, cells: list[str]) -> Array:
    if title not in _TEXT_COLUMNS:
        with contextlib.suppress(ValueError):
            numbers = np.array([cell or "nan" for cell in cells], dtype=float)
            return numbers.astype(np.int64) if all(cell.isdigit() and len(cell) < 16 for cell in cells) else numbers
    return np.array([clean(cell) for cell in cells], dtype=object)
