"""A Reading applied to a sheet's columns. The training table and every later one come through here."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gaforge.arrays import Array, in_columns, take
from gaforge.data import taxonomy, units
from gaforge.data.categories import encode_levels, level_codes
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError, listing
from gaforge.io import columns
from gaforge.io.lineages import labels_of
from gaforge.io.reading import Reading
from gaforge.io.sheet import Sheet
from gaforge.matrices import Matrix, is_sparse

log = logging.getLogger(__name__)


@dataclass
class Features:
    X: Matrix
    names: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    totals: Array | None = None
    blank: Array | None = None
    """A mask of the samples that hold nothing at all."""


def training_features(sheet: Sheet, reading: Reading, places: list[int], names: list[str]) -> Features:
    """The reading learns how many features there are, and their shares."""
    features = cell_values(sheet, reading, places, names, checked=None)
    if reading.rank and reading.rank != "all":
        tree = taxonomy.tree_of(names, sheet.lineages)
        features = Features(*tree.at_rank(features.X, names, reading.rank, reading.parents))
    features.totals = units.totals(features.X) if reading.is_abundance else None
    features.blank = blank_rows(features.X, reading, reading.normalize)
    if reading.normalize:
        features.X = units.to_fractions(features.X, sheet.name)
    if reading.is_abundance or reading.normalize:
        amounts = units.totals(features.X.T)
        # Single precision drops the last bits, which depend on the order of the samples.
        shares = (amounts / (amounts.sum() or 1)).astype(np.float32).astype(float).round(7).tolist()
        reading.shares = dict(sorted(zip(features.names, shares, strict=True)))
    reading.n_features = len(features.names)
    if reading.omics and sheet.lineages and reading.rank in (None, "all"):
        labels = labels_of(names, sheet.lineages)
        reading.origins = dict(sorted(zip(labels, names, strict=True)))
        features.names = labels
    elif reading.omics:
        reading.needs_taxonomy = bool(sheet.lineages)
    say_what_is_imputed(features, reading)
    return features


def blank_rows(X: Matrix, reading: Reading, of_reads: bool) -> Array | None:
    if of_reads:
        return units.totals(X) == 0
    if reading.omics and reading.missing == "median":  # every gap is to be filled
        return None
    if X.shape[1] < 2 or is_sparse(X) or not (blank := np.isnan(X[:, 0])).any():
        return None
    blank[blank] = np.isnan(X[blank]).all(axis=1)
    return blank


def without_blank(data: Dataset, blank: Array | None, source: str) -> Dataset:
    """A sample without reads or values is neither learned from, nor measured, nor given a prediction."""
    if blank is None or not blank.any():
        return data
    names = listing(data.samples[row] for row in np.flatnonzero(blank))
    log.warning(f"{source}: {blank.sum():,} samples hold no reads or values, and get no prediction: {names}.")
    return replace(data, target=data.target.without(blank), blank=blank)


def cell_values(
    sheet: Sheet, reading: Reading, places: Sequence[int], names: list[str], checked: Collection[str] | None
) -> Features:
    """`names` are the columns as the training table spells them. A word or a gap matters in the `checked` ones, or in all."""
    table = sheet.table
    if table.matrix:
        return Features(take(table.matrix.X, places, 1), names)
    X = take(table.values, places, 1)
    levels = {}
    special = {*reading.levels, *reading.affixes, *reading.dates}
    wordy = in_columns(table.words)[list(places)].tolist()
    X = X.copy() if special else X
    for place, (column, name) in enumerate(zip(places, names, strict=True)):
        if name in reading.levels:
            X[:, place], levels[name] = _categories(table.text(column), reading.levels[name])
        elif name in reading.dates:
            X[:, place] = columns.days(table, column, reading.dates[name])
        elif name in reading.affixes:
            X[:, place] = columns.without_affix(table, column, reading.affixes[name])
        elif wordy[place] and (checked is None or name in checked):
            columns.refuse_words(table, column, "Correct the cell.")
    if reading.missing in ("refuse", "zero"):
        X = _without_gaps(X, sheet, reading, places, [checked is None or name in checked for name in names])
    return Features(X, names, levels)


def _categories(cells: list[str], known: list[str]) -> tuple[Array, list[str]]:
    """Levels that training did not have come after the known ones."""
    codes = level_codes(cells, known)
    rows = np.flatnonzero(np.isnan(codes))
    new_codes, new_levels = encode_levels([cells[row] for row in rows.tolist()], keep_case=True)
    codes[rows] = new_codes + len(known)
    return codes, known + new_levels


def _without_gaps(X: Array, sheet: Sheet, reading: Reading, places: Sequence[int], matters: list[bool]) -> Array:
    """The other rules learn from the data, and so wait for the fit."""
    gappy = np.flatnonzero(np.isnan(X.sum(axis=0)) & matters)
    if not len(gappy):
        return X
    if reading.missing == "zero":
        return np.where(np.isnan(X), 0.0, X)
    cell = sheet.table.place(int(np.isnan(X[:, gappy[0]]).argmax()), places[gappy[0]])
    raise InputError(
        f"{cell}: the value is missing. Fill it in, or train with --set data.missing=zero if a gap means undetected, "
        "or with --set data.missing=median."
    )


def say_what_is_imputed(features: Features, reading: Reading) -> None:
    if reading.missing not in ("median", "low"):
        return
    gappy = [
        place
        for place in np.flatnonzero(np.isnan(features.X.sum(axis=0)))
        if features.names[place] not in features.levels
    ]
    if gappy:
        count = np.count_nonzero(np.isnan(features.X[:, gappy]))
        value = "a value below their feature's lowest" if reading.missing == "low" else "their column's median"
        names = listing(features.names[place] for place in gappy)
        log.info(f"{count:,} missing cells are imputed with {value} in the training samples: {names}.")
