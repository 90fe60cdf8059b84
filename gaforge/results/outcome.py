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
from gaforge.config.common import FILE_KEYS
from gaforge.data.dataset import Dataset, spelled
from gaforge.io.writing import csv_text, from_records, json_text, plain_data
from gaforge.results.saved import SavedModel
from gaforge.stats.metrics import Prediction


@dataclass
class Outcome:
    config: Config
    summary: dict[str, Any]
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
        return files | {"summary.json": json_text(self.summary)}


def parameter_text(config: Config) -> str:
    plain = config.plain()
    for name in FILE_KEYS:
        if plain["data"].get(name, "") not in ("", "-"):
            plain["data"][name] = os.path.abspath(plain["data"][name])
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=1000)


def prediction_table(data: Dataset, prediction: Prediction, split: str | None = None) -> Columns:
    """With a split, the rows of predictions.csv; without, what `predict` prints."""

    known = {"split": [split] * len(data), "truth": spelled(data.y, data.classes)} if split else {}
    found = {"score": prediction.score, "prediction": spelled(prediction.value, data.classes)}
    found |= prediction.extra
    if data.blank is not None:
        found = {name: np.where(data.blank, None, cells) for name, cells in found.items()}  # type: ignore[call-overload]
    return {"sample": data.samples} | known | found


def report_table(summary: dict[str, Any]) -> Columns:
    """The counterpart of Gpredomics' CSV report: the best model, the FBM's means and the jury."""
    sections = {"best_model": summary["best"] | {"cv": summary["cv"]}, "fbm": summary["fbm"], "jury": summary["jury"]}
    return from_records(
        {"section": name, "n_models": part.get("size", 1), "model_k": part.get("k"), "train_fit": part.get("fit")}
        | {key: summary[key] for key in ("seed", "n_train", "n_test", "n_features", "n_preselected", "seconds")}
        | {
            f"{split}_{metric}": value
            for split in ("train", "test", "cv")
            for metric, value in (part.get(split) or {}).items()
        }
        for name, part in sections.items()
        if part
    )
