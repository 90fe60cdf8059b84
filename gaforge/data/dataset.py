"""The one form in which data reaches a task."""

from dataclasses import dataclass, field, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.data.categories import category_key
from gaforge.data.names import require
from gaforge.errors import InputError, listing


@dataclass(frozen=True)
class Dataset:
    X: Array
    """Samples x features. NaN is missing; a text feature holds positions in its `levels`."""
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

    def groups(self, group_by: str) -> Array | None:
        return self.annotation_codes(group_by, "cv.group_by") if group_by else None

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
            blank=None if self.blank is None else self.blank[rows],
        )

    def in_id_order(self) -> "Dataset":
        """So that the order of a file's samples decides nothing. Shorter ids come first, as smaller numbers do."""
        keys = [(len(sample), sample) for sample in self.samples]
        return self.take(np.array(sorted(range(len(self)), key=keys.__getitem__), dtype=np.int64))

    def annotation_codes(self, name: str, setting: str) -> Array:
        """A number for each distinct value of an annotation, in sorted order."""
        titles = list(self.annotations)
        if not titles:
            raise InputError(
                f"{setting}: there is no column '{name}'. Add it to the table or to data.sample_annotations."
            )
        cells = self.annotations[titles[require([name], titles, setting, "the sample annotation")[0]]]
        if lacking := [sample for sample, cell in zip(self.samples, cells, strict=True) if not cell]:
            raise InputError(f"{setting}: '{name}' is empty for {listing(lacking)}. Fill it in.")
        return np.unique([category_key(cell) for cell in cells], return_inverse=True)[1]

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
