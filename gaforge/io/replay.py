"""Later tables are not guessed at: they are read by the training table's Reading, and refused where they contradict it."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaforge.arrays import Array, in_columns, take
from gaforge.config.common import Data
from gaforge.data import units
from gaforge.data.categories import level_codes
from gaforge.data.dataset import Dataset
from gaforge.data.labels import is_unknown
from gaforge.data.matching import match_names
from gaforge.data.names import default_target, positions, refuse_duplicates, require
from gaforge.data.taxonomy import lineages_among
from gaforge.errors import InputError, listing
from gaforge.io import facts, ids, layouts, outcomes, targets
from gaforge.io.features import without_blank
from gaforge.io.grouping import later_design
from gaforge.io.later_features import later_features, lenient, usable_features
from gaforge.io.layouts import Layout
from gaforge.io.lineages import read_taxonomy
from gaforge.io.metadata import Metadata, label_column
from gaforge.io.outcomes import Labels
from gaforge.io.raw import RawTable
from gaforge.io.readers import read_table
from gaforge.io.reading import Reading
from gaforge.io.sheet import Sheet, make_sheet, names_column
from gaforge.matrices import sketch
from gaforge.targets import Target

log = logging.getLogger(__name__)


class LaterTable:
    """`labels_path` is a label file, "" for the table's own target, or None for no target."""

    def __init__(self, path: str, labels_path: str | None, reading: Reading, settings: Data) -> None:
        _refuse_contradicting(settings, reading)
        self.reading = reading
        self.settings = settings
        self.sheet = sheet = _open(path, reading, settings)
        sheet.lineages = _lineages(sheet, reading, settings)
        label_file = (
            Metadata.read(labels_path, sheet.table.source.sheet if labels_path == path else "") if labels_path else None
        )
        self.id_column = _id_column(sheet, reading, settings, label_file)
        # Without ids a row's place is its only key, so an empty row keeps its place.
        if (self.id_column is not None or reading.omics) and not sheet.table.is_transposed:
            sheet.table = sheet.table.without_rows(sheet.table.vacant_rows())
        self.samples = outcomes.SampleIds(self.id_column, "").of(sheet)
        if label_file:
            refuse_duplicates(self.samples, "sample ids", sheet.name)
        self.labels = None if labels_path is None else _labels(sheet, reading, settings, label_file, self.samples)
        self.beside = _other_files(settings, self.labels, self.samples)
        """The columns of its label file and annotations."""
        self.target = _target(self.labels, self.beside, reading, self.samples, settings, sheet)

    def dataset(self, features: Sequence[str] | None = None, group_by: str = "") -> Dataset:
        """With those of the reading's features, or all."""
        return self._dataset(
            self.reading if features is None else self.reading.narrowed(features), self.settings, group_by
        )

    def usable_part(self, group_by: str = "") -> Dataset:
        """Before a search, when nobody knows which features its models will need: with those that can be read."""
        usable = usable_features(self.sheet, self.reading, self.settings, self.id_column)
        return self._dataset(
            self.reading.narrowed(usable or self.reading.features), lenient(self.settings, self.reading), group_by
        )

    def _dataset(self, reading: Reading, settings: Data, group_by: str) -> Dataset:
        features = later_features(self.sheet, reading, settings, self.id_column)
        data = Dataset(features.X, features.names, self.samples, self.target, features.levels)
        if self.labels is not None:
            annotations = self._annotations(group_by)
            design = later_design(reading, annotations, self.samples, self._all_numbers(), group_by)
            data = replace(data, annotations=annotations, design=design)
        named = self.text_columns(
            [*reading.covariates, *filter(None, [settings.weight or reading.weight, reading.exposure])]
        )
        data = facts.with_later_facts(data, named | self.beside, reading, settings, self.sheet.name)
        return without_blank(data, features.blank, self.sheet.name)

    def text_columns(self, names: list[str]) -> dict[str, list[str]]:
        """Those that the table or its other files have."""
        table = self.sheet.table
        found = {table.header[column]: table.text(column) for column in positions(names, table.header) if column >= 0}
        titles = list(self.beside)
        return found | {titles[place]: self.beside[titles[place]] for place in positions(names, titles) if place >= 0}

    def _annotations(self, group_by: str) -> dict[str, list[str]]:
        """The columns that may tell subjects or times."""
        table = self.sheet.table
        reading = self.reading
        wanted = positions([*filter(None, [*reading.group_columns, reading.order_by, group_by])], table.header)
        features = set(reading.columns or reading.features)
        named = [column for column, title in enumerate(table.header) if title not in features and ids.may_be_id(title)]
        found = {table.header[column]: table.text(column) for column in (*wanted, *named) if column >= 0}
        return found | self.beside

    def _all_numbers(self) -> Array:
        """A model's few features may be equal in rows that are no duplicates."""
        table = self.sheet.table
        features = set(self.reading.columns or self.reading.features)
        columns = [column for column, title in enumerate(self.sheet.titles) if title in features]
        return sketch(take(table.matrix.X if table.matrix else table.values, columns, 1))


def _open(path: str, reading: Reading, settings: Data) -> Sheet:
    marks = [*reading.missing_marks, *settings.missing_marks]
    table = read_table(path, settings.model_copy(update={"missing_marks": marks}), reading.sheet)
    source = table.source
    sheet = _sheet(table, reading, settings)
    if source.sheet and not settings.sheet:
        log.info(f"{table.name}: sheet '{source.sheet}' is read; --sheet changes that.")
    expects_commas = (reading.decimal_comma or not reading.has_decimals) and not source.format.startswith("comma")
    if source.with_other_mark and (source.doubt or expects_commas):
        other = _sheet(source.with_other_mark(), reading, settings)
        return min(sheet, other, key=lambda sheet: _distance(sheet, reading))
    return sheet


def _lineages(sheet: Sheet, reading: Reading, settings: Data) -> dict[str, str]:
    """Never the training table's: another run numbers its OTUs anew, and finds new ones."""
    if not reading.rank:
        return {}
    given = read_taxonomy(settings.taxonomy, sheet.titles) if settings.taxonomy else sheet.lineages
    if reading.needs_taxonomy and not given and 2 * len(lineages_among(sheet.titles)) < len(sheet.titles) - 1:
        raise InputError(
            f"The model sums features to rank {reading.rank}, and {sheet.name} has no lineages. Give them with --taxonomy."
        )
    return given


def _refuse_contradicting(settings: Data, reading: Reading) -> None:
    if settings.taxonomic_rank and settings.taxonomic_rank != (reading.rank or "all"):
        raise InputError(
            f"--rank: the model was trained on {f'rank {reading.rank}' if reading.rank else 'rows as they were'}, and reads every table so."
        )
    is_abundance = settings.kind in ("counts", "relative")
    if settings.kind and (not reading.omics or is_abundance != (reading.is_abundance or reading.normalize)):
        raise InputError(f"--kind: the model was trained on {reading.kind}, and cannot take {settings.kind}.")
    if settings.time and not reading.time:
        raise InputError("--time: the model was trained without follow-up times.")
    if settings.units not in (None, "same") and not reading.omics:
        raise InputError("--units converts only the table of a signature.")


def _sheet(table: RawTable, reading: Reading, settings: Data) -> Sheet:
    layout = layouts.recognise(table, reading.omics)
    if settings.ignore:
        require(
            settings.ignore,
            [*layout.table.header, *layout.table.text(0), *(layout.table.matrix.names if layout.table.matrix else ())],
            "--ignore",
            table.name,
        )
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
    in_column = len(wanted.intersection(down))
    in_header = len(wanted.intersection(table.header))
    if not in_column and not in_header:
        in_column = match_names(known, down).count
        in_header = match_names(known, table.header).count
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
        not (settings.id or sheet.has_header_ids or sheet.layout.id is not None)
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
    name = settings.target or reading.target
    table = sheet.table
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


def _other_files(settings: Data, labels: Labels | None, samples: list[str]) -> dict[str, list[str]]:
    found = {}
    if settings.sample_annotations and (file := Metadata.read(settings.sample_annotations)).overlap(samples):
        found = file.columns_for(samples, "sample")
    return found | (labels.annotations if labels else {})


def _target(
    labels: Labels | None,
    beside: dict[str, list[str]],
    reading: Reading,
    samples: list[str],
    settings: Data,
    sheet: Sheet,
) -> Target:
    if labels is None:
        return targets.unknown_target(reading, len(samples))
    times = targets.follow_up(settings.time or reading.time, sheet.table, beside) if reading.time else None
    comma = sheet.table.source.comma or reading.decimal_comma
    target = targets.read_target(reading, labels, times, samples, settings.decimal, comma)
    known = [label for labels in reading.label_sets or () for label in labels] or reading.classes or []
    unmatched = np.flatnonzero(np.isnan(level_codes(labels.cells, known))) if known else ()
    strange = {labels.cells[row] for row in unmatched if not is_unknown(labels.cells[row])}
    if strange and len(np.unique(target.y[target.known])) == 1:
        raise InputError(
            f"{labels.source} has the label {listing(sorted(strange))}; the model knows {listing(known)}. Use those."
        )
    return target
