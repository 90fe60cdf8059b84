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
from gaforge.io import ids, layouts, outcomes, targets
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
    return _read(Files.read(config.data, omics), config, kind, omics, needs_target=True)


def load_for_inspection(config: Config, task_is_stated: bool) -> tuple[Dataset, Reading]:
    """Any target will do, or none."""
    settings, omics = config.data, config.general.task == "signature"
    try:
        files = Files.read(settings, omics)
        is_evident = (
            files.labels
            or files.layout.features_in_rows is not None
            or settings.kind
            or settings.time
            or settings.taxonomic_rank
            or settings.taxonomy
        )
        data, reading = _read(files, config, "any", omics if task_is_stated or is_evident else None, needs_target=False)
        if len(data) < 2 and reading.features_in_rows and not task_is_stated:
            raise InputError(f"{files.layout.table.name} has one column beside its ids.")
        return data, reading
    except InputError as error:
        asks_for_a_table = task_is_stated or settings.y or settings.X == "-"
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


def _read(
    files: Files, config: Config, kind: TargetKind, omics: bool | None, needs_target: bool
) -> tuple[Dataset, Reading]:
    """`omics` says whether the table is a signature's; None leaves that to the table."""
    settings, source = config.data, files.layout.table.source
    orientation = _orientation(files, settings, omics is not False)
    sheet = make_sheet(files.layout, orientation.features_in_rows, settings.ignore)
    _drop_ignored_samples(sheet, settings)
    roles = Roles(sheet.table, settings, config.cv.order_by)
    _apply_settings(roles, sheet, config, files.labels is not None, not needs_target)
    identity = _find_ids(roles, sheet, files.labels)
    samples = identity.of(sheet)
    if omics is None:
        omics = orientation.features_in_rows or are_profiles(roles)
    if not omics and (settings.taxonomy or settings.taxonomic_rank or settings.kind):
        raise InputError("--taxonomy, --rank and --kind are for the table of a signature.")
    if omics or files.labels:
        refuse_duplicates(samples, "sample ids", sheet.name)

    labels = _find_labels(roles, sheet, files.labels, samples)
    annotations = (labels.annotations if labels else {}) | outcomes.metadata_columns(
        settings.sample_annotations, samples, "sample"
    )
    _require_ignored(settings, sheet, annotations)
    annotations = {title: cells for title, cells in annotations.items() if positions([title], settings.ignore)[0] < 0}
    reading = Reading(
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
    times = None
    if labels:
        times = _find_times(roles, labels, annotations)
        targets.settle_outcome(reading, labels, times, kind, config)
    target = targets.read_target(reading, labels, times, samples, settings.decimal, source.comma or None)
    annotations = {title: cells for title, cells in annotations.items() if title != reading.time}
    annotations = targets.set_aside_endpoints(reading, roles, annotations, config)

    roles.find_counters(target, only_first=omics)
    roles.find_text(target.numbers, omics)
    roles.find_stand_ins(target)
    if omics:
        sheet.lineages = read_taxonomy(settings.taxonomy, roles.names) if settings.taxonomy else sheet.lineages
        read_profiles(reading, sheet, roles, target, config)
    design = read_design(reading, roles, annotations, samples, target, config)
    _record_roles(reading, roles, sheet)

    features = training_features(sheet, reading, roles.matrix_features or roles.features, roles.names)
    data = Dataset(features.X, features.names, samples, target, features.levels, design=design, totals=features.totals)
    data = without_blank(data, features.blank, sheet.name)
    feature_annotations = outcomes.metadata_columns(
        settings.feature_annotations, [reading.origins.get(name, name) for name in features.names], "feature"
    )
    return replace(
        data, annotations=roles.annotations(with_ids=True) | annotations, feature_annotations=feature_annotations
    ), reading


def _orientation(files: Files, settings: Data, omics: bool) -> Orientation:
    table, stated = files.layout.table, settings.features_in_rows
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
    if unmatched and not table.turned and ids.id_reason(table, 0):
        rows = [row for row in positions(unmatched, table.text(0)) if row >= 0]
        sheet.left_out += [
            Aside(name=table.text(0)[row], role="ignored", reason="--ignore names it", is_row=True) for row in rows
        ]
        sheet.table = table.without_rows(rows)


def _require_ignored(settings: Data, sheet: Sheet, annotations: dict[str, list[str]]) -> None:
    if settings.ignore:
        known = [*sheet.table.header, *sheet.titles, *(aside.name for aside in sheet.left_out), *annotations]
        require(settings.ignore, known, "--ignore", sheet.name)


def _apply_settings(roles: Roles, sheet: Sheet, config: Config, has_label_file: bool, target_is_optional: bool) -> None:
    table, settings = sheet.table, config.data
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
    table, name = sheet.table, roles.settings.target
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
    settings, columns = roles.settings, file.columns_for(samples, "sample")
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
            if table.turned
            else f"column {table.columns[column] + 1}"
        )
        raise InputError(f"{table.name}: {where} has values but no name. Name it or remove it.")
    kept = set(names)
    reading.columns = sorted(names)
    reading.set_aside = sorted([*roles.aside, *sheet.left_out], key=lambda aside: (aside.role, aside.name))
    reading.levels = {name: levels for name, levels in sorted(roles.levels.items()) if name in kept}
    reading.affixes = {name: affix for name, affix in sorted(roles.affixes.items()) if name in kept}
    reading.dates = dict(sorted(roles.dates.items()))
