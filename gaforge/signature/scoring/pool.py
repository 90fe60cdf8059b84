"""The preselected features of a training set, and all that was learned about them."""

from dataclasses import dataclass, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import General
from gaforge.data.cells import is_missing, parse_number
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError
from gaforge.matrices import Matrix, dense_columns, is_sparse
from gaforge.parallel import map_slices
from gaforge.signature.scoring.preselection import Preselection
from gaforge.signature.scoring.scores import Values, transform
from gaforge.stats.imputing import low_values, medians

PAST_ROUNDING = 1.000001
"""A value that lies halfway is then rounded up in any units, whatever its last bits."""


@dataclass
class Pool:
    chosen: Preselection
    names: list[str]
    data_types: list[str]
    epsilon: float
    stated_epsilon: float | None
    fill: Array
    """What stands in for a missing cell, as data.missing says."""
    centre: Array
    spread: Array
    prior_weight: Array
    penalty: Array

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def learn(cls, train: Dataset, chosen: Preselection, fill: Array, general: General) -> "Pool":
        """`train` has no missing cells any more."""
        columns = chosen.columns
        centre = np.zeros(len(columns))
        spread = np.ones(len(columns))
        if "zscore" in general.data_type:
            cells = dense_columns(train.X, columns)
            centre = cells.mean(axis=0)
            spread = np.where(np.ptp(cells, axis=0) > 0, cells.std(axis=0), 1.0)
        return cls(
            chosen,
            [train.features[column] for column in columns],
            list(general.data_type),
            detection_limit(train.X, columns) if general.data_type_epsilon == "auto" else general.data_type_epsilon,
            None if general.data_type_epsilon == "auto" else general.data_type_epsilon,
            fill[columns],
            centre,
            np.maximum(spread, 1e-150),
            np.maximum(_annotated(train, "prior_weight", columns, 1.0), 0),
            np.maximum(_annotated(train, "feature_penalty", columns, 0.0), 0),
        )

    def values(self, data: Dataset, rows: Array, threads: int) -> Values:
        """Of those samples. A feature that `data` lacks must not be scored."""
        columns = np.maximum(positions(self.names, data.features), 0)
        values = Values(len(self.data_types), len(self), len(rows))

        # In parts, so that no further copy of the table is ever whole.
        def fill_in(part: slice) -> None:
            cells = filled(dense_columns(data.X, columns[part]).T.take(rows, axis=1), self.fill[part, None])
            transform(
                cells, self.data_types, self.epsilon, self.centre[part], self.spread[part], values.planes[:, part]
            )

        map_slices(fill_in, len(self), 2**18 // max(len(rows), 1), threads)
        return values


def some_cells(X: Matrix, columns: Array) -> Array:
    """Samples x enough of those features to judge them all by."""
    return dense_columns(X, columns[:: 1 + X.shape[0] * len(columns) // 2_000_000])


def lowest_value(cells: Array) -> float:
    """About the lowest above zero that occurs, whatever a few outliers do."""
    return float(np.quantile(cells[cells > 0], 0.02)) if (cells > 0).any() else 1.0


def detection_limit(X: Matrix, columns: Array) -> float:
    """A tenth of the lowest values that occur, to one digit. It follows the table's units."""
    return max(float(f"{lowest_value(some_cells(X, columns)) * PAST_ROUNDING / 10:.0e}"), 1e-100)


def filled(X: Array, fill: Array) -> Array:
    missing = np.isnan(X)
    return np.where(missing, fill, X) if missing.any() else X


def imputed(train: Dataset, rule: str) -> tuple[Dataset, Array]:
    """The training set without missing cells, and each feature's stand-in. Later samples may need one for any."""
    fill = np.zeros(len(train.features))
    if is_sparse(train.X):  # it has no gaps
        return train, fill
    if rule in ("median", "low"):
        fill = medians(train.X) if rule == "median" else low_values(train.X)
    return replace(train, X=filled(train.X, fill)), fill


def _annotated(train: Dataset, title: str, columns: Array, default: float) -> Array:
    titles = list(train.feature_annotations)
    place = positions([title], titles)[0]
    values = np.full(len(columns), default)
    for position, column in enumerate(columns if place >= 0 else ()):
        cell = train.feature_annotations[titles[place]][column]
        if not is_missing(cell):
            values[position] = parse_number(cell, comma="," in cell)
        if np.isnan(values[position]):
            raise InputError(
                f"data.feature_annotations: the {title} of {train.features[column]} is '{cell}'. Write a number."
            )
    return values
