"""The role of each column of a training table. Settings come first, then evidence, then resemblance."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from gaforge.arrays import Array, take
from gaforge.config.common import Data
from gaforge.data import serial
from gaforge.data.categories import encode_levels, level_codes
from gaforge.data.dates import DateOrder, names_a_date
from gaforge.data.names import positions, require
from gaforge.errors import InputError
from gaforge.io import columns, ids
from gaforge.io.raw import RawTable
from gaforge.io.reading import Aside, Role
from gaforge.matrices import Matrix, sketch
from gaforge.targets import Target

_ANNOTATING_ROLES = ("annotation", "date", "group", "covariate", "weight", "study", "exposure")

HOLDS_TEXT = "it holds text"


@dataclass
class Roles:
    """Every column starts as a feature."""

    table: RawTable
    settings: Data
    order_by: str = ""
    aside: list[Aside] = field(default_factory=list)
    taken: dict[int, Role | None] = field(default_factory=dict)
    """The columns that are no features; None for the target and the sample ids."""
    target: int | None = None
    levels: dict[str, list[str]] = field(default_factory=dict)
    affixes: dict[str, str] = field(default_factory=dict)
    dates: dict[str, DateOrder] = field(default_factory=dict)

    def __post_init__(self) -> None:
        header = self.table.header
        name = self.table.name
        categorical = [title for title in self.settings.categorical if positions([title], self.settings.adjust)[0] < 0]
        self.categorical = set(require(categorical, header, "data.categorical", name))
        self.used = set(require(self.settings.use, header, "--use", name)) | self.categorical
        """The columns that settings make features."""
        self.wordy = set(np.flatnonzero(self.table.words.any(axis=0)).tolist())

    @property
    def features(self) -> list[int]:
        return [column for column in range(len(self.table.header)) if column not in self.taken]

    @property
    def names(self) -> list[str]:
        """Of the features."""
        if matrix := self.table.matrix:
            return [matrix.names[column] for column in self.matrix_features]
        return [self.table.header[column] for column in self.features]

    @property
    def matrix_features(self) -> list[int]:
        names = self.table.matrix.names if self.table.matrix else []
        barred = {aside.name for aside in self.aside}
        return [column for column, name in enumerate(names) if name not in barred]

    def numbers(self) -> Matrix:
        """Samples x features."""
        if matrix := self.table.matrix:
            return take(matrix.X, self.matrix_features, 1)
        return take(self.table.values, self.features, 1)

    @property
    def open(self) -> list[int]:
        """The features that evidence may still set aside."""
        return [column for column in self.features if column not in self.used]

    def set_aside(self, column: int, role: Role, reason: str) -> None:
        if column not in self.taken:
            self.taken[column] = role
            self.aside.append(Aside(name=self.table.header[column], role=role, reason=reason))

    def set_aside_named(self, names: Iterable[str], role: Role, reason: str) -> None:
        names = list(names)
        for column in positions(names, self.table.header):
            if column >= 0:
                self.set_aside(column, role, reason)
        if matrix := self.table.matrix:
            found = (column for column in positions(names, matrix.names) if column >= 0)
            self.aside += [Aside(name=matrix.names[column], role=role, reason=reason) for column in found]

    def make_group(self, title: str, reason: str) -> None:
        """Whatever role the column had, if the table has it."""
        if title in self.table.header:
            self.taken.pop(column := self.table.header.index(title), None)
            self.aside[:] = [aside for aside in self.aside if aside.name != title]
            self.set_aside(column, "group", reason)

    def annotations(self, with_ids: bool = False) -> dict[str, list[str]]:
        """With `with_ids`, also the columns that may tell subjects or times whatever their role."""
        header = self.table.header
        chosen = [column for column, role in self.taken.items() if role in _ANNOTATING_ROLES]
        if with_ids:
            chosen += [column for column, role in self.taken.items() if role in ("id", None) and column != self.target]
            chosen += [column for column in self.used if header[column] in self.dates]
            chosen += [column for column in positions([self.order_by], header) if self.order_by and column >= 0]
        return {header[column]: self.table.text(column) for column in chosen}

    def feature_cells(self) -> Array:
        """The features' numbers, with codes for text."""
        features = self.features
        X = sketch(self.numbers())
        texts = {place: column for place, column in enumerate(features) if column in self.wordy} if self.wordy else {}
        X = X.copy() if texts else X
        for place, column in texts.items():
            X[:, place] = encode_levels(self.table.text(column))[0]
        return X

    def find_dates(self) -> None:
        table = self.table
        first = np.fmax.reduce(table.values[:20], axis=0)
        packed = np.flatnonzero((first >= 19e6) & (first < 22e6))[:50].tolist()
        serial = [column for column in np.flatnonzero(first >= 15_000).tolist() if names_a_date(table.header[column])]
        for column in sorted({*self.wordy, *packed, *serial} - self.taken.keys() - self.categorical):
            if not columns.holds_dates(table, column):
                continue
            if column in self.used:
                title = table.header[column]
                self.dates[title] = columns.date_order(table.text(column), title, self.settings)
            else:
                self.set_aside(column, "date", "it holds dates")

    def find_counters(self, target: Target, only_first: bool) -> None:
        """Distinct whole numbers under a plain name may number the rows, or measure something, such as weeks."""
        table = self.table
        if len(table) < ids.MANY_VALUES:
            return
        first = np.sort(table.values[:64, : 1 if only_first else None], axis=0)
        possible = np.flatnonzero((first == np.floor(first)).all(axis=0) & (np.diff(first, axis=0) > 0).all(axis=0))
        for column in sorted(set(possible.tolist()) - self.taken.keys() - self.used - self.wordy):
            values = table.values[:, column]
            consecutive = ids.is_consecutive(values)
            in_order = ids.is_increasing(values)
            if not (consecutive or in_order or column == 0):
                continue
            related = serial.serial_evidence(target.take(np.argsort(values, kind="stable"))) > serial.BEYOND_CHANCE
            if consecutive and (only_first or (in_order and not related)):
                self.set_aside(column, "id", "it numbers the rows")
            elif related and not only_first and target.may_leak_through(values, consecutive, in_order):
                title = table.header[column]
                raise InputError(
                    f"{table.name}: '{title}' numbers the rows, and the target follows it. If it is an id, which would "
                    f"flatter every figure, pass --id {title} or --ignore {title}. If it is a time, pass "
                    f"--order-by {title}, and if another measurement, --use {title}."
                )

    def find_text(self, y: Array, omics: bool) -> None:
        """In a signature's table text describes the samples; in others it is a feature."""
        table = self.table
        for column in sorted((self.wordy | self.categorical) - self.taken.keys()):
            title = table.header[column]
            if title in self.dates:
                continue
            if column not in self.categorical and (affix := columns.shared_affix(table, column)):
                self.affixes[title] = affix
            elif column not in self.categorical and not columns.is_text(table, column):
                columns.refuse_words(table, column, _advice(title, min(columns.distinct_words(table, column)), omics))
            elif not omics:
                cells = table.text(column)
                self.levels[title] = encode_levels(cells, columns.case_counts(cells, y, self.settings))[1]
            elif column in self.used - self.categorical:
                raise InputError(
                    f"--use: '{title}' holds text, and a signature needs numbers. Code it as 0 and 1, or name it in --adjust."
                )
            else:
                self.set_aside(column, "annotation", HOLDS_TEXT)

    def find_stand_ins(self, target: Target) -> None:
        table = self.table
        is_open = set(self.open)
        numeric = [column for column in self.open if column not in self.wordy]
        span = range(numeric[0], numeric[-1] + 1) if numeric else range(0)
        found = [span[place] for place in target.copies(take(table.values, span, 1))] if numeric else []
        found = [column for column in found if column in is_open - self.wordy]
        for column in sorted(is_open & self.wordy):
            if table.header[column] in self.levels:
                codes = np.nan_to_num(level_codes(table.text(column), self.levels[table.header[column]]), nan=-1)
                if target.is_recoded_by(codes):
                    found.append(column)
        # A lone predictor that gives the target exactly is a formula being checked, and hides nothing.
        if target.is_discrete or len(found) < len(self.features):
            for column in found:
                self.set_aside(column, "stand-in", "it recodes the target")


def _advice(title: str, word: str, omics: bool) -> str:
    if omics:
        return f"Correct the cell or, if it stands for a gap, pass --set data.missing_marks='{word[:20]}'."
    return (
        f"Correct the cell. If such a word stands for a gap, pass --set data.missing_marks='{word[:20]}'. If the column "
        f"holds categories, pass --set data.categorical='{title}'; to leave it out, --ignore '{title}'."
    )
