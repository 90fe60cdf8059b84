"""Arrays and data frames from Python callers: their reader, and the Reading of a table that holds features alone."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.config.common import Data
from gaforge.data.categories import encode_levels
from gaforge.data.cells import LARGEST
from gaforge.data.dataset import Dataset
from gaforge.data.names import refuse_duplicates
from gaforge.data.weights import weighted
from gaforge.errors import InputError
from gaforge.io import columns, layouts
from gaforge.io.features import training_features
from gaforge.io.grouping import Grouping, cell_codes
from gaforge.io.later_features import later_features, lenient
from gaforge.io.profiles import read_profiles
from gaforge.io.raw import RawTable, Source
from gaforge.io.readers.typed import matrix_table
from gaforge.io.reading import Reading
from gaforge.io.roles import Roles
from gaforge.io.sheet import Sheet
from gaforge.io.targets import unknown_target
from gaforge.matrices import is_sparse, sketch
from gaforge.stats.design import Design
from gaforge.targets import Continuous, Survival, Target, of_classes

log = logging.getLogger(__name__)


@dataclass
class _TextColumns:
    texts: dict[int, list[str]]

    def column(self, column: int) -> list[str]:
        return self.texts[column]

    def row(self, row: int) -> list[str]:
        return [cells[row] for cells in self.texts.values()]


def _sheet(X: Any, names: list[str] | None, text: Collection[str] | None) -> Sheet:
    """A frame's non-numeric columns are text. `names` and `text` impose those of a training table."""
    if is_sparse(X):
        return _sparse_sheet(X, names or [f"x{place}" for place in range(X.shape[1])])
    is_frame = hasattr(X, "iloc")
    X = X if is_frame else np.asarray(X) if text else _numbers(X, "X")
    if len(X.shape) != 2 or 0 in X.shape:
        raise InputError(f"X must have rows and columns, and its shape is {X.shape}.")
    names = names or ([str(name) for name in X.columns] if is_frame else [f"x{place}" for place in range(X.shape[1])])
    refuse_duplicates(names, "column names", "X")
    values, texts = _frame_cells(X, names, text) if is_frame or text else (X, {})
    words = np.zeros(values.shape, dtype=bool)
    words[:, list(texts)] = True
    table = RawTable.of(Source("X", "data frame", names, np.arange(len(values)), _TextColumns(texts)), values, words)
    return Sheet(table, layouts.Layout(table))


def _sparse_sheet(X: Any, names: list[str]) -> Sheet:
    from scipy import sparse

    X = sparse.csc_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    layout = layouts.recognise(
        matrix_table("X", "sparse matrix", _row_numbers(X.shape[0]), names, X), may_stay_sparse=True
    )
    return Sheet(layout.table, layout)


def _frame_cells(X: Any, names: list[str], text: Collection[str] | None) -> tuple[Array, dict[int, list[str]]]:
    import pandas as pd

    frame = pd.DataFrame(X).infer_objects()
    if not text and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return _numbers(frame, "X"), {}
    values = np.full(frame.shape, np.nan)
    texts = {}
    for place, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        if column.dtype.kind not in "biuf" if text is None else name in text:
            texts[place] = column.astype("string").fillna("").tolist()
        else:
            values[:, place] = _numbers(column.astype(object).where(column.notna()), f"Column '{name}'")
    return values, texts


def read_frame(
    X: Any, target: Target, groups: Any, config: Config, names: list[str] | None = None
) -> tuple[Dataset, Reading]:
    """The caller has chosen the columns, so only what is no abundance is set aside."""
    sheet = _sheet(X, names, None)
    table = sheet.table
    if len(target) != len(table) or (groups is not None and len(groups) != len(table)):
        raise InputError(f"y and groups need one value for each of the {len(table)} rows of X.")
    reading = Reading(omics=config.general.task == "signature", classes=target.classes)
    roles = Roles(table, config.data)
    if sheet.layout.id is not None:
        roles.taken[sheet.layout.id] = None
    for column in sorted(roles.wordy):
        title = table.header[column]
        cells = table.text(column)
        if columns.holds_dates(table, column):
            reading.dates[title] = columns.date_order(cells, title, config.data)
        else:
            reading.levels[title] = encode_levels(cells, columns.case_counts(cells, target.numbers, config.data))[1]
    if reading.omics:
        read_profiles(reading, sheet, roles, target, config)
    for aside in roles.aside:
        log.warning(f"Set aside: {aside.name} ({aside.reason}). The setting data.use makes it a feature.")
    reading.set_aside = roles.aside
    reading.columns = roles.names
    features = training_features(sheet, reading, roles.matrix_features or roles.features, roles.names)
    data = Dataset(features.X, features.names, _row_numbers(len(target)), target, levels=features.levels)
    grouping = Grouping(len(data), None if groups is None else cell_codes([str(group) for group in groups]))
    grouping.join_duplicates(sketch(data.X))
    return replace(data, design=Design(grouping.codes)), reading


def later_frame(
    X: Any, names: list[str], reading: Reading, settings: Data, unused_text: Collection[str] = ()
) -> Dataset:
    """In a cross-validation a rare category or an empty column is no mistake, so neither is refused."""
    text = [*reading.levels, *reading.dates, *unused_text]
    features = later_features(_sheet(X, names, text), reading, lenient(settings, reading))
    rows = features.X.shape[0]
    return Dataset(
        features.X, features.names, _row_numbers(rows), unknown_target(reading, rows), levels=features.levels
    )


def sample_ids(X: Any) -> list[str] | None:
    """A frame's index, if that names its rows."""
    named = hasattr(X, "iloc") and X.index.dtype.kind == "O" and X.index.is_unique
    return [str(name) for name in X.index] if named else None


def _row_numbers(count: int) -> list[str]:
    return [str(row) for row in range(count)]


def with_sample_weight(target: Target, sample_weight: Any) -> Target:
    if sample_weight is None:
        return target
    weights = _numbers(sample_weight, "sample_weight")
    if weights.shape != target.y.shape:
        raise InputError(
            f"sample_weight needs one value for each of the {len(target)} rows, and its shape is {weights.shape}."
        )
    return weighted(target, weights, _row_numbers(len(target)), "sample_weight")


def class_target(y: Any) -> Target:
    """The classes are in sorted order."""
    classes, codes = np.unique(_complete(y), return_inverse=True)
    if len(classes) < 2:
        raise InputError("y has one class only. At least two classes are needed.")
    return of_classes(codes, [str(label) for label in classes])


def holds_classes(y: Any) -> bool:
    """Whether it is text, or has two values."""
    values = _complete(y)
    return len(set(values.tolist())) == 2 or any(isinstance(value, str) for value in values[:1].tolist())


def number_target(y: Any) -> Target:
    return Continuous(_numbers(_complete(y), "For a regression, y"))


def survival_target(y: Any) -> Target:
    """From scikit-survival's structured array."""
    records = np.asarray(y)
    if len(records.dtype.names or ()) != 2:
        raise InputError(
            "y must be a structured array of two fields, the event and the time, as Surv.from_arrays gives."
        )
    events, times = (
        _numbers(_complete(records[name]), f"The field '{name}' of y") for name in records.dtype.names or ()
    )
    if not np.isin(events, (0, 1)).all():
        raise InputError("The first field of y must be the event: True where it was observed, and False if censored.")
    if (times < 0).any():
        raise InputError(f"The time is negative in row {(times < 0).argmax()} of y. A follow-up time is 0 or more.")
    return Survival(events, times=times)


def refuse_missing_labels(y: Any) -> None:
    if isinstance(y, np.ndarray) and y.dtype != object:
        missing = y != y
    else:
        import pandas as pd

        missing = pd.isna(np.asarray(y, dtype=object))  # among text, NumPy would turn NaN into the label "nan"
    if np.ndim(missing) and not missing.any() and np.asarray(y).dtype.kind in "OU":
        missing = np.asarray(y) == ""
    if np.ndim(missing) and missing.any():
        raise InputError(
            f"y has missing values, such as NaN, first in row {np.argwhere(missing)[0, 0]}. Leave those rows out."
        )


def _complete(y: Any) -> Array:
    refuse_missing_labels(y)
    values = np.asarray(y)
    if values.ndim != 1:
        raise InputError("y needs one value for each of the rows of X.")
    return values


def _numbers(cells: Any, what: str) -> Any:
    try:
        values = np.asarray(cells, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers: {error}.") from None
    if (values > LARGEST).any() or (values < -LARGEST).any():
        raise InputError(f"{what} holds infinity or a number beyond {LARGEST:g}.")
    return values
