"""A Dataset -> a complete numeric matrix, by rules learned from the training rows."""

import logging
from typing import Literal, Self

import numpy as np
from pydantic import Field

from gaforge.arrays import Array
from gaforge.data.categories import level_codes
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError, listing
from gaforge.stats.imputing import medians
from gaforge.stored import Stored

log = logging.getLogger(__name__)

MAX_LEVELS = 100
MAX_CELLS = 500_000_000
Scaling = Literal["standard", "minmax", "robust", "none"]


class Column(Stored):
    name: str
    levels: list[str] | None = None
    """Of a text column: those that get a 0/1 column. "" stands for an empty cell."""
    others: list[str] = []
    """The levels seen in training that get none."""
    fill: float = 0.0
    centre: float = 0.0
    spread: float = Field(default=1.0, gt=0)

    @property
    def width(self) -> int:
        return 1 if self.levels is None else len(self.levels)


class Encoder(Stored):
    columns: list[Column]
    soften: bool = False
    """Pass scaled numbers through asinh, which pulls outliers in."""

    @classmethod
    def learn(cls, train: Dataset, scaling: Scaling = "none", drop_commonest: bool = False) -> Self:
        """`drop_commonest` makes each text column's commonest level its reference, as a linear model needs."""
        encoder = cls(
            columns=[
                _text_column(name, cells, train.levels[name], drop_commonest)
                if name in train.levels
                else _numeric_column(name, np.array(cells), scaling)
                for name, cells in zip(train.features, train.X.T, strict=True)
            ],
            soften=scaling == "robust",
        )
        if encoder.width * len(train) > MAX_CELLS:
            raise InputError(
                f"The encoded table is past the limit of {MAX_CELLS:,} cells. List some text columns in data.ignore."
            )
        return encoder

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def owners(self) -> Array:
        """The feature behind each encoded column."""
        return np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    @property
    def names(self) -> list[str]:
        return [
            name
            for column in self.columns
            for name in (
                [column.name] if column.levels is None else [f"{column.name}={level}" for level in column.levels]
            )
        ]

    def only(self, mask: Array) -> "Encoder":
        return Encoder(
            columns=[column for column, kept in zip(self.columns, mask, strict=True) if kept], soften=self.soften
        )

    def coded(self, data: Dataset) -> Array:
        """Samples x features, unscaled and without gaps. A text cell is its position among the levels, or −1."""
        places = positions(self.features, data.features)
        X = np.ascontiguousarray(data.X.take(places, axis=1))
        for number, (column, place) in enumerate(zip(self.columns, places, strict=True)):
            if column.levels is not None:
                X[:, number] = _slots(column, X[:, number], data.levels.get(data.features[place], []))
        np.copyto(X, [column.fill for column in self.columns], where=np.isnan(X))
        return X

    def transform(self, data: Dataset) -> Array:
        places = np.array(positions(self.features, data.features), dtype=np.int64)
        owners = self.owners
        fill, centre, spread = np.array([(c.fill, c.centre, c.spread) for c in self.columns]).reshape(-1, 3)[owners].T
        X = np.ascontiguousarray(data.X.take(places[owners], axis=1))
        np.copyto(X, fill, where=np.isnan(X))
        X -= centre
        X /= spread
        if self.soften:
            np.arcsinh(X, out=X)
        for number, column in enumerate(self.columns):
            if column.levels is not None:
                slots = _slots(column, data.X[:, places[number]], data.levels.get(data.features[places[number]], []))
                X[:, owners == number] = slots[:, None] == np.arange(column.width)
        return X


def _numeric_column(name: str, cells: Array, scaling: Scaling) -> Column:
    fill = float(medians(cells[:, None])[0])
    cells[np.isnan(cells)] = fill
    if scaling == "none":
        return Column(name=name, fill=fill)
    if scaling == "robust":
        centre = fill
        spread = float(np.ptp(np.percentile(cells, [25, 75]))) / 1.35 or cells.std()
    else:
        centre, spread = (cells.mean(), cells.std()) if scaling == "standard" else (cells.min(), np.ptp(cells))
    varies = np.ptp(cells) > 0 and spread > 0
    return Column(name=name, fill=fill, centre=centre if varies else cells[0], spread=spread if varies else 1.0)


def _text_column(name: str, codes: Array, levels: list[str], drop_commonest: bool) -> Column:
    labels = [*levels, ""]
    counts = np.bincount(np.nan_to_num(codes, nan=len(levels)).astype(np.int64), minlength=len(labels))
    seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    # A column of names or ids could only be learned by heart.
    most = max(2, int((counts > 1).sum())) if 2 * (counts == 1).sum() > max(len(codes), 20) else MAX_LEVELS
    if len(seen) > (most := min(most, MAX_LEVELS)):
        log.warning(f"Column '{name}' has {len(seen):,} values; only its {most} commonest are told apart.")
    kept = np.sort(seen[int(drop_commonest) : most])
    return Column(
        name=name, levels=[labels[code] for code in kept], others=[labels[code] for code in seen[: int(drop_commonest)]]
    )


def _slots(column: Column, codes: Array, levels: list[str]) -> Array:
    """Each cell's position among the column's levels, or a number that is none of them."""
    labels = [*levels, ""]
    known = [*(column.levels or ()), *column.others]
    slots = np.nan_to_num(level_codes(labels, known), nan=-1)
    rows = np.nan_to_num(codes, nan=len(levels)).astype(np.int64)
    unseen = [labels[code] or "(empty)" for code in np.unique(rows) if slots[code] < 0]
    if unseen and len(known) < MAX_LEVELS:
        meaning = f"as '{column.others[0]}', the commonest" if column.others else "as none of the known ones"
        log.warning(
            f"Column '{column.name}' has values that the model has not seen ({listing(unseen, 4)}); they count {meaning}."
        )
    return slots[rows]
