"""Later tables are not guessed at: they are read by the training table's Reading, and refused where they contradict it."""

import logging
from collections.abc import Sequence

import numpy as np

from gaforge.arrays import Array, in_columns
from gaforge.config.common import Data
from gaforge.data import units
from gaforge.data.dataset import Dataset
from gaforge.data.labels import is_unknown
from gaforge.data.matching import match_names
from gaforge.data.names import default_target, positions, refuse_duplicates, require
from gaforge.errors import InputError, listing
from gaforge.io import ids, layouts, outcomes
from gaforge.io.features import Features, cell_values, say_what_is_imputed, without_blank
from gaforge.io.later_profiles import profile_features, refuse_absent
from gaforge.io.layouts import Layout
from gaforge.io.metadata import Metadata, label_column
from gaforge.io.outcomes import Labels
from gaforge.io.raw import RawTable
from gaforge.io.readers import read_table
from gaforge.io.reading import Reading
from gaforge.io.sheet import Sheet, make_sheet, names_column

log = logging.getLogger(__name__)


def load_later(path: str, labels_path: str | None, reading: Reading, settings: Data) -> Dataset:
    """The features that `reading` needs. `labels_path` is "" for the table's own target, and None for no target."""
    _refuse_contradicting(settings, reading)
    marks = [*reading.missing_marks, *settings.missing_marks]
    table = read_table(path, settings.model_copy(update={"missing_marks": marks}), reading.sheet)
    label_file = Metadata.read(labels_path) if labels_path else None
    sheet = _sheet(table, reading, settings)
    source = table.source
    expects_commas = (reading.decimal_comma or not reading.has_decimals) and not source.format.startswith("comma")
    if source.with_other_mark and (source.doubt or expects_commas):
        other = _sheet(source.with_other_mark(), reading, settings)
        sheet = min(sheet, other, key=lambda sheet: _distance(sheet, reading))
    if source.sheet and not settings.sheet:
        log.info(f"{table.name}: sheet '{source.sheet}' is read; --sheet changes that.")

    id_column = _id_column(sheet, reading, settings, label_file)
    # Without ids a row's place is its only key, so an empty row keeps its place.
    if (id_column is not None or reading.omics) and not sheet.table.turned:
        sheet.table = sheet.table.without_rows(sheet.table.vacant_rows())
    samples = outcomes.SampleIds(id_column, "").of(sheet)
    if label_file:
        refuse_duplicates(samples, "sample ids", sheet.name)
    features = later_features(sheet, reading, settings, id_column)
    labels = None if labels_path is None else _labels(sheet, reading, settings, label_file, samples)
    y = _target(labels, reading, samples, settings, sheet)
    data = Dataset(features.X, features.names, samples, y, reading.classes, reading.target, features.levels)
    return without_blank(data, features.blank, sheet.name)


def later_features(sheet: Sheet, reading: Reading, settings: Data, id_column: int | None = None) -> Features:
    table = sheet.table
    barred = {id_column, 0 if sheet.has_header_ids else None, *positions(settings.ignore, table.header)}
    titles = ["" if column in barred else title for column, title in enumerate(table.header)]
    known = list(dict.fromkeys([*(reading.columns or reading.features), *(aside.name for aside in reading.set_aside)]))
    match = match_names(known, titles)
    if match.changed:
        log.info(f"{sheet.name}: {match.remark('names')}")
    for name, column in zip(known, match.places, strict=True):
        if column >= 0:
            titles[column] = name
    if reading.omics:
        features = profile_features(sheet, titles, reading, settings)
    else:
        column_of = {title: column for column, title in enumerate(titles)}
        refuse_absent([name for name in reading.features if name not in column_of], reading, settings, sheet.name)
        features = cell_values(sheet, reading, [column_of[name] for name in reading.features], reading.features, None)
        given = [column_of[name] for name in reading.columns or reading.features if name in column_of]
        if len(given) > 1 or not table.turned:
            filled = in_columns((~np.isnan(table.values[:, given]) | table.words[:, given]).T)
            features.blank = ~filled if len(given) > 1 else np.isin(np.arange(len(table)), table.vacant_rows())
    _refuse_far_off_columns(features, reading, settings, sheet.name)
    _refuse_unknown_categories(features, reading, settings, sheet.name)
    _refuse_empty_columns(features, reading, settings, sheet.name)
    say_what_is_imputed(features, reading)
    return features


def _refuse_contradicting(settings: Data, reading: Reading) -> None:
    if settings.taxonomic_rank and settings.taxonomic_rank != (reading.rank or "all"):
        raise InputError(
            f"--rank: the model was trained on {f'rank {reading.rank}' if reading.rank else 'rows as they were'}, and reads every table so."
        )
    is_abundance = settings.kind in ("counts", "relative")
    if settings.kind and (not reading.omics or is_abundance != (reading.is_abundance or reading.normalize)):
        raise InputError(f"--kind: the model was trained on {reading.kind}, and cannot take {settings.kind}.")
    if settings.units not in (None, "same") and not reading.omics:
        raise InputError("--units converts only the table of a signature.")


def _sheet(table: RawTable, reading: Reading, settings: Data) -> Sheet:
    layout = layouts.recognise(table)
    if settings.ignore:
        require(settings.ignore, [*layout.table.header, *layout.table.text(0)], "--ignore", table.name)
    ignore = [*settings.ignore, *(aside.name for aside in reading.set_aside if aside.role == "ignored")]
    return make_sheet(layout, _features_in_rows(layout, reading), ignore, keep_vacant=True)


def _features_in_rows(layout: Layout, reading: Reading) -> bool:
    """Wherever the training table's names are."""
    if layout.features_in_rows is not None:
        return layout.features_in_rows
    table = layout.table
    known = reading.columns or reading.features
    down = table.text(names_column(table))
    corner = names_column(table)
    across = table.header if not table.words[:, corner].any() and table.header[corner] in known else table.header[1:]
    wanted = set(known)
    in_column, in_header = len(wanted.intersection(down)), len(wanted.intersection(table.header))
    if not in_column and not in_header:
        in_column, in_header = match_names(known, down).count, match_names(known, table.header).count
    if in_column == in_header:  # samples and features are both numbered: the side with nothing else is the features'
        return (
            len(down) == in_column
            if (len(down) == in_column) != (len(across) == in_header)
            else reading.features_in_rows
        )
    return in_column > in_header


def _distance(sheet: Sheet, reading: Reading) -> tuple[int, float]:
    """From the training values. The two readings of 1.125 lie a factor of 1,000 apart, and one is far nearer."""
    found = np.array(positions(reading.features, sheet.table.header), dtype=np.int64)
    typical = np.array(reading.typical)[found >= 0].tolist()
    ratios = units.log_ratios(np.abs(sheet.table.values[:, found[found >= 0]]), typical)
    with_decimals = in_columns(sheet.table.values > np.floor(sheet.table.values)).sum()
    return int(with_decimals) * (not reading.has_decimals), float(np.abs(ratios).sum())


def _id_column(sheet: Sheet, reading: Reading, settings: Data, labels: Metadata | None) -> int | None:
    table = sheet.table
    if (
        not (settings.id or sheet.has_header_ids)
        and reading.id
        and (found := positions([reading.id], table.header)[0]) >= 0
    ):
        return found
    spoken_for = set(positions([*(reading.columns or reading.features), reading.target or "\0"], table.header))
    candidates = ids.id_candidates(table, [column for column in range(len(table.header)) if column not in spoken_for])
    column = outcomes.sample_ids(sheet, settings.id, candidates, labels).column
    if column is not None and settings.id and positions([table.header[column]], reading.features)[0] >= 0:
        raise InputError(f"--id: the model needs '{table.header[column]}' as a feature.")
    return column


def _labels(sheet: Sheet, reading: Reading, settings: Data, file: Metadata | None, samples: list[str]) -> Labels | None:
    name, table = settings.target or reading.target, sheet.table
    if file is not None:
        columns = file.columns_for(samples, "sample")
        found = label_column(columns, name, file.name, insist=bool(settings.target), first=settings.gpredomics_labels)
        if positions([found], [name])[0] < 0 and not found.startswith("column "):
            log.info(f"The target is '{found}' of {file.name}.")
        return outcomes.labels_in_file(columns, found, file.name)
    column: int | None
    if settings.target:
        column = require([name], table.header, "--target", table.name)[0]
    elif not name or (column := positions([name], table.header)[0]) < 0:
        column = default_target(["" if title in reading.features else title for title in table.header], table.name)
    return None if column is None else outcomes.labels_in_table(sheet, column)


def _target(labels: Labels | None, reading: Reading, samples: list[str], settings: Data, sheet: Sheet) -> Array:
    if labels is None:
        return np.full(len(samples), np.nan)
    y = labels.values(reading.classes, samples, settings.decimal, sheet.table.source.comma or reading.decimal_comma)
    strange = {labels.cells[row] for row in np.flatnonzero(np.isnan(y)) if not is_unknown(labels.cells[row])}
    if reading.classes and strange and len(np.unique(y[~np.isnan(y)])) == 1:
        raise InputError(
            f"{labels.source} has the label {listing(sorted(strange))}; the model knows {listing(reading.classes)}. Use those."
        )
    return y


def _remedy(flag: str, value: str) -> str:
    return f"pass --{flag} {value} (in a run: --set data.{flag.replace('-', '_')}={value})"


def _refuse_unknown_categories(features: Features, reading: Reading, settings: Data, source: str) -> None:
    for name, levels in features.levels.items() if settings.unknown_categories == "refuse" else ():
        known: Sequence[str] = reading.levels[name]
        if unknown := [f"'{level}'" for level in levels[len(known) :]]:
            raise InputError(
                f"{source}: column '{name}' has {listing(unknown)}, which the training table did not have; it had "
                f"{listing(known)}. Use those spellings or, to go on, {_remedy('unknown-categories', 'allow')}."
            )


def _refuse_far_off_columns(features: Features, reading: Reading, settings: Data, source: str) -> None:
    if settings.units or reading.is_abundance or reading.normalize:
        return
    names = [features.names[place] for place in units.far_off_columns(features.X, reading.typical)]
    names = [name for name in names if name not in reading.levels]
    if 10 * len(names) >= len(features.names):
        raise InputError(
            f"{source}: the values of {listing(names)} are over 50 times off those of the training table. "
            f"Convert them or, if the units are the same, {_remedy('units', 'same')}."
        )


def _refuse_empty_columns(features: Features, reading: Reading, settings: Data, source: str) -> None:
    empty = [features.names[place] for place in np.flatnonzero(np.isnan(features.X).all(axis=0))]
    # Among many intensities, some are undetected in every sample of a small batch.
    undetected = reading.missing == "low" and len(features.X) < 10 and 2 * len(empty) < len(features.names)
    if empty and settings.empty_columns == "refuse" and not undetected:
        raise InputError(
            f"{source}: the model needs {listing(empty)}, where every cell is empty. Fill them in or, to go on "
            f"with imputed values, {_remedy('empty-columns', 'impute')}."
        )
