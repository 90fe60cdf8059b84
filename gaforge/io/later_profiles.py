"""A later table for a signature: brought to the training table's rank and units."""

import logging

import numpy as np

from gaforge.arrays import Array, in_columns
from gaforge.config.common import Data
from gaforge.data import abundances, taxonomy, units
from gaforge.data.matching import match_names
from gaforge.data.taxonomy import RANKS
from gaforge.data.units import WHOLES, Units
from gaforge.errors import InputError, listing
from gaforge.io import format1
from gaforge.io.features import Features, blank_rows, cell_values
from gaforge.io.reading import Reading
from gaforge.io.sheet import Sheet
from gaforge.matrices import Matrix, divided_by_rows, is_sparse, stored, summed_columns

log = logging.getLogger(__name__)

_WHOLE_FROM = 0.9
"""A table is whole if its features held this share of the training table."""
_STATE_THEM = "state them with --units fractions, percentages or counts, or with --units same if they are the model's"


def profile_features(sheet: Sheet, titles: list[str], reading: Reading, settings: Data) -> Features:
    """`titles` is the header in the training table's spelling, with "" for the columns that are barred."""
    table = ranked_table(sheet, titles, reading, set(reading.features))
    known = list(dict.fromkeys([*reading.features, *reading.shares]))
    match = match_names(known, table.names)
    found = np.array(match.places[: len(reading.features)], dtype=np.int64)
    absent = [name for name, place in zip(reading.features, found, strict=True) if place < 0]
    refuse_absent(absent, reading, settings, sheet.name)
    present = [name for name, place in zip(known, match.places, strict=True) if place >= 0]
    is_whole = _is_whole(present, len(table.names), reading, settings)
    needed = _columns_or_zeros(table.X, found)
    blank = blank_rows(table.X, reading, reading.normalize and is_whole)
    if not reading.needs_totals:
        return Features(needed, reading.features, blank=blank)
    return Features(
        _in_training_units(needed, table.X, is_whole, reading, settings, sheet.name), reading.features, blank=blank
    )


def _columns_or_zeros(X: Matrix, places: Array) -> Matrix:
    if is_sparse(X):
        return summed_columns(X, [[place] * (place >= 0) for place in places.tolist()])
    return np.where(places >= 0, X[:, places], 0.0)


def ranked_table(sheet: Sheet, titles: list[str], reading: Reading, needed: set[str]) -> Features:
    """All that counts in a sample's total, at the training table's rank."""
    places = _counted_columns(sheet, titles, reading)
    names = [titles[column] for column in places]
    all_count = reading.normalize or reading.rank not in (None, "all")
    return _at_training_rank(cell_values(sheet, reading, places, names, None if all_count else needed), sheet, reading)


def refuse_absent(absent: list[str], reading: Reading, settings: Data, source: str) -> None:
    if not absent:
        return
    needed = len(reading.features)
    could_be_zero = reading.omics and len(absent) < needed
    if could_be_zero and settings.absent_features == "zero":
        log.warning(
            f"{source} lacks {len(absent)} of the model's {needed} features, which count as zero: {listing(absent)}."
        )
        return
    remedy = " If they were not detected, pass --absent-features zero (in a run: --set data.absent_features=zero)."
    raise InputError(
        f"{source} lacks {len(absent)} of the features that the model needs: {listing(absent)}.{remedy * could_be_zero}"
    )


def _counted_columns(sheet: Sheet, titles: list[str], reading: Reading) -> list[int]:
    """The training table's features, and new ones of their sort. No other column may change a sample's total."""
    table = sheet.table
    known = {*reading.columns, *reading.features}
    bookkeeping = () if reading.is_format_1 else sheet.layout.aside
    barred = {"", reading.target, *bookkeeping, *(aside.name for aside in reading.set_aside)} - known
    new = [column for column, title in enumerate(titles) if title not in known and title not in barred]
    if not table.matrix:
        numeric = in_columns(~np.isnan(table.values[:, new]))
        new = [column for column, is_numeric in zip(new, numeric, strict=True) if is_numeric]
    if sheet.layout.annotations is not None:  # the file itself tells its features
        counted = {column for column in new if titles[column] not in sheet.layout.annotations or table.matrix}
    elif reading.is_format_1:
        counted = {column for column in new if format1.counts_in_totals(table, column, reading.target)}
    elif new:
        family = abundances.common_family(reading.columns)
        had_lineages = reading.rank is not None or any(
            map(taxonomy.has_prefix, reading.columns[:: 1 + len(reading.columns) // 50])
        )
        lineages = taxonomy.tree_of(titles, sheet.lineages).lineages if had_lineages else {}
        counted = {column for column in new if column in lineages or abundances.name_family(titles[column]) == family}
    else:
        counted = set()
    if reading.normalize and (strangers := [titles[column] for column in new if column not in counted]):
        log.info(
            f"{sheet.name}: not counted in the totals, as the training table had no such features: {listing(strangers)}."
        )
    return [column for column, title in enumerate(titles) if title in known or column in counted]


def _at_training_rank(table: Features, sheet: Sheet, reading: Reading) -> Features:
    if reading.is_format_1:
        return format1.at_rank(table, reading.rank)
    if reading.rank == "all":
        return table
    tree = taxonomy.tree_of(table.names, sheet.lineages)
    if not tree.lineages or not (reading.rank or tree.children):
        return table
    shown = tree.parents(table.X) if tree.children else None
    if reading.parents == "hold_children" and shown == "apart":
        raise InputError(
            f"{sheet.name} has taxa that hold less than their own parts; in the training table each held them all."
        )
    parents = reading.parents or shown
    if not reading.rank and parents != "hold_children":
        return table
    needed_ranks = taxonomy.tree_of(reading.features, {}).ranks
    rank = reading.rank or RANKS[min(max(needed_ranks, default=6), len(RANKS) - 1)]
    return Features(*tree.at_rank(table.X, table.names, rank, parents, reading.features))


def _is_whole(present: list[str], width: int, reading: Reading, settings: Data) -> bool:
    if not reading.shares:
        return width >= reading.n_features or (2 * width >= reading.n_features and width > len(reading.features))
    covered = sum(reading.shares.get(name, 0.0) for name in present)
    if width <= len(reading.features) and 2 * width < reading.n_features:  # cut down to the model's
        return covered >= 0.999
    return covered >= _WHOLE_FROM or settings.absent_features == "zero"


def _in_training_units(
    needed: Matrix, X: Matrix, is_whole: bool, reading: Reading, settings: Data, source: str
) -> Matrix:
    """`needed` holds the model's features, and X all that count."""
    stated = "counts" if settings.kind == "counts" and not settings.units else settings.units
    wanted = reading.units
    if not (reading.is_abundance or reading.normalize or stated not in (None, "same")):
        shrunk = wanted == "percentages" and is_whole and units.bounded_by(units.totals(X)) == "fractions"
        far_off = not reading.has_negatives and units.is_far_off(needed, reading.typical, fewest_cells=20)
        if not stated and (far_off or (shrunk and reading.kind == "intensities")):
            raise InputError(
                f"The values of {source} are far off those of the training table. Convert them, or {_STATE_THEM}."
            )
        return needed
    if wanted is None:
        raise InputError(f"--units: the model was trained on {reading.kind}, which no {stated} can be converted to.")
    sums = units.totals(X)
    given = wanted if stated == "same" else stated or _shown_units(needed, X, sums, is_whole, reading, source)
    if given in WHOLES and stated not in (None, "same") and sums.max() > units.ROUNDING * WHOLES[given]:
        raise InputError(f"{source} has samples whose total is too large for {given}. Check --units.")
    if wanted == "counts":
        if given != "counts" and not (reading.is_format_1 and given == "per_million"):  # format 1 called those counts
            raise InputError(f"{source} holds {given}, and the model was trained on counts as they are. Give counts.")
        return needed
    if given != "counts" and not (reading.normalize and is_whole):
        if given != wanted:
            log.warning(f"{source} holds {given}; they were converted to the model's {wanted}.")
        return needed if given == wanted else needed * WHOLES[wanted] / WHOLES[given]
    if not is_whole:
        raise InputError(
            f"{source} has counts of {X.shape[1]:,} features, and the training table had {reading.n_features:,}. Each "
            "sample's total is needed: give the whole table, or fractions. If the others were not detected, pass "
            "--absent-features zero."
        )
    if (stored(X) < 0).any():
        raise InputError(f"{source} has negative values, so its samples cannot be divided by their totals.")
    if not reading.normalize:
        log.warning(f"{source} holds counts; they were converted to the model's {wanted}.")
    return divided_by_rows(needed, np.where(sums > 0, sums, 1.0)) * WHOLES[wanted]


def _shown_units(needed: Matrix, X: Matrix, sums: Array, is_whole: bool, reading: Reading, source: str) -> Units:
    assert reading.units is not None
    if reading.normalize and is_whole:  # shares will do as well as reads, but not their logarithms or presence
        are_reads = reading.has_decimals or (units.are_whole(X) and units.largest_of(X) != 1)
        if not (are_reads or units.shown_units(X, sums, is_whole)):
            raise InputError(
                f"{source} holds neither reads nor shares of a whole, and the model was trained on reads. "
                "Give those or, if each value is proportional to its reads, pass --units counts."
            )
        return "counts"
    if units.mixed_units(X, sums) is not None:
        raise InputError(
            f"Some samples of {source} add up to at most 1 and others to far more, so their units seem to differ. "
            "Pass --units counts to divide each by its own total."
        )
    if found := units.shown_units(X, sums, is_whole):
        return found
    too_large = reading.units in WHOLES and sums.max() > units.ROUNDING * WHOLES[reading.units]
    if too_large or (stored(needed) < 0).any() or units.is_far_off(needed, reading.typical, fewest_cells=1):
        raise InputError(
            f"{source} does not look like the {reading.units} that the model was trained on, and its totals do not "
            f"tell its units. Give the whole table, or {_STATE_THEM}."
        )
    return reading.units
