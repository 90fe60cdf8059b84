"""The preselected features of a training set, and all that was learned about them."""

from dataclasses import dataclass, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.cells import is_missing, parse_number
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError
from gaforge.matrices import Matrix, dense_columns, is_sparse
from gaforge.parallel import map_slices
from gaforge.signature.preselection import Preselection
from gaforge.signature.scores import Values, transform


@dataclass
class Pool:
    chosen: Preselection
    names: list[str]
    data_types: list[str]
    epsilon: float
    fill: Array
    """What stands in for a missing cell, as data.missing says."""
    centre: Array
    spread: Array
    prior_weight: Array
    penalty: Array

    def __len__(self) -> int:
        return len(self.names)

    @classmethod
    def learn(cls, train: Dataset, chosen: Preselection, fill: Array, config: Config) -> "Pool":
        """`train` has no missing cells any more."""
        columns, general = chosen.columns, config.general
        centre, spread = np.zeros(len(columns)), np.ones(len(columns))
        if "zscore" in general.data_type:
            cells = dense_columns(train.X, columns)
            centre, spread = cells.mean(axis=0), np.where(np.ptp(cells, axis=0) > 0, cells.std(axis=0), 1.0)
        return cls(
            chosen,
            [train.features[column] for column in columns],
            list(general.data_type),
            detection_limit(train.X, columns) if general.data_type_epsilon == "auto" else general.data_type_epsilon,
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


def detection_limit(X: Matrix, columns: Array) -> float:
    """A tenth of the lowest values that occur, to one digit. It follows the table's units."""
    cells = dense_columns(X, columns[:: 1 + X.shape[0] * len(columns) // 2_000_000])
    lowest = np.quantile(cells[cells > 0], 0.02) if (cells > 0).any() else 1.0
    return max(float(f"{lowest * 0.1000001:.0e}"), 1e-100)


def filled(X: Array, fill: Array) -> Array:
    missing = np.isnan(X)
    return np.where(missing, fill, X) if missing.any() else X


def imputed(train: Dataset, config: Config) -> tuple[Dataset, Array]:
    """The training set without missing cells, and each feature's stand-in."""
    fill = np.zeros(len(train.features))
    if is_sparse(train.X):  # it has no gaps
        return train, fill
    if config.data.missing in ("median", "low"):
        gaps = np.isnan(train.X)
        if not gaps.any():  # later samples may have some
            return train, _stand_ins(train.X, config.data.missing)
        seen = ~gaps.all(axis=0)
        fill[seen] = _stand_ins(train.X[:, seen], config.data.missing)
    return replace(train, X=filled(train.X, fill)), fill


def _stand_ins(X: Array, rule: str) -> Array:
    """A low one is half the lowest value, as is usual for intensities; for logarithms that would be far too low."""
    ordered = np.sort(X, axis=0)
    counts = np.count_nonzero(~np.isnan(X), axis=0)
    columns = np.arange(X.shape[1])
    median = (ordered[(counts - 1) // 2, columns] + ordered[counts // 2, columns]) / 2
    lowest = ordered[0]
    if rule == "median":
        return median
    return np.maximum(lowest - (median - lowest) / 2, np.where(lowest >= 0, lowest / 2, -np.inf))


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
