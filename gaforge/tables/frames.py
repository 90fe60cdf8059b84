"""Arrays and data frames from Python callers -> a Dataset."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from gaforge.errors import InputError
from gaforge.tables.dataset import Dataset
from gaforge.tables.names import refuse_duplicates
from gaforge.tables.numbers import LARGEST
from gaforge.tables.sheet import encode_levels

GROUPS = "groups"
"""The annotation that holds a caller's groups."""


def unlabelled(X: Any, names: list[str] | None = None, text: Collection[str] | None = None) -> Dataset:
    """A frame's non-numeric columns are categories. `names` and `text` impose those of a training table."""
    is_frame, levels = hasattr(X, "iloc"), dict[str, list[str]]()
    shape = X.shape if is_frame else (values := _numbers(X, "X") if not text else np.asarray(X)).shape
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"X must have rows and columns, and its shape is {shape}.")
    names = names or ([str(name) for name in X.columns] if is_frame else [f"x{place}" for place in range(shape[1])])
    refuse_duplicates(names, "column names", "X")
    if is_frame or text:
        import pandas as pd

        frame, values = pd.DataFrame(X).infer_objects(), np.empty(shape)
        for place, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
            if column.dtype.kind not in "biuf" if text is None else name in text:
                values[:, place], levels[name] = encode_levels(column.astype("string").fillna("").str.strip().tolist())
            else:
                values[:, place] = _numbers(
                    column if column.dtype == float else column.astype(object).where(column.notna()), f"Column '{name}'"
                )
    return Dataset(values, names, [str(row) for row in range(len(values))], np.full(len(values), np.nan), levels=levels)


def labelled(X: Any, y: Any, classify: bool, groups: Any = None) -> Dataset:
    """Classes are numbered in sorted order, as in scikit-learn."""
    data, target = unlabelled(X), np.asarray(y)
    annotations = {} if groups is None else {GROUPS: [str(group) for group in groups]}
    if target.shape != (len(data),) or len(annotations.get(GROUPS, target)) != len(data):
        raise InputError(f"y and groups need one value for each of the {len(data)} rows of X.")
    if (target != target).any():
        raise InputError("y has missing values. Leave those rows out.")
    if not classify:
        return replace(data, y=_numbers(target, "For a regression, y"), annotations=annotations)
    classes, codes = np.unique(target, return_inverse=True)
    if len(classes) < 2:
        raise InputError("y has one class only. At least two classes are needed.")
    return replace(data, y=codes.astype(float), classes=[str(label) for label in classes], annotations=annotations)


def _numbers(cells: Any, what: str) -> Any:
    try:
        values = np.asarray(cells, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers: {error}.") from None
    if (values > LARGEST).any() or (values < -LARGEST).any():
        raise InputError(f"{what} holds infinity or a number beyond {LARGEST:g}.")
    return values
