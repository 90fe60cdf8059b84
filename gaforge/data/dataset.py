"""The one form in which data reaches a task."""

from dataclasses import dataclass, field, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.matrices import Matrix
from gaforge.stats.design import Design


@dataclass(frozen=True)
class Dataset:
    X: Matrix
    """Samples x features; a signature's may be sparse. NaN is missing; a text feature holds positions in its `levels`."""
    features: list[str]
    samples: list[str]
    y: Array
    """A position in `classes`, or a continuous value; NaN is unknown."""
    classes: list[str] | None = None
    """Labels as the file spells them. Of two, the second is the positive one."""
    target: str = ""
    levels: dict[str, list[str]] = field(default_factory=dict)
    annotations: dict[str, list[str]] = field(default_factory=dict)
    """Column -> its text for each sample."""
    feature_annotations: dict[str, list[str]] = field(default_factory=dict)
    source_rows: Array | None = None
    """Each sample's place in its file, if the samples are a selection."""
    design: Design = field(default_factory=Design)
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
    def codes(self) -> Array:
        return self.y.astype(np.int64)

    @property
    def strata(self) -> Array:
        """The classes; for a continuous target, one stratum."""
        return self.codes if self.classes else np.zeros(len(self), np.int64)

    def take(self, rows: Array) -> "Dataset":
        if len(rows) == len(self) and (rows == np.arange(len(self))).all():
            return self
        chosen = rows.tolist()
        return replace(
            self,
            X=self.X[rows],
            samples=[self.samples[row] for row in chosen],
            y=self.y[rows],
            annotations={name: [cells[row] for row in chosen] for name, cells in self.annotations.items()},
            source_rows=self.rows[rows],
            design=self.design.take(rows),
            totals=None if self.totals is None else self.totals[rows],
            blank=None if self.blank is None else self.blank[rows],
        )

    def in_id_order(self) -> "Dataset":
        """So that the order of a file's samples decides nothing. Shorter ids come first, as smaller numbers do."""
        keys = [(len(sample), sample) for sample in self.samples]
        return self.take(np.array(sorted(range(len(self)), key=keys.__getitem__), dtype=np.int64))

    def refuse_constant_target(self) -> None:
        if np.ptp(self.y) == 0:
            raise InputError(f"The target is constant ({self.y[0]:g}), so there is nothing to predict. Check --target.")

    def labelled(self) -> "Dataset":
        return self.take(np.flatnonzero(~np.isnan(self.y)))


def spelled(values: Array, labels: list[str] | None) -> Array:
    """Codes as their labels, with "" for NaN. Without labels, the values are numbers and stay so."""
    if labels is None:
        return values
    return np.array([*labels, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(np.int64)]
