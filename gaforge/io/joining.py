"""Several tables, each read by itself -> one Dataset in which each is a study, and one Reading."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.data.categories import encode_levels
from gaforge.data.dataset import Dataset
from gaforge.data.matching import match_names
from gaforge.data.units import WHOLES
from gaforge.errors import InputError, listing
from gaforge.io.grouping import Grouping
from gaforge.io.reading import Reading
from gaforge.matrices import Matrix, is_sparse, joined, sketch, summed_columns
from gaforge.stats.design import Design
from gaforge.targets.base import as_labels

log = logging.getLogger(__name__)

STUDY = "study"


class Study(NamedTuple):
    name: str
    data: Dataset
    reading: Reading


def study_names(paths: list[str]) -> list[str]:
    """The files' names without their endings or, where those are alike, their folders'."""
    resolved = [Path(path).resolve() for path in paths]
    for names in (
        [path.name.partition(".")[0] for path in resolved],
        [path.parent.name for path in resolved],
        [path.stem for path in resolved],
        [f"{path.parent.name}/{path.name}" for path in resolved],
    ):
        if len(set(names)) == len(names) and all(names):
            return names
    raise InputError(f"The tables {listing(paths)} cannot be told apart by name. Give each once, under its own name.")


def join(studies: list[Study], finds_groups: bool) -> tuple[Dataset, Reading]:
    _refuse_unlike(studies)
    reading = _common_reading(studies)
    features, places = _matched_features(studies, reading)
    levels: dict[str, list[str]] = {}
    X = joined([_block(study, columns, reading) for study, columns in zip(studies, places, strict=True)], axis=0)
    for column, name in enumerate(features):
        if any(name in study.data.levels for study in studies):
            X[:, column], levels[name] = encode_levels(_text(studies, [columns[column] for columns in places]))
    reading.levels = levels
    reading.n_features = len(features)
    if reading.shares:
        amounts = np.asarray(X.sum(axis=0)).ravel()
        reading.shares = dict(sorted(zip(features, (amounts / (amounts.sum() or 1)).round(7).tolist(), strict=True)))

    parts = [study.data for study in studies]
    names = np.repeat([study.name for study in studies], [len(part) for part in parts])
    per_sample = {
        key: np.concatenate([part.target.per_sample()[key] for part in parts]) for key in parts[0].target.per_sample()
    }
    titles = dict.fromkeys(title for part in parts for title in part.annotations)
    annotations = {
        title: [cell for part in parts for cell in part.annotations.get(title, [""] * len(part))] for title in titles
    }
    return Dataset(
        X,
        features,
        _sample_ids(studies),
        replace(parts[0].target, **per_sample),  # type: ignore[arg-type]
        levels,
        annotations,
        _feature_annotations(studies, places),
        design=Design(_groups(parts, X, finds_groups), studies=names),
        blank=np.concatenate([np.zeros(len(part), bool) if part.blank is None else part.blank for part in parts]),
    ), reading


def _refuse_unlike(studies: list[Study]) -> None:
    first = studies[0]
    for other in studies[1:]:
        ours = first.reading
        theirs = other.reading
        if ours.is_abundance != theirs.is_abundance:
            raise InputError(
                f"{first.name} holds {ours.kind} and {other.name} holds {theirs.kind}, so they cannot be joined. Bring "
                "them to one scale or, if they are on one, say which with --kind."
            )
        if ours.rank != theirs.rank and ours.rank and theirs.rank:
            raise InputError(
                f"{first.name} is read at rank {ours.rank} and {other.name} at {theirs.rank}. Name one with --rank."
            )
        if ours.is_abundance and (ours.units == "counts") != (theirs.units == "counts"):
            raise InputError(f"Of {first.name} and {other.name}, one holds counts. Pass --set data.normalize=true.")


def _common_reading(studies: list[Study]) -> Reading:
    readings = [study.reading for study in studies]
    reading = readings[0].model_copy(deep=True)
    reading.set_aside = list({aside.name: aside for other in readings for aside in other.set_aside}.values())
    barred = {aside.name for aside in reading.set_aside}
    reading.columns = sorted({name for other in readings for name in other.columns} - barred)
    reading.origins = {name: origin for other in readings for name, origin in other.origins.items()}
    reading.has_negatives = any(other.has_negatives for other in readings)
    reading.has_decimals = any(other.has_decimals for other in readings)
    reading.rank = next((other.rank for other in readings if other.rank), None)
    if reading.is_abundance and len({(other.kind, other.units) for other in readings}) > 1:
        reading.kind = "relative"
        reading.units = "fractions"
        reading.normalize = False
        reading.reasons["kind"] = "the tables' units differ, so each was converted"
    reading.study = STUDY
    reading.reasons["study"] = "each table is one"
    return reading


def _matched_features(studies: list[Study], reading: Reading) -> tuple[list[str], list[Array]]:
    """The features, and for each study their columns in it; −1 where it lacks one."""
    names: list[str] = []
    for study in studies:
        taken = set(match_names(names, study.data.features).places) if names else set()
        names += [name for column, name in enumerate(study.data.features) if column not in taken]
    places = np.array([match_names(names, study.data.features).places for study in studies])
    usable = ~np.isin(names, [aside.name for aside in reading.set_aside])
    in_all = (places >= 0).all(axis=0)
    if not (in_all & usable).any():
        examples = "; ".join(f"{study.name} has {listing(study.data.features, 2)}" for study in studies[:3])
        raise InputError(f"No feature is in all the tables ({examples}). Name the features alike.")
    if lacking := np.count_nonzero(usable & ~in_all):
        fate = "count as undetected there" if reading.is_abundance else "are dropped"
        examples = listing(np.array(names)[usable & ~in_all], 4)
        log.warning(f"{lacking:,} of {usable.sum():,} features are lacking in some table, and {fate}: {examples}.")
    kept = np.flatnonzero(usable & (in_all | reading.is_abundance))
    if not reading.is_abundance:
        reading.n_dropped = int(lacking)
        reading.columns = sorted(set(reading.columns) - set(np.array(names)[~in_all].tolist()))
    return [names[place] for place in kept], list(places[:, kept])


def _block(study: Study, columns: Array, reading: Reading) -> Matrix:
    X = study.data.X
    units = study.reading.units
    if is_sparse(X):
        X = summed_columns(X, [[column] * (column >= 0) for column in columns.tolist()])
    else:
        X = np.where(columns >= 0, X[:, columns], 0.0)
    return X / WHOLES[units] if reading.is_abundance and units and units != reading.units else X


def _text(studies: list[Study], columns: list[int]) -> list[str]:
    cells: list[str] = []
    for study, column in zip(studies, columns, strict=True):
        name = study.data.features[column]
        if name not in study.data.levels:
            raise InputError(
                f"'{name}' holds numbers in {study.name}, and text in another table. Pass --set data.categorical='{name}'."
            )
        cells += as_labels(study.data.X[:, column], study.data.levels[name]).tolist()
    return cells


def _sample_ids(studies: list[Study]) -> list[str]:
    """With their studies' names, if any id is in two."""
    are_shared = max(Counter(sample for study in studies for sample in set(study.data.samples)).values()) > 1
    return [f"{study.name}:{sample}" if are_shared else sample for study in studies for sample in study.data.samples]


def _feature_annotations(studies: list[Study], places: list[Array]) -> dict[str, list[str]]:
    found = {title: [""] * len(places[0]) for study in studies for title in study.data.feature_annotations}
    for study, columns in zip(studies, places, strict=True):
        for title, cells in study.data.feature_annotations.items():
            for place in np.flatnonzero(columns >= 0):
                found[title][place] = cells[columns[place]]
    return found


def _groups(parts: list[Dataset], X: Matrix, finds_groups: bool) -> Array | None:
    """Each table numbers its own subjects. Only a sample that is there twice joins two tables."""
    starts = np.cumsum([0, *map(len, parts)])
    own = [np.arange(len(part)) if part.design.groups is None else part.design.groups for part in parts]
    grouping = Grouping(starts[-1])
    grouping.join(np.concatenate([codes + start for codes, start in zip(own, starts, strict=False)]))
    if finds_groups:
        grouping.join_duplicates(
            sketch(X.astype(np.float32).astype(float)), np.concatenate([part.target.identity for part in parts])
        )
    return grouping.codes
