"""A simulation -> its files."""

from typing import Any

import numpy as np

from gaforge.simulate.signature import cohort
from gaforge.tables.dataset import Dataset


def simulated_files(task: str, **options: Any) -> dict[str, str]:
    data, planted = cohort(**options)
    labels = "".join(f"{sample}\t{label}\n" for sample, label in zip(data.samples, _labels(data), strict=True))
    return {
        "X.tsv": _delimited(["feature", *data.samples], data.features, data.X.T, "\t"),
        "y.tsv": f"sample\tclass\n{labels}",
        "planted.tsv": "feature\tsign\n" + "".join(f"{name}\t{sign}\n" for name, sign in planted.items()),
    }


def _labels(data: Dataset) -> list[str]:
    return [data.classes[code] for code in data.codes] if data.classes else [f"{value:.6g}" for value in data.y]


def _delimited(header: list[str], first_column: list[str], values: Any, separator: str) -> str:
    row_format = separator.join(["%s"] + ["%.6g"] * values.shape[1]) + "\n"
    rows = (row_format % (name, *row.tolist()) for name, row in zip(first_column, np.asarray(values), strict=True))
    return separator.join(header) + "\n" + "".join(rows)
