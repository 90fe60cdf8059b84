"""A finished run, and the text of its files."""

import json
import os.path
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import yaml

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.io.writing import csv_text, from_records, json_text, plain_data
from gaforge.runs.saved import SavedModel
from gaforge.runs.summary import Findings, Summary, as_plain
from gaforge.targets.prediction import Prediction


@dataclass
class Outcome:
    config: Config
    summary: Summary
    findings: Findings
    tables: dict[str, Columns]
    saved: SavedModel
    streams: dict[str, Iterator[str]]
    plots: dict[str, Any]

    def files(self) -> dict[str, str]:
        """summary.json comes last: a folder that has it is complete."""
        files = {name: csv_text(columns) for name, columns in self.tables.items()}
        files |= {"param.yaml": parameter_text(self.config), "model.json": self.saved.model_dump_json() + "\n"}
        if self.plots:
            files["plots.json"] = json.dumps(plain_data(self.plots), ensure_ascii=False) + "\n"
        return files | {"summary.json": json_text(as_plain(self.summary, self.findings))}


def parameter_text(config: Config) -> str:
    located = config.data.with_paths(lambda path: path if path in ("", "-") else os.path.abspath(path))
    plain = config.model_copy(update={"data": located}).plain()
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=1000)


def prediction_table(data: Dataset, prediction: Prediction, split: str | None = None) -> Columns:
    """With a split, the rows of predictions.csv; without, what `predict` prints."""
    known = {"split": [split] * len(data)} | data.target.truth_columns() if split else {}
    found = data.target.prediction_columns(prediction)
    if data.blank is not None:
        found = {name: np.where(data.blank, np.array(None), cells) for name, cells in found.items()}
    return {"sample": data.samples} | known | found


def report_table(summary: Summary, findings: Findings) -> Columns:
    """The counterpart of Gpredomics' CSV report."""
    counts = ("seed", "n_train", "n_test", "n_features", "n_preselected", "seconds")
    return from_records(
        {"section": name, "n_models": row.n_models, "model_k": row.k, "train_fit": row.fit}
        | {count: getattr(summary, count) for count in counts}
        | {
            f"{split}_{metric}": value
            for split, metrics in row.by_split.items()
            for metric, value in (metrics or {}).items()
        }
        for name, row in findings.report_rows(summary).items()
    )
