"""The features of a later table, and the refusal of those that contradict the Reading."""

import logging
from collections.abc import Sequence

import numpy as np

from gaforge.arrays import in_columns
from gaforge.config.common import Data
from gaforge.data import units
from gaforge.data.matching import match_names
from gaforge.data.names import positions
from gaforge.errors import InputError, listing
from gaforge.io.features import Features, cell_values, say_what_is_imputed
from gaforge.io.later_profiles import profile_features, ranked_table, refuse_absent
from gaforge.io.reading import Reading
from gaforge.io.sheet import Sheet
from gaforge.matrices import is_sparse

log = logging.getLogger(__name__)


def lenient(settings: Data, reading: Reading) -> Data:
    """Settings that refuse no single column."""
    stated = settings.units or (None if reading.is_abundance or reading.normalize else "same")
    return settings.model_copy(update={"unknown_categories": "allow", "empty_columns": "impute", "units": stated})


def _titles(sheet: Sheet, reading: Reading, settings: Data, id_column: int | None) -> list[str]:
    """The header as the training table spells it, with "" for the columns that can be no features."""
    barred = set(positions(settings.ignore, sheet.titles))
    barred |= (
        set() if sheet.table.matrix else {-1 if id_column is None else id_column, 0 if sheet.has_header_ids else -1}
    )
    titles = ["" if column in barred else title for column, title in enumerate(sheet.titles)]
    known = list(dict.fromkeys([*(reading.columns or reading.features), *(aside.name for aside in reading.set_aside)]))
    match = match_names(known, titles)
    if match.changed:
        log.info(f"{sheet.name}: {match.remark('names')}")
    for name, column in zip(known, match.places, strict=True):
        if column >= 0:
            titles[column] = name
    return titles


def usable_features(sheet: Sheet, reading: Reading, settings: Data, id_column: int | None) -> list[str]:
    table = sheet.table
    titles = _titles(sheet, reading, settings, id_column)
    faulty: list[int] = []
    if not table.matrix:
        unusable = np.isnan(table.values) if reading.missing == "refuse" else table.words
        faulty = np.flatnonzero(in_columns(unusable)).tolist()
    barred = {titles[column] for column in faulty} - {*reading.levels, *reading.affixes, *reading.dates}
    wanted = reading.in_table_names()
    places = [0] * len(wanted.features)
    if not (reading.omics and settings.absent_features == "zero"):
        places = match_names(
            wanted.features, ranked_table(sheet, titles, wanted, set()).names if reading.omics else titles
        ).places
    found = zip(reading.features, wanted.features, places, strict=True)
    return [feature for feature, name, place in found if place >= 0 and name not in barred]


def later_features(sheet: Sheet, reading: Reading, settings: Data, id_column: int | None = None) -> Features:
    table = sheet.table
    titles = _titles(sheet, reading, settings, id_column)
    if reading.omics:
        features = profile_features(sheet, titles, reading.in_table_names(), settings)
        features.names = reading.features
    else:
        column_of = {title: column for column, title in enumerate(titles)}
        refuse_absent([name for name in reading.features if name not in column_of], reading, settings, sheet.name)
        features = cell_values(sheet, reading, [column_of[name] for name in reading.features], reading.features, None)
        given = [column_of[name] for name in reading.columns or reading.features if name in column_of]
        if len(given) > 1 or not table.is_transposed:
            filled = in_columns((~np.isnan(table.values[:, given]) | table.words[:, given]).T)
            features.blank = ~filled if len(given) > 1 else np.isin(np.arange(len(table)), table.vacant_rows())
    _refuse_far_off_columns(features, reading, settings, sheet.name)
    _refuse_unknown_categories(features, reading, settings, sheet.name)
    _refuse_empty_columns(features, reading, settings, sheet.name)
    say_what_is_imputed(features, reading)
    return features


def _remedy(flag: str, value: str) -> str:
    return f"pass --{flag} {value} (in a run: --set data.{flag.replace('-', '_')}={value})"


def _refuse_unknown_categories(features: Features, reading: Reading, settings: Data, source: str) -> None:
    if settings.unknown_categories != "refuse":
        return
    for name, levels in features.levels.items():
        known: Sequence[str] = reading.levels[name]
        if unknown := [f"'{level}'" for level in levels[len(known) :]]:
            raise InputError(
                f"{source}: column '{name}' has {listing(unknown)}, which the training table did not have; it had "
                f"{listing(known)}. Use those spellings or, to go on, {_remedy('unknown-categories', 'allow')}."
            )


def _refuse_far_off_columns(features: Features, reading: Reading, settings: Data, source: str) -> None:
    if settings.units or not reading.needs_totals or reading.is_abundance or reading.normalize or is_sparse(features.X):
        return
    names = [features.names[place] for place in units.far_off_columns(features.X, reading.typical)]
    names = [name for name in names if name not in reading.levels]
    if 10 * len(names) >= len(features.names):
        raise InputError(
            f"{source}: the values of {listing(names)} are over 50 times off those of the training table. "
            f"Convert them or, if the units are the same, {_remedy('units', 'same')}."
        )


def _refuse_empty_columns(features: Features, reading: Reading, settings: Data, source: str) -> None:
    if is_sparse(features.X):
        return
    empty = [features.names[place] for place in np.flatnonzero(np.isnan(features.X).all(axis=0))]
    # Among many intensities, some are undetected in every sample of a small batch.
    undetected = reading.missing == "low" and len(features.X) < 10 and 2 * len(empty) < len(features.names)
    if empty and settings.empty_columns == "refuse" and not undetected:
        raise InputError(
            f"{source}: the model needs {listing(empty)}, where every cell is empty. Fill them in or, to go on "
            f"with imputed values, {_remedy('empty-columns', 'impute')}."
        )
