"""A training table -> its Reading, and the Dataset that this makes of it."""

from dataclasses import dataclass, replace

import numpy as np

from gaforge.config import Config
from gaforge.config.common import Data
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind, find_classes, is_measurement
from gaforge.data.names import TARGET_NAMES, default_target, positions, refuse_duplicates, require
from gaforge.errors import InputError, listing
from gaforge.io import ids, layouts, outcomes
from gaforge.io.features import training_features, without_blank
from gaforge.io.grouping import is_off, read_design
from gaforge.io.layouts import Layout
from gaforge.io.metadata import Metadata, label_column
from gaforge.io.outcomes import Labels, SampleIds
from gaforge.io.profiles import are_profiles, read_profiles
from gaforge.io.readers import read_table
from gaforge.io.reading import Aside, Reading
from gaforge.io.roles import Roles
from gaforge.io.sheet import Orientation, Sheet, make_sheet, orientation_by_evidence, orientation_by_resemblance


@dataclass(frozen=True)
class Files:
    layout: Layout
    labels: Metadata | None

    @classmethod
    def read(cls, settings: Data) -> "Files":
        if not settings.X:
            raise InputError("data.X is not set. Name the table there.")
        table = read_table(settings.X, settings)
        if table.source.doubt:
            raise InputError(table.source.doubt)
        return cls(layouts.recognise(table), Metadata.read(settings.y) if settings.y else None)


def load_training(config: Config, kind: TargetKind) -> tuple[Dataset, Reading]:
    return _read(Files.read(config.data), config, kind, config.general.task == "signature")


def load_for_inspection(config: Config, task_is_stated: bool) -> tuple[Dataset, Reading]:
    """Any target will do, or none."""
    files, settings = Files.read(config.data), config.data
    if task_is_stated:
        return _read(files, config, "any", config.general.task == "signature")
    is_evident = files.labels or files.layout.name or settings.kind or settings.taxonomic_rank
    return _read(files, config, "any", True if is_evident else None)


def _read(files: Files, config: Config, kind: TargetKind, omics: bool | None) -> tuple[Dataset, Reading]:
    """`omics` says whether the table is a signature's; None leaves that to the table."""
    settings, source = config.data, files.layout.table.source
    orientation = _orientation(files, settings, omics is not False)
    sheet = make_sheet(files.layout, orientation.features_in_rows, settings.ignore)
    _drop_ignored_samples(sheet, settings)
    roles = Roles(sheet.table, settings, config.cv.order_by)
    _apply_settings(roles, sheet, config, files.labels is not None, kind == "any")
    identity = _find_ids(roles, sheet, files.labels)
    samples = identity.of(sheet)
    if omics is None:
        omics = orientation.features_in_rows or are_profiles(roles)
    if omics or files.labels:
        refuse_duplicates(samples, "sample ids", sheet.name)

    labels = _find_labels(roles, sheet, files.labels, samples)
    classes = _classes(labels, kind, config)
    y = (
        labels.values(classes, samples, settings.decimal, source.comma or None)
        if labels
        else np.full(len(samples), np.nan)
    )
    annotations = (labels.annotations if labels else {}) | outcomes.metadata_columns(
        settings.sample_annotations, samples, "sample"
    )
    _require_ignored(settings, sheet, annotations)
    annotations = {title: cells for title, cells in annotations.items() if positions([title], settings.ignore)[0] < 0}

    roles.find_counters(y, bool(classes), only_first=omics)
    roles.find_text(y, omics)
    roles.find_stand_ins(y, bool(classes))
    reading = Reading(
        omics=omics,
        format=", ".join(filter(None, (files.layout.name, source.format))),
        sheet=source.sheet,
        decimal_comma=source.comma,
        missing_marks=sorted(source.missing_marks),
        features_in_rows=orientation.features_in_rows,
        id="" if identity.column is None or sheet.has_header_ids else sheet.table.header[identity.column],
        target=labels.name if labels else "",
        classes=classes,
        reasons={
            "orientation": orientation.reason,
            "id": identity.reason,
            "target": _why_target(labels, files, settings),
        },
    )
    if omics:
        read_profiles(reading, sheet, roles, y, config)
    design = read_design(reading, roles, annotations, samples, y, config)
    _record_roles(reading, roles, sheet)

    features = training_features(sheet, reading, roles.features)
    data = Dataset(
        features.X,
        features.names,
        samples,
        y,
        classes,
        reading.target,
        features.levels,
        design=design,
        totals=features.totals,
    )
    data = without_blank(data, features.blank, sheet.name)
    feature_annotations = outcomes.metadata_columns(settings.feature_annotations, features.names, "feature")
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
        known = [*sheet.table.header, *(aside.name for aside in sheet.left_out), *annotations]
        require(settings.ignore, known, "--ignore", sheet.name)


def _apply_settings(roles: Roles, sheet: Sheet, config: Config, has_label_file: bool, target_is_optional: bool) -> None:
    table, settings = sheet.table, config.data
    if sheet.has_header_ids:
        roles.taken[0] = None
    roles.set_aside_named(settings.ignore, "ignored", "--ignore names it")
    for column, title in enumerate(table.header) if sheet.layout.aside else ():
        if title in sheet.layout.aside and column not in roles.used:
            roles.set_aside(column, "bookkeeping", sheet.layout.aside[title])
    if not has_label_file:
        roles.target = _target_column(roles, sheet, target_is_optional)
        if roles.target is not None:
            roles.taken[roles.target] = None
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
    roles.find_dates()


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


def _classes(labels: Labels | None, kind: TargetKind, config: Config) -> list[str] | None:
    if labels is None or kind == "continuous" or (kind == "any" and is_measurement(labels.cells)):
        return None
    if kind == "any" and config.general.task == "resc":
        kind = "rare_class"
    return find_classes(labels.cells, kind, config.data, labels.source)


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
    names = [table.header[column] for column in roles.features]
    if not names:
        aside = listing(f"'{aside.name}' ({aside.reason})" for aside in roles.aside)
        remedy = f" Set aside: {aside}. --use makes one a feature." if aside else ""
        raise InputError(f"{table.name} has no predictors beside its ids and target.{remedy}")
    if "" in names:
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
