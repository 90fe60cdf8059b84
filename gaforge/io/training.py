"""A training table -> its Reading, and the Dataset that this makes of it."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from gaforge.config import Config
from gaforge.config.common import Data
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.data.names import TARGET_NAMES, default_target, positions, refuse_duplicates, require
from gaforge.errors import InputError, listing
from gaforge.io import facts, ids, joining, layouts, outcomes, targets
from gaforge.io.features import training_features, without_blank
from gaforge.io.grouping import is_off, read_design
from gaforge.io.layouts import Layout
from gaforge.io.lineages import read_taxonomy
from gaforge.io.metadata import Metadata, label_column
from gaforge.io.outcomes import Labels, SampleIds
from gaforge.io.profiles import are_profiles, read_profiles
from gaforge.io.readers import read_qiime2_metadata, read_table
from gaforge.io.reading import Aside, Reading
from gaforge.io.roles import Roles
from gaforge.io.sheet import Orientation, Sheet, make_sheet, orientation_by_evidence, orientation_by_resemblance
from gaforge.targets import Continuous

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Files:
    layout: Layout
    labels: Metadata | None

    @classmethod
    def read(cls, settings: Data, omics: bool) -> "Files":
        if not settings.X:
            raise InputError("data.X is not set. Name the table there.")
        table = read_table(settings.X, settings)
        if table.source.doubt:
            raise InputError(table.source.doubt)
        own_sheet = table.source.sheet if settings.y == settings.X else ""
        return cls(layouts.recognise(table, omics), Metadata.read(settings.y, own_sheet) if settings.y else None)


def load_training(config: Config, kind: TargetKind) -> tuple[Dataset, Reading]:
    omics = config.general.task == "signature"
    configs = _table_configs(config)
    return _read([_Table(Files.read(own.data, omics), own, omics, needs_target=True) for own in configs], config, kind)


def _table_configs(config: Config) -> list[Config]:
    """For each table, the configuration with its own files."""
    settings = config.data
    labels = settings.more_labels or [settings.y] * len(settings.more_tables)
    further = [settings.model_copy(update={"X": X, "y": y}) for X, y in zip(settings.more_tables, labels, strict=True)]
    return [config, *(config.model_copy(update={"data": own}) for own in further)]


def load_for_inspection(config: Config, task_is_stated: bool) -> tuple[Dataset, Reading]:
    """Any target will do, or none."""
    settings = config.data
    omics = config.general.task == "signature"
    try:
        files = Files.read(settings, omics)
        is_evident = (
            files.labels
            or files.layout.features_in_rows is not None
            or settings.kind
            or settings.time
            or settings.adjust
            or settings.taxonomic_rank
            or settings.taxonomy
        )
        first = _Table(files, config, omics if task_is_stated or is_evident else None, needs_target=False)
        omics = first.reading.omics
        further = [
            _Table(Files.read(own.data, omics), own, omics, needs_target=False) for own in _table_configs(config)[1:]
        ]
        data, reading = _read([first, *further], config, "any")
        if len(data) < 2 and reading.features_in_rows and not task_is_stated:
            raise InputError(f"{files.layout.table.name} has one column beside its ids.")
        return data, reading
    except InputError as error:
        asks_for_a_table = task_is_stated or settings.y or settings.X == "-" or settings.more_tables
        rows = None if asks_for_a_table else read_qiime2_metadata(settings.X)
        if rows is None or (settings.target or default_target(rows[0], settings.X) is not None):
            raise
        log.info(f"This can be a label file, but no table of features: {error}")
        return _as_metadata(rows)


def _as_metadata(rows: list[list[str]]) -> tuple[Dataset, Reading]:
    (id_title, *samples), *columns = map(list, zip(*rows, strict=True))
    annotations = {title: cells for title, *cells in columns}
    data = Dataset(
        np.empty((len(samples), 0)), [], samples, Continuous(np.full(len(samples), np.nan)), annotations=annotations
    )
    return data, Reading(omics=False, format="QIIME 2 metadata", id=id_title)


def _read(tables: list["_Table"], config: Config, kind: TargetKind) -> tuple[Dataset, Reading]:
    """The outcome is settled on all tables together, since one may hold a single class."""
    settings = config.data
    if settings.ignore:
        require(settings.ignore, [name for table in tables for name in table.names], "--ignore", tables[0].sheet.name)
    labelled = [table.labels for table in tables if table.labels]
    for table in tables:
        if table.labels:
            together = replace(table.labels, cells=[cell for labels in labelled for cell in labels.cells])
            targets.settle_outcome(table.reading, together, table.times, kind, config)
    if len(tables) == 1:
        data = tables[0].dataset()
        reading = tables[0].reading
    else:
        _refuse_shared_labels(tables, settings)
        names = joining.study_names([settings.X, *settings.more_tables])
        studies = [
            joining.Study(name, table.dataset(), table.reading) for name, table in zip(names, tables, strict=True)
        ]
        data, reading = joining.join(studies, not is_off(config.cv.group_by))
    return facts.with_facts(data, reading, config), reading


def _refuse_shared_labels(tables: list["_Table"], settings: Data) -> None:
    if settings.y and not settings.more_labels:
        samples = [sample for table in tables for sample in table.samples]
        refuse_duplicates(
            samples, "sample ids for one label file (give --labels once for each table)", "This set of tables"
        )


class _Table:
    """One table, read as far as its label cells."""

    def __init__(self, files: Files, config: Config, omics: bool | None, needs_target: bool) -> None:
        """`omics` says whether the table is a signature's; None leaves that to the table."""
        settings = config.data
        source = files.layout.table.source
        self.config = config
        orientation = _orientation(files, settings, omics is not False)
        self.sheet = sheet = make_sheet(files.layout, orientation.features_in_rows, settings.ignore)
        _drop_ignored_samples(sheet, settings)
        self.roles = roles = Roles(sheet.table, settings, config.cv.order_by)
        _apply_settings(roles, sheet, config, files.labels is not None, not needs_target)
        identity = _find_ids(roles, sheet, files.labels)
        self.samples = identity.of(sheet)
        if omics is None:
            omics = orientation.features_in_rows or are_profiles(roles)
        if not omics and (settings.taxonomy or settings.taxonomic_rank or settings.kind):
            raise InputError("--taxonomy, --rank and --kind are for the table of a signature.")
        if omics or files.labels:
            refuse_duplicates(self.samples, "sample ids", sheet.name)

        self.labels = labels = _find_labels(roles, sheet, files.labels, self.samples)
        annotations = labels.annotations if labels else {}
        annotations = annotations | outcomes.metadata_columns(settings.sample_annotations, self.samples, "sample")
        self.names = [*sheet.table.header, *sheet.titles, *(aside.name for aside in sheet.left_out), *annotations]
        """All that --ignore may name."""
        self.annotations = {
            title: cells for title, cells in annotations.items() if positions([title], settings.ignore)[0] < 0
        }
        self.times = _find_times(roles, labels, self.annotations) if labels else None
        self.reading = Reading(
            omics=omics,
            format=", ".join(filter(None, (files.layout.name, source.format))),
            sheet=source.sheet,
            decimal_comma=source.comma,
            missing_marks=sorted(source.missing_marks),
            features_in_rows=orientation.features_in_rows,
            id="" if identity.column is None or sheet.has_header_ids else sheet.table.header[identity.column],
            reasons={
                "orientation": orientation.reason,
                "id": identity.reason,
                "target": _why_target(labels, files, settings),
            },
        )

    def dataset(self) -> Dataset:
        """Once the reading has its outcome. It learns all the rest."""
        config = self.config
        settings = self.config.data
        sheet = self.sheet
        roles = self.roles
        reading = self.reading
        samples = self.samples
        target = targets.read_target(
            reading, self.labels, self.times, samples, settings.decimal, reading.decimal_comma or None
        )
        annotations = {title: cells for title, cells in self.annotations.items() if title != reading.time}
        annotations = targets.set_aside_endpoints(reading, roles, annotations, config)

        roles.find_counters(target, only_first=reading.omics)
        roles.find_text(target.numbers, reading.omics)
        roles.find_stand_ins(target)
        if reading.omics:
            sheet.lineages = read_taxonomy(settings.taxonomy, roles.names) if settings.taxonomy else sheet.lineages
            read_profiles(reading, sheet, roles, target, config)
        design = read_design(reading, roles, annotations, samples, target, config)
        _record_roles(reading, roles, sheet)

        features = training_features(sheet, reading, roles.matrix_features or roles.features, roles.names)
        data = Dataset(
            features.X, features.names, samples, target, features.levels, design=design, totals=features.totals
        )
        data = without_blank(data, features.blank, sheet.name)
        in_table = [reading.origins.get(name, name) for name in features.names]
        return replace(
            data,
            annotations=roles.annotations(with_ids=True) | annotations,
            feature_annotations=outcomes.metadata_columns(settings.feature_annotations, in_table, "feature"),
        )


def _orientation(files: Files, settings: Data, omics: bool) -> Orientation:
    table = files.layout.table
    stated = settings.features_in_rows
    if stated is not None:
        try:
            found = orientation_by_evidence(files.layout, files.labels, settings.target, settings.id)
        except InputError:  # the evidence is open, and the setting settles it
            found = None
        if found and found.features_in_rows != stated:
            raise InputError(
                f"{table.name} has its features in {'rows' if found.features_in_rows else 'columns'}: {found.reason}. "
                f"Set data.features_in_rows to {str(found.features_in_rows).lower()}, or leave it out."
            )
        return Orientation(stated, "data.features_in_rows says so")
    found = orientation_by_evidence(files.layout, files.labels, settings.target, settings.id)
    if found or not omics:
        return found or Orientation(False, "that is usual")
    has_text_columns = np.count_nonzero(table.words.all(axis=0)) > 1 or not table.words[:, 0].any()
    return orientation_by_resemblance(table) or Orientation(not has_text_columns, "nothing shows otherwise")


def _drop_ignored_samples(sheet: Sheet, settings: Data) -> None:
    """--ignore takes a sample's id in either orientation."""
    table = sheet.table
    unmatched = [
        name for name, place in zip(settings.ignore, positions(settings.ignore, table.header), strict=True) if place < 0
    ]
    if unmatched and not table.is_transposed and ids.id_reason(table, 0):
        rows = [row for row in positions(unmatched, table.text(0)) if row >= 0]
        sheet.left_out += [
            Aside(name=table.text(0)[row], role="ignored", reason="--ignore names it", is_row=True) for row in rows
        ]
        sheet.table = table.without_rows(rows)


def _apply_settings(roles: Roles, sheet: Sheet, config: Config, has_label_file: bool, target_is_optional: bool) -> None:
    table = sheet.table
    settings = config.data
    if sheet.has_header_ids:
        roles.taken[0] = None
    roles.set_aside_named(settings.ignore, "ignored", "--ignore names it")
    bookkeeping = {title: reason for title, reason in sheet.layout.aside.items() if title not in settings.use}
    for reason in sorted(set(bookkeeping.values())):
        roles.set_aside_named((title for title in bookkeeping if bookkeeping[title] == reason), "bookkeeping", reason)
    if not has_label_file:
        roles.target = _target_column(roles, sheet, target_is_optional)
        if roles.target is not None:
            roles.taken[roles.target] = None
    if settings.time and not is_off(settings.time):
        roles.set_aside_named([settings.time], "time", "--time names it")
    roles.set_aside_named(settings.adjust, "covariate", "--adjust names it")
    roles.set_aside_named(filter(None, [settings.weight]), "weight", "--weight names it")
    roles.set_aside_named(filter(None, [config.select.exposure]), "exposure", "--exposure names it")
    roles.set_aside_named(filter(None, [config.cv.study]), "study", "--study names it")
    if config.cv.group_by and not is_off(config.cv.group_by):
        roles.set_aside_named([config.cv.group_by], "group", "--group-by names it")
    if config.cv.order_by and not is_off(config.cv.order_by) and positions([config.cv.order_by], settings.use)[0] < 0:
        roles.set_aside_named([config.cv.order_by], "date", "--order-by names it")
    roles.set_aside_named(
        [config.cv.stratify_by] if config.cv.stratify_by else [], "annotation", "cv.stratify_by names it"
    )
    if settings.id:
        roles.taken.setdefault(require([settings.id], table.header, "--id", table.name)[0], None)
    if clashing := [table.header[column] for column in sorted(roles.used - roles.categorical) if column in roles.taken]:
        raise InputError(f"--use: {listing(clashing)} cannot be a feature, since it has another role.")
    if table.matrix and roles.used:
        raise InputError(f"--use: the columns beside the sparse matrix of {table.name} cannot be features.")
    if sheet.layout.annotations is not None and sheet.layout.id is not None:
        roles.taken.setdefault(sheet.layout.id, None)
    roles.find_dates()
    described = [
        table.header[column] for column in roles.open if table.header[column] in (sheet.layout.annotations or ())
    ]
    roles.set_aside_named(described, "annotation", "the file has it as a fact about the samples")


def _target_column(roles: Roles, sheet: Sheet, optional: bool) -> int | None:
    table = sheet.table
    name = roles.settings.target
    if name:
        column = require([name], table.header, "--target", table.name)[0]
        if column in roles.taken:
            raise InputError(f"--target: '{name}' cannot be the target, since it is ignored or names the samples.")
        return column
    if sheet.layout.header_is_variable:
        return 0
    titles = ["" if column in roles.taken else title for column, title in enumerate(table.header)]
    found = default_target(titles, table.name)
    if found is None and not optional:
        raise InputError(
            f"{table.name} has nothing named target, class, label or y. Name the target with --target (data.target), "
            f"or give a label file with --labels (data.y). It has: {listing(filter(None, titles), 40)}."
        )
    return found


def _find_ids(roles: Roles, sheet: Sheet, labels: Metadata | None) -> SampleIds:
    candidates = ids.id_candidates(sheet.table, roles.open)
    identity = outcomes.sample_ids(sheet, roles.settings.id, candidates, labels)
    if identity.column is not None:
        roles.taken.setdefault(identity.column, None)
    for column, reason in candidates.items():
        roles.set_aside(column, "id", reason)
    return identity


def _find_labels(roles: Roles, sheet: Sheet, file: Metadata | None, samples: list[str]) -> Labels | None:
    if file is None:
        return None if roles.target is None else outcomes.labels_in_table(sheet, roles.target)
    settings = roles.settings
    columns = file.columns_for(samples, "sample")
    name = label_column(columns, settings.target, file.name, insist=True, first=settings.gpredomics_labels)
    for column in positions([name, *TARGET_NAMES[:3]], sheet.table.header):
        if column >= 0 and column not in roles.used:
            roles.set_aside(column, "stand-in", "it is named like the target")
    return outcomes.labels_in_file(columns, name, file.name)


def _find_times(roles: Roles, labels: Labels, annotations: dict[str, list[str]]) -> Labels | None:
    name = roles.settings.time
    if not name or is_off(name):
        return None
    if positions([name], [labels.name])[0] >= 0:
        raise InputError(f"--time: '{name}' is the target too. --target names the column that tells who had the event.")
    return targets.follow_up(name, roles.table, annotations)


def _why_target(labels: Labels | None, files: Files, settings: Data) -> str:
    if labels is None:
        return "nothing is named target, class, label or y"
    if settings.target:
        return "--target says so"
    if labels.name.casefold() in TARGET_NAMES:
        return "it is named like one"
    return "it is the label file's first column after the ids" if files.labels else "it is the first line"


def _record_roles(reading: Reading, roles: Roles, sheet: Sheet) -> None:
    table = sheet.table
    names = roles.names
    if not names:
        aside = listing(f"'{aside.name}' ({aside.reason})" for aside in roles.aside)
        remedy = f" Set aside: {aside}. --use makes one a feature." if aside else ""
        raise InputError(f"{table.name} has no predictors beside its ids and target.{remedy}")
    if "" in names and not table.matrix:
        column = roles.features[names.index("")]
        where = (
            f"line {table.source.lines[table.columns[column]]}"
            if table.is_transposed
            else f"column {table.columns[column] + 1}"
        )
        raise InputError(f"{table.name}: {where} has values but no name. Name it or remove it.")
    kept = set(names)
    reading.columns = sorted(names)
    reading.set_aside = sorted([*roles.aside, *sheet.left_out], key=lambda aside: (aside.role, aside.name))
    reading.levels = {name: levels for name, levels in sorted(roles.levels.items()) if name in kept}
    reading.affixes = {name: affix for name, affix in sorted(roles.affixes.items()) if name in kept}
    reading.dates = dict(sorted(roles.dates.items()))
