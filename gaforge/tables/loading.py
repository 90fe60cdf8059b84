"""Files -> a Dataset: the training table, and later tables that must match it."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.config.common import Data, Rank
from gaforge.errors import InputError, listing
from gaforge.stored import Stored, expect
from gaforge.tables import units
from gaforge.tables.annotations import Annotations
from gaforge.tables.dataset import Dataset
from gaforge.tables.labels import TargetKind, class_codes, continuous_values, find_classes
from gaforge.tables.names import positions, require
from gaforge.tables.numbers import is_missing
from gaforge.tables.sheet import Sheet, open_sheet
from gaforge.tables.taxonomy import at_rank

log = logging.getLogger(__name__)


class TableForm(Stored):
    """What a later table must share with the training table."""

    omics: bool
    target: str
    classes: list[str] | None
    id: str
    features_in_rows: bool
    decimal_comma: bool
    missing: Literal["refuse", "zero", "median"]
    n_features: int
    scale: units.Scale
    normalize: bool
    taxonomic_rank: Rank | None
    features: list[str] = []
    """Those that the saved models need."""
    text_features: list[str] = []
    typical: list[float] = []
    """For an abundance table, each needed feature's median where present."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.typical) == len(self.features) * self.omics, "typical values do not match the features")
        expect(len(set(self.features)) == len(self.features), "a feature is named twice")
        expect(self.classes is None or len(self.classes) >= 2, "fewer than two classes")
        return self

    def needing(self, features: Sequence[str], train: Dataset) -> "TableForm":
        typical = units.typical_values(train.X[:, positions(features, train.features)]) if self.omics else []
        text = [name for name in features if name in train.levels]
        return self.model_copy(update={"features": list(features), "text_features": text, "typical": typical})

    def narrowed(self, features: Sequence[str]) -> "TableForm":
        typical = [self.typical[place] for place in positions(features, self.features)] if self.omics else []
        return self.model_copy(update={"features": list(features), "typical": typical})


def load_training(config: Config, kind: TargetKind) -> tuple[Dataset, TableForm]:
    settings, omics = config.data, config.general.task == "signature"
    if not settings.X:
        raise InputError("data.X is not set. Name the table there.")
    grouping = [name for name in (config.cv.stratify_by, config.cv.group_by) if name]
    sheet = open_sheet(settings.X, settings.y, settings, omics=omics, set_aside=grouping)
    table = sheet.table
    text = {table.header[column] for column in sheet.predictors if table.is_text(column)}
    text |= {
        table.header[place] for place in require(settings.categorical, table.header, "data.categorical", table.name)
    }
    if omics and text:
        log.info(f"Read as sample annotations, not as features: {listing(sorted(text))}.")
        sheet.annotations |= {table.header[c]: table.text(c) for c in sheet.predictors if table.header[c] in text}
        sheet.predictors = [column for column in sheet.predictors if table.header[column] not in text]
    if not sheet.predictors:
        raise InputError(
            f"{table.name} has no {'numeric features' if omics else 'predictors'} beside its ids and target."
        )
    advice = "Correct the cell" + (
        "."
        if omics
        else " (a number without units, or empty if unknown), or list the column in data.categorical or data.ignore."
    )
    names = sheet.names
    X, levels = sheet.matrix(text, set(names), advice)
    if omics:
        _settle_missing(X, sheet, range(X.shape[1]), settings.missing)
        X, names = at_rank(X, names, settings.taxonomic_rank, table.name)
    elif levels:
        log.info(f"Text columns get a 0/1 column per value: {listing(levels)}.")
    _say_what_is_imputed(X, names, levels)
    scale = units.scale_of(X) if omics else "other"
    normalize = omics and units.to_be_normalized(scale, X.shape[1], config)
    if normalize:
        log.info("Each sample is divided by its total.")
        X, scale = units.to_fractions(X, table.name), "fractions"
    assert sheet.labels is not None
    classes = None if kind == "continuous" else find_classes(sheet.labels, kind, settings, sheet.label_source)
    form = TableForm(
        omics=omics,
        target=sheet.target,
        classes=classes,
        id=sheet.id_name,
        features_in_rows=table.turned,
        decimal_comma=table.comma,
        missing=settings.missing,
        n_features=X.shape[1],
        scale=scale,
        normalize=normalize,
        taxonomic_rank=settings.taxonomic_rank,
    )
    annotations = sheet.annotations | _annotations(settings.sample_annotations, sheet.samples, "sample")
    data = Dataset(
        X,
        names,
        sheet.samples,
        _target(sheet, form, settings.decimal, table.comma or None),
        classes,
        sheet.target,
        levels,
        annotations,
        _annotations(settings.feature_annotations, names, "feature"),
    )
    return data, form


def load_matching(
    path: str,
    labels_path: str | None,
    form: TableForm,
    *,
    absent_as_zero: bool = False,
    stated_scale: units.Scale | None = None,
) -> Dataset:
    """The features that `form` needs, by name and in the training table's units. No `labels_path` reads no target."""
    settings = Data(target=form.target, id=form.id, categorical=form.text_features)
    sheet = open_sheet(
        path,
        labels_path or "",
        settings,
        omics=form.omics,
        features=form.features,
        turned=form.features_in_rows,
        comma=form.decimal_comma,
    )
    names, source = sheet.names, sheet.table.name
    spelled = {
        names[place]: name
        for name, place in zip(form.features, positions(form.features, names), strict=True)
        if place >= 0
    }
    # Any cell of an abundance table counts in a total, or may be summed to a rank.
    checked = set(names) if form.omics and (form.normalize or form.taxonomic_rank) else set(spelled)
    whole, levels = sheet.matrix(
        {name for name in spelled if spelled[name] in form.text_features}, checked, "Correct the cell."
    )
    if form.omics:
        _settle_missing(whole, sheet, [place for place, name in enumerate(names) if name in checked], form.missing)
        whole, names = at_rank(whole, names, form.taxonomic_rank, source)
    found = np.array(positions(form.features, names), dtype=np.int64)
    absent = [name for name, place in zip(form.features, found, strict=True) if place < 0]
    if absent and (not absent_as_zero or len(absent) == len(found)):
        remedy = (
            " If they were not detected, pass --absent-features zero (in a run: --set data.absent_features=zero)."
            if form.omics and not absent_as_zero
            else ""
        )
        raise InputError(
            f"{source} lacks {len(absent)} of the features that the model needs: {listing(absent)}.{remedy}"
        )
    if absent:
        log.warning(
            f"{source} lacks {len(absent)} of the model's {len(found)} features, which count as zero: {listing(absent)}."
        )
    if form.omics:
        whole = _in_training_units(whole, found, form, stated_scale, source)
    X = np.where(found >= 0, whole[:, found], 0.0)
    _say_what_is_imputed(X, form.features, form.text_features)
    y = np.full(len(X), np.nan) if labels_path is None else _target(sheet, form, usual=form.decimal_comma)
    if sheet.labels and form.classes and len(np.unique(y[~np.isnan(y)])) == 1:
        strange = {
            label for label, code in zip(sheet.labels, y, strict=True) if np.isnan(code) and not is_missing(label)
        }
        if strange and labels_path is not None:
            raise InputError(
                f"{sheet.label_source} has the label {listing(sorted(strange))}; the model knows {listing(form.classes)}. Use those."
            )
    data = Dataset(X, form.features, sheet.samples, y, form.classes, form.target)
    return replace(data, levels={spelled[name]: cells for name, cells in levels.items()})


def _in_training_units(X: Array, found: Array, form: TableForm, stated: units.Scale | None, source: str) -> Array:
    if form.scale == "other":
        return X
    whole = X.shape[1] * 2 >= form.n_features and (X.shape[1] > len(found) or X.shape[1] >= form.n_features)
    given = stated or units.scale_of(X, whole)
    if given in units.TOTALS and units.totals(X).max() > 1.02 * units.TOTALS[given]:
        raise InputError(f"{source} has samples whose total is too large for {given}. Check --units.")
    if given == "counts" and form.scale != "counts" and not whole:
        raise InputError(
            f"{source} has counts of {X.shape[1]:,} features, and the training table had {form.n_features:,}. "
            "Each sample's total is needed: give the whole table, or fractions."
        )
    if (given == "counts" and form.scale != "counts") or (form.normalize and whole and given == "other"):
        if X.shape[1] != form.n_features:
            log.warning(
                f"Totals are taken over the {X.shape[1]:,} features of {source}; the training table had {form.n_features:,}."
            )
    elif given == "other":
        units.refuse_implausible(
            np.where(found >= 0, X[:, found], 0.0), units.totals(X), form.typical, form.scale, source
        )
    return units.to_fractions(X, source) if form.normalize and whole else units.converted(X, given, form.scale, source)


def _settle_missing(X: Array, sheet: Sheet, needed: Sequence[int], rule: str) -> None:
    """Medians are learned, so they wait for the fit."""
    missing = np.isnan(X)
    if rule == "zero":
        X[missing] = 0.0
    elif rule == "refuse" and (gappy := np.take(missing.any(axis=0), np.array(needed, dtype=np.int64))).any():
        place = needed[int(gappy.argmax())]
        cell = sheet.table.place(int(missing[:, place].argmax()), sheet.predictors[place])
        raise InputError(f"{cell}: the value is missing. Fill it in, or train with data.missing set to zero or median.")


def _say_what_is_imputed(X: Array, names: list[str], text: Collection[str]) -> None:
    counts = zip(names, np.isnan(X).sum(axis=0).tolist(), strict=True)
    if gaps := {name: count for name, count in counts if count and name not in text}:
        log.info(f"{sum(gaps.values()):,} missing cells get their column's training median: {listing(gaps)}.")


def _target(sheet: Sheet, form: TableForm, decimal: str = "auto", usual: bool | None = None) -> Array:
    if sheet.labels is None:
        return np.full(len(sheet.samples), np.nan)
    if form.classes is None:
        y = continuous_values(sheet.labels, sheet.samples, decimal, usual, sheet.label_source)
    else:
        y = class_codes(sheet.labels, form.classes)
    if unknown := np.flatnonzero(np.isnan(y)).tolist():
        labels = {"no label" if is_missing(sheet.labels[row]) else f"'{sheet.labels[row]}'" for row in unknown}
        log.warning(
            f"{len(unknown):,} samples of {sheet.table.name} have an unknown target ({listing(sorted(labels), 4)}) "
            f"and are only predicted: {listing((sheet.samples[row] for row in unknown), 4)}."
        )
    return y


def _annotations(path: str, ids: list[str], what: str) -> dict[str, list[str]]:
    return Annotations.read(path).columns_for(ids, what) if path else {}
