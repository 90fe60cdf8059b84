"""Which samples are held out."""

import logging

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.errors import InputError, listing
from gaforge.evolution.context import Context
from gaforge.stats.splits import grouped_folds, grouped_parts, stratified_folds, stratified_share
from gaforge.tables.dataset import Dataset
from gaforge.tables.names import positions
from gaforge.validation.folds import Fold

log = logging.getLogger(__name__)


def strata(data: Dataset, config: Config) -> Array:
    found = np.zeros(len(data), np.int64) if data.classes is None else data.codes
    if config.cv.stratify_by:
        levels = data.annotation_codes(config.cv.stratify_by, "cv.stratify_by")
        found = found * (levels.max() + 1) + levels
    return found


def groups(data: Dataset, config: Config) -> Array:
    return data.annotation_codes(config.cv.group_by, "cv.group_by")


def holdout(data: Dataset, config: Config, context: Context) -> tuple[Dataset, Dataset | None]:
    ratio = config.data.holdout_ratio
    rng = context.rng("holdout")
    if config.cv.group_by and ratio:
        held = grouped_parts(strata(data, config), groups(data, config), np.array([1 - ratio, ratio]), rng) == 1
    else:
        held = stratified_share(strata(data, config), ratio, rng)
    train = data.take(np.flatnonzero(~held))
    require_every_class(train, data, "Lower data.holdout_ratio.")
    return train, data.take(np.flatnonzero(held)) if held.any() else None


def require_every_class(train: Dataset, data: Dataset, remedy: str) -> None:
    if not len(train) or (data.classes and len(data.classes) == 2 and np.ptp(train.y) == 0):
        raise InputError(f"The split leaves no training sample{' of one class' if len(train) else ''}. {remedy}")


def plan_folds(data: Dataset, config: Config, context: Context) -> list[Fold]:
    count = config.cv.outer_folds
    two_classes = data.classes is not None and len(data.classes) == 2
    scarcest = int(np.bincount(data.codes, minlength=2).min()) if two_classes else len(data) // 2
    if scarcest < count:
        need = f"{count} samples of each class, and one has {scarcest}" if two_classes else f"{2 * count} samples"
        raise InputError(
            f"Cross-validation in {count} folds needs {need}. Lower cv.outer_folds, or turn general.cv off."
        )
    folds = []
    for repeat in range(config.cv.repeats):
        rng = context.rng("folds", repeat)
        if config.cv.group_by:
            assigned = grouped_folds(strata(data, config), groups(data, config), count, rng)
        else:
            assigned = stratified_folds(strata(data, config), count, rng)
        folds += [Fold(repeat, number, np.flatnonzero(assigned == number)) for number in range(count)]
    return folds


def refuse_unusable_test(train: Dataset, test: Dataset, path: str) -> None:
    if np.isnan(test.y).all():
        raise InputError(f"No sample of {path} has a known target. Set data.ytest, or use `gaforge predict` for it.")
    row_of = {sample: row for row, sample in enumerate(train.samples)}
    columns = positions(test.features, train.features)
    repeated = [
        sample
        for row, sample in enumerate(test.samples)
        if sample in row_of and np.array_equal(test.X[row], train.X[row_of[sample], columns], equal_nan=True)
    ]
    if len(repeated) * 10 > len(test):
        log.warning(
            f"{len(repeated):,} test samples are also training samples, so test figures are too high: {listing(repeated, 4)}."
        )
