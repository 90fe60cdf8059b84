"""A simulation -> its files."""

from typing import Any

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.simulate.signature import cohort
from gaforge.simulate.tabular import imbalanced, regression, rings

MAX_CELLS = 100_000_000
_OUTCOMES = ("continuous", "classes", "survival")


def simulated_files(task: str, **options: Any) -> dict[str, str]:
    if options.get("samples", 1000) * options.get("features", 100) > MAX_CELLS:
        raise InputError(f"A simulated table has at most {MAX_CELLS:,} cells. Lower --samples or --features.")
    if len(outcomes := [f"--{name}" for name in _OUTCOMES if name in options]) > 1:
        raise InputError(f"{' and '.join(outcomes)} each choose the target. Keep one.")
    for option, owner in ({"scenario": "select", "rare_share": "resc"} | dict.fromkeys(_OUTCOMES, "signature")).items():
        if option in options and task != owner:
            raise InputError(f"--{option.replace('_', '-')} is for `gaforge simulate {owner}` only.")
    if task in ("resc", "partition"):
        return {"data.csv": _table(imbalanced(**options) if task == "resc" else rings(**options))}
    if task == "signature":
        data, signs = cohort(**options)
        columns = {"sample": data.samples} | _outcomes(data)
        lines = [columns, *zip(*columns.values(), strict=True)]
        return {
            "X.tsv": _delimited(["feature", *data.samples], data.features, data.X.T, "\t"),
            "y.tsv": "".join("\t".join(line) + "\n" for line in lines),
            "planted.tsv": _planted("sign", signs),
        }
    data, coefficients = regression(**options)
    return {"data.csv": _table(data), "planted.tsv": _planted("coefficient", coefficients)}


def _table(data: Dataset) -> str:
    return _delimited([data.target.name, *data.features], _outcomes(data)[data.target.name], data.X, ",")


def _planted(title: str, values: dict[str, Any]) -> str:
    return f"feature\t{title}\n" + "".join(f"{name}\t{value}\n" for name, value in values.items())


def _outcomes(data: Dataset) -> dict[str, list[str]]:
    return {
        data.target.name if title == "truth" else title: [
            cell if isinstance(cell, str) else f"{cell:.6g}" for cell in cells
        ]
        for title, cells in data.target.truth_columns().items()
    }


def _delimited(header: list[str], first_column: list[str], values: Array, separator: str) -> str:
    row_format = separator.join(["%s"] + ["%.6g"] * values.shape[1]) + "\n"
    rows = (row_format % (name, *row.tolist()) for name, row in zip(first_column, values, strict=True))
    return separator.join(header) + "\n" + "".join(rows)
