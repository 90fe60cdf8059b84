"""The resampled table, as pairs of source rows: P x P, then N x Set_N."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.io.writing import csv_lines
from gaforge.targets.base import as_labels

MAX_EXPORT_CELLS = 200_000_000


@dataclass(frozen=True)
class Pairs:
    """Each array holds positions of source rows."""

    minority: Array
    majority: Array
    set_n: Array

    @property
    def n_minority(self) -> int:
        return len(self.minority) ** 2

    def __len__(self) -> int:
        return self.n_minority + len(self.majority) * len(self.set_n)

    def at(self, numbers: Array) -> tuple[Array, Array]:
        """The two source rows of those pairs, and whether each is of the minority."""
        rare = numbers < self.n_minority
        rows = np.empty((len(numbers), 2), np.int64)
        rows[rare] = self.minority[np.column_stack(np.divmod(numbers[rare], len(self.minority)))]
        first, second = np.divmod(numbers[~rare] - self.n_minority, len(self.set_n))
        rows[~rare] = np.column_stack([self.majority[first], self.set_n[second]])
        return rows, rare

    def stratified_sample(self, count: int, rng: Generator) -> tuple[Array, Array]:
        blocks = ((0, self.n_minority), (self.n_minority, len(self) - self.n_minority))
        drawn = [
            start + rng.choice(size, min(size, max(2, round(count * size / len(self)))), replace=False)
            for start, size in blocks
        ]
        return self.at(np.concatenate(drawn))


def refuse_oversize_export(pairs: int, features: int) -> None:
    if pairs * 2 * features > MAX_EXPORT_CELLS:
        raise InputError(
            f"The resampled table would have {pairs:,} rows of {2 * features:,} features, past the limit of "
            f"{MAX_EXPORT_CELLS:,} cells. Use fewer rows or columns, or build the pairs from set_n as you need them."
        )


def export(pairs: Pairs, data: Dataset) -> Iterator[str]:
    """CSV text in the table's own units, a block at a time."""
    columns = {
        name: as_labels(cells, data.levels.get(name)) for name, cells in zip(data.features, data.X.T, strict=True)
    }
    cells = csv_lines(columns)[1:]
    labels = csv_lines({"": as_labels(data.y, data.classes)})[1:]
    sources = data.rows.tolist()
    titles = [
        "source_row_1",
        "source_row_2",
        *(f"{name}_{half}" for half in (1, 2) for name in columns),
        data.target.name or "target",
    ]
    yield csv_lines({title: [] for title in titles})[0] + "\n"
    for start in range(0, len(pairs), 10_000):
        rows = pairs.at(np.arange(start, min(start + 10_000, len(pairs))))[0].tolist()
        yield "".join(f"{sources[a]},{sources[b]},{cells[a]},{cells[b]},{labels[a]}\n" for a, b in rows)
