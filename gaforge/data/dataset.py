"""The one form in which data reaches a task."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.names import positions
from gaforge.matrices import Matrix, blocks_of, dense_columns
from gaforge.stats.design import Design
from gaforge.targets import Target
from gaforge.targets.base import as_labels


@dataclass(frozen=True)
class Dataset:
    X: Matrix
    """Samples x features; a signature's may be sparse. NaN is missing; a text feature holds positions in its `levels`."""
    features: list[str]
    samples: list[str]
    target: Target
    """With the samples' weights."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    annotations: dict[str, list[str]] = field(default_factory=dict)
    """Column -> its text for each sample."""
    feature_annotations: dict[str, list[str]] = field(default_factory=dict)
    source_rows: Array | None = None
    """Each sample's place in its file, if the samples are a selection."""
    design: Design = field(default_factory=Design)
    covariates: "Dataset | None" = None
    """The same samples, with the columns that a model is adjusted for."""
    totals: Array | None = None
    """Of abundances: each sample's, as its file has it."""
    blank: Array | None = None
    """A mask of the samples that hold nothing to predict from, if there are any."""

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def rows(self) -> Array:
        return np.arange(len(self)) if self.source_rows is None else self.source_rows

    @property
    def y(self) -> Array:
        return self.target.y

    @property
    def classes(self) -> list[str] | None:
        return self.target.classes

    @property
    def codes(self) -> Array:
        return self.y.astype(np.int64)

    def take(self, rows: Array) -> "Dataset":
        if len(rows) == len(self) and (rows == np.arange(len(self))).all():
            return self
        chosen = rows.tolist()
        return replace(
            self,
            X=self.X[rows],
            samples=[self.samples[row] for row in chosen],
            target=self.target.take(rows),
            annotations={name: [cells[row] for row in chosen] for name, cells in self.annotations.items()},
            source_rows=self.rows[rows],
            design=self.design.take(rows),
            covariates=None if self.covariates is None else self.covariates.take(rows),
            totals=None if self.totals is None else self.totals[rows],
            blank=None if self.blank is None else self.blank[rows],
        )

    def columns(self, features: list[str]) -> Columns:
        """Those features as a table, with text as text."""
        cells = dense_columns(self.X, positions(features, self.features))
        return {name: as_labels(column, self.levels.get(name)) for name, column in zip(features, cells.T, strict=True)}

    def in_id_order(self) -> "Dataset":
        """So that the order of a file's samples decides nothing. Shorter ids come first, as smaller numbers do."""
        keys = [(len(sample), sample) for sample in self.samples]
        return self.take(np.array(sorted(range(len(self)), key=keys.__getitem__), dtype=np.int64))

    def labelled(self) -> "Dataset":
        return self.take(self.target.known)

    def count_missing_numbers(self) -> int:
        sums = np.asarray(self.X.sum(axis=0)).ravel()
        gappy = [place for place in np.flatnonzero(np.isnan(sums)).tolist() if self.features[place] not in self.levels]
        return int(np.isnan(dense_columns(self.X, gappy)).sum()) if gappy else 0

    def fingerprint(self) -> str:
        """Of all that it holds, so that a new field cannot be forgotten."""
        digest = hashlib.sha256()
        for part in _leaves(self):
            digest.update(np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else repr(part).encode())
        return digest.hexdigest()


def _leaves(record: Any) -> Iterator[Any]:
    yield type(record).__name__
    for name in (part.name for part in fields(record)):
        value = getattr(record, name)
        yield name
        if is_dataclass(value):
            yield from _leaves(value)
        elif name == "X":
            yield from blocks_of(value)
        else:
            yield value
