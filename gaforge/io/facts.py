"""The columns that settings name beside the target: covariates, weights, studies and exposures."""

import logging
from dataclasses import replace

import numpy as np

from gaforge.config import Config
from gaforge.config.common import Data
from gaforge.data import units
from gaforge.data.categories import encode_levels
from gaforge.data.cells import looks_numeric, split_unit
from gaforge.data.dataset import Dataset
from gaforge.data.labels import is_unknown
from gaforge.data.names import positions, require
from gaforge.data.weights import weighted
from gaforge.errors import InputError, listing, suggestion
from gaforge.io.grouping import named_column
from gaforge.io.outcomes import Labels
from gaforge.io.reading import Reading
from gaforge.targets.base import as_labels
from gaforge.targets.counts import Counts

log = logging.getLogger(__name__)

Annotations = dict[str, list[str]]
_FEW_LEVELS = 10
_SUGGESTED_FEATURES = 200


def with_facts(data: Dataset, reading: Reading, config: Config) -> Dataset:
    """Of a training table, whose annotations hold those columns. The reading learns their names."""
    settings = config.data
    if settings.weight:
        reading.weight = _titles([settings.weight], data, "--weight")[0]
        data = _with_weights(data, reading.weight, data.annotations[reading.weight], settings, reading)
        data = replace(
            data, annotations={title: cells for title, cells in data.annotations.items() if title != reading.weight}
        )
    if config.general.task == "select" and config.select.is_for_counts:
        reading.counts = True
        reading.exposure = _titles([config.select.exposure], data, "--exposure")[0] if config.select.exposure else None
        data = _as_counts(data, data.annotations, reading, settings, "")
    if config.cv.study:
        _titles([config.cv.study], data, "--study")
        reading.study, cells = named_column(config.cv.study, data.annotations, "--study", data.samples)
        reading.reasons["study"] = "--study names it"
        names = as_labels(*encode_levels(cells))
        if "" in names:
            raise InputError(
                f"--study: sample {data.samples[list(names).index('')]} has no '{reading.study}'. Fill it in."
            )
        data = replace(data, design=replace(data.design, studies=names.astype(str)))
    if settings.adjust:
        reading.covariates = list(dict.fromkeys(_titles(settings.adjust, data, "--adjust")))
        stated = [title for title in reading.covariates if positions([title], settings.categorical)[0] >= 0]
        reading.text_covariates = [
            title for title in reading.covariates if title in stated or holds_text(data.annotations[title])
        ]
        covariates = covariate_table(
            data, {title: data.annotations[title] for title in reading.covariates}, reading, settings
        )
        _refuse_useless(covariates)
        typical = zip(
            covariates.features, units.typical_values(covariates.X, range(len(covariates.features))), strict=True
        )
        reading.typical_covariates = {name: value for name, value in typical if name not in covariates.levels}
        data = replace(data, covariates=covariates)
    return data


def with_later_facts(data: Dataset, columns: Annotations, reading: Reading, settings: Data, source: str) -> Dataset:
    """`columns` are all that a later table and its other files offer. It may lack the weights, or all the covariates."""
    titles = list(columns)
    if (name := settings.weight or reading.weight) and len(data.target.known):
        if settings.weight or positions([name], titles)[0] >= 0:
            title = titles[require([name], titles, "--weight", source)[0]]
            data = _with_weights(data, title, columns[title], settings, reading)
        else:
            log.warning(f"{source} has no '{name}', so its samples all weigh the same.")
    data = _as_counts(data, columns, reading, settings, source) if reading.counts else data
    places = positions(reading.covariates, titles)
    if max(places, default=-1) < 0:
        return data
    if lacking := [name for name, place in zip(reading.covariates, places, strict=True) if place < 0]:
        log.warning(f"{source} has some of the covariates, but not {listing(lacking)}, so it is scored without any.")
        return data
    given = {name: columns[titles[place]] for name, place in zip(reading.covariates, places, strict=True)}
    covariates = covariate_table(data, given, reading, settings)
    _check_later_covariates(covariates, reading, settings, source)
    return replace(data, covariates=covariates)


def _check_later_covariates(covariates: Dataset, reading: Reading, settings: Data, source: str) -> None:
    for name, values in zip(covariates.features, covariates.X.T, strict=True):
        gaps = np.isnan(values)
        if gaps.all() and settings.empty_columns == "refuse":
            raise InputError(
                f"{source}: the covariate '{name}' is empty for every sample. Fill it in, leave the column out for the "
                "signature's own score or, to go on with imputed values, pass --empty-columns impute."
            )
        if name not in reading.typical_covariates:
            continue
        if settings.units != "same" and len(units.far_off_columns(values[:, None], [reading.typical_covariates[name]])):
            raise InputError(
                f"{source}: the covariate '{name}' is over 50 times off that of the training table. Convert it or, if "
                "the units are the same, pass --units same."
            )
        if gaps.any():
            lacking = listing((covariates.samples[row] for row in np.flatnonzero(gaps)), 4)
            log.warning(f"{gaps.sum():,} samples have no '{name}', and get the training median: {lacking}.")


def holds_text(cells: list[str]) -> bool:
    """Whether most of its distinct values are no numbers."""
    distinct = [cell for cell in set(cells) if not is_unknown(cell)]
    return 2 * sum(looks_numeric(cell) or split_unit(cell) is not None for cell in distinct) <= len(distinct) or (
        len(distinct) <= _FEW_LEVELS and not all(map(looks_numeric, distinct))
    )


def covariate_table(data: Dataset, columns: Annotations, reading: Reading, settings: Data) -> Dataset:
    gaps = {*reading.missing_marks, *settings.missing_marks}
    values = []
    levels = {}
    for title, cells in columns.items():
        cells = ["" if is_unknown(cell) or cell in gaps else cell for cell in cells]
        if title in reading.text_covariates:
            codes, levels[title] = encode_levels(cells)
            values.append(codes)
        else:
            # Among numbers, a word without a digit holds no amount. A bound, such as >90, does, and is refused.
            if words := {cell for cell in set(cells) if cell and not any(map(str.isdigit, cell))}:
                log.info(f"The covariate '{title}' holds numbers, so {listing(sorted(words), 4)} counts as a gap.")
                cells = ["" if cell in words else cell for cell in cells]
            remedy = (
                f"and the rest are numbers. Correct the cell or, for categories, pass --set data.categorical='{title}'."
            )
            column = Labels(cells, title, f"The covariate '{title}'", if_text=remedy)
            values.append(column.as_numbers(data.samples, settings.decimal, reading.decimal_comma or None))
    return Dataset(np.column_stack(values), list(columns), data.samples, data.target, levels)


def _titles(names: list[str], data: Dataset, flag: str) -> list[str]:
    if data.target.name and max(positions(names, [data.target.name])) >= 0:
        raise InputError(f"{flag}: '{data.target.name}' is the target. Name another column.")
    titles = list(data.annotations)
    if absent := [name for name, place in zip(names, positions(names, titles), strict=True) if place < 0]:
        offered = [*filter(None, titles), *data.features[:_SUGGESTED_FEATURES]]
        raise InputError(f"{flag}: there is no column '{absent[0]}'. {suggestion(absent[0], offered)}")
    return [titles[place] for place in positions(names, titles)]


def _with_weights(data: Dataset, title: str, cells: list[str], settings: Data, reading: Reading) -> Dataset:
    column = Labels(cells, title, f"The weight '{title}'", if_text="and a weight is a number of 0 or more.")
    weights = column.as_numbers(data.samples, settings.decimal, reading.decimal_comma or None)
    return replace(data, target=weighted(data.target, weights, data.samples, column.source))


def _as_counts(data: Dataset, columns: Annotations, reading: Reading, settings: Data, source: str) -> Dataset:
    if not reading.exposure:
        return replace(data, target=Counts.of(data.target, data.samples))
    place = positions([reading.exposure], list(columns))[0]
    if place < 0:
        raise InputError(f"{source} has no '{reading.exposure}', the exposure. For rates, add it as a column of ones.")
    title, cells = list(columns.items())[place]
    column = Labels(cells, title, f"The exposure '{title}'", if_text="and an exposure is a number above 0.")
    exposure = column.as_numbers(data.samples, settings.decimal, reading.decimal_comma or None)
    return replace(data, target=Counts.of(data.target, data.samples, exposure, title))


def _refuse_useless(covariates: Dataset) -> None:
    target = covariates.target
    for title, values in zip(covariates.features, covariates.X.T, strict=True):
        if np.isnan(values).all():
            raise InputError(f"--adjust: '{title}' is empty for every sample. Leave it out.")
        is_text = title in covariates.levels
        if target.is_recoded_by(np.nan_to_num(values, nan=-1)) or (not is_text and target.copies(values[:, None])):
            raise InputError(
                f"--adjust: '{title}' recodes the target, so no feature could add anything to it. Leave it out."
            )
