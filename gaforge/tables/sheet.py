"""A table with samples in rows, and the role of each column."""

import logging
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Data
from gaforge.errors import InputError, listing
from gaforge.tables import layout
from gaforge.tables.annotations import Annotations, label_column
from gaforge.tables.names import TARGET_NAMES, default_target, positions, refuse_duplicates, require
from gaforge.tables.numbers import category_key, is_missing
from gaforge.tables.table import Table, read_table

log = logging.getLogger(__name__)


@dataclass
class Sheet:
    table: Table
    samples: list[str]
    id_name: str
    target: str
    labels: list[str] | None
    label_source: str
    predictors: list[int]
    annotations: dict[str, list[str]]

    @property
    def names(self) -> list[str]:
        return [self.table.header[column] for column in self.predictors]

    def matrix(
        self, text: Collection[str], checked: Collection[str], advice: str
    ) -> tuple[Array, dict[str, list[str]]]:
        """The predictors' values, and the levels of those that are `text`."""
        table, levels = self.table, {}
        X = table.values[:, self.predictors]
        for place, column in enumerate(self.predictors):
            name = table.header[column]
            if name in text:
                X[:, place], levels[name] = encode_levels(table.text(column))
            elif column in table.words and name in checked and (strays := table.strays(column)):
                row = min(strays)
                raise InputError(f"{table.place(row, column)}: '{strays[row][:80]}' is not a usable number. {advice}")
        return X, levels


def encode_levels(cells: list[str]) -> tuple[Array, list[str]]:
    """Each cell's position among the distinct ones, which are sorted; NaN where it is missing."""
    spellings: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if not is_missing(cell):
            spellings.setdefault(category_key(cell), cell)
    place = {key: float(code) for code, key in enumerate(sorted(spellings))}
    codes = {cell: place.get(category_key(cell), np.nan) for cell in set(cells)}
    return np.array([codes[cell] for cell in cells]), [spellings[key] for key in place]


def open_sheet(
    path: str,
    labels_path: str,
    settings: Data,
    *,
    omics: bool,
    set_aside: Collection[str] = (),
    features: Collection[str] | None = None,
    turned: bool | None = None,
    comma: bool | None = None,
) -> Sheet:
    """`set_aside` names columns that annotate samples. `features`, `turned` and `comma` describe a trained model's table."""
    training = features is None
    spelled = [*TARGET_NAMES, settings.target, settings.id, "id", "sample", *settings.categorical, *set_aside]
    table = layout.without_totals(read_table(path, spelled, settings.decimal, comma))
    table = layout.with_names_first(table) if omics and not settings.id else table
    label_file = Annotations.read(labels_path) if labels_path else None
    written_names = [*table.header, *table.text(0)] if settings.ignore and training else settings.ignore
    require(settings.ignore, written_names, "data.ignore", table.name)
    if _lies_turned(table, label_file, settings, features or (), omics if turned is None else turned):
        table = layout.with_samples_in_rows(table, settings.ignore)
    header = table.header
    refuse_duplicates(header[1:] if table.turned else [*filter(None, header)], "feature or column names", table.name)

    target = _target_column(table, settings.target, training and label_file is None, bool(label_file))
    aside = [place for place in positions(list(set_aside), header) if place >= 0]
    reserved = {target, *aside, *positions(settings.ignore, header)}
    needed = {*positions([*(features or ()), *settings.categorical], header)}
    free = [column for column in range(len(header)) if column not in reserved]
    ids = _id_columns(table, [column for column in free if column not in needed], settings, training, bool(label_file))
    samples = table.text(ids[0]) if ids else [str(row) for row in range(len(table))]
    if omics or label_file:
        refuse_duplicates(samples, "sample ids", table.name)
    if training and not table.turned and ids:
        log.info(
            f"Read as ids, not as predictors: {listing(header[column] or 'the unnamed column' for column in ids)}."
        )

    predictors = [column for column in free if column not in ids]
    if omics and not table.turned and (about := layout.about_samples(table, predictors)):
        about = [column for column in about if column not in needed]
        log.info(f"Read as sample annotations, not as abundances: {listing(header[column] for column in about)}.")
        predictors, aside = [column for column in predictors if column not in about], aside + about
    for column in free if training and not (set_aside or table.turned) else ():
        if layout.names_subjects(header[column]) and len(set(table.text(column))) < len(table):
            log.warning(
                f"'{header[column]}' repeats. If its rows share a subject, held-out figures are too high without --group-by."
            )
    if training and (unnamed := [column for column in predictors if not header[column]]):
        where = f"line {table.lines[unnamed[0] - 1]}" if table.turned else f"column {unnamed[0] + 1}"
        raise InputError(f"{table.name}: {where} has values but no name. Name it or remove it.")
    annotations = {header[column]: table.text(column) for column in aside}
    labels, name, source = None, "", table.name
    if label_file:
        columns = label_file.columns_for(samples, "sample")
        name, source = label_column(columns, settings.target, label_file.name, insist=training), label_file.name
        labels = columns.pop(name)
        annotations |= columns
        if name.startswith("column "):
            name = ""
    elif target is not None:
        labels, name = table.text(target), header[target]
    source = f"{source}, target '{name}'," if name and name != "0" else source
    return Sheet(table, samples, header[ids[0]] if ids else "", name, labels, source, predictors, annotations)


def _lies_turned(
    table: Table, label_file: Annotations | None, settings: Data, features: Collection[str], otherwise: bool
) -> bool:
    stated = settings.features_in_rows
    found = layout.features_in_rows(
        table, label_file, settings.target, features, otherwise if stated is None else stated
    )
    if stated is not None and found != stated and not features:
        raise InputError(
            f"{table.name} has its features in {'rows' if found else 'columns'}, to judge by its sample ids and target. "
            f"Set data.features_in_rows to {str(found).lower()}, or leave it out."
        )
    return found


def _target_column(table: Table, name: str, required: bool, labelled_elsewhere: bool) -> int | None:
    if name and required:
        return require([name], table.header, "data.target", table.name)[0]
    if name and (found := positions([name], table.header)[0]) >= 0:
        return found
    if name:
        return None
    if labelled_elsewhere:
        # A copy of the labels inside the table must not become a predictor.
        return next((place for place, title in enumerate(table.header) if title.casefold() in TARGET_NAMES[:3]), None)
    column = default_target(table.header, table.name)
    if column is None and required:
        raise InputError(
            f"{table.name} has nothing named target, class, label or y. Name the target with --target (data.target), "
            f"or give a label file with --labels (data.y). It has: {listing(filter(None, table.header), 40)}."
        )
    return column


def _id_columns(table: Table, free: list[int], settings: Data, training: bool, by_label_file: bool) -> list[int]:
    if table.turned:
        return [0]
    found = layout.id_columns(table, free)
    if settings.id:
        place = (
            require([settings.id], table.header, "data.id", table.name)
            if training
            else positions([settings.id], table.header)
        )
        return [place[0], *(column for column in found if column != place[0])] if place[0] >= 0 else found
    return found or (free[:1] if by_label_file else [])
