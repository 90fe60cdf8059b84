"""Which samples are held out."""

import logging
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError, listing
from gaforge.evolution.context import Context
from gaforge.stats.splits import grouped_parts, make_folds, stratified_share
from gaforge.validation.folds import Fold

log = logging.getLogger(__name__)

MAX_HELD_OUT = 200_000_000


def strata(data: Dataset, config: Config) -> Array:
    if not config.cv.stratify_by:
        return data.strata
    levels = data.annotation_codes(config.cv.stratify_by, "cv.stratify_by")
    return data.strata * (levels.max() + 1) + levels


def holdout(data: Dataset, config: Config, context: Context) -> tuple[Dataset, Dataset | None]:
    ratio, groups, rng = config.data.holdout_ratio, data.groups(config.cv.group_by), context.rng("holdout")
    if groups is not None and ratio:
        held = grouped_parts(strata(data, config), groups, np.array([1 - ratio, ratio]), rng) == 1
    else:
        held = stratified_share(strata(data, config), ratio, rng)
    if groups is not None and ratio and not held.any():
        raise InputError(
            "No group is small enough for the holdout. Raise data.holdout_ratio, or set it to 0 and use --cv."
        )
    train = data.take(np.flatnonzero(~held))
    if held.any() and (not len(train) or np.ptp(train.y) == 0):
        raise InputError(
            "The holdout leaves the training samples with one target value or none. Lower data.holdout_ratio."
        )
    return train, data.take(np.flatnonzero(held)) if held.any() else None


def plan_folds(data: Dataset, config: Config, context: Context) -> list[Fold]:
    """Those of every repeat, then those of every shuffle of the labels."""
    settings, groups = config.cv, data.groups(config.cv.group_by)
    _refuse_impossible(data, groups, config)

    def folds_of(samples: Dataset, repeat: int, permutation: int) -> list[Fold]:
        if groups is not None and settings.leave_one_group_out:
            assigned = groups
        else:
            assigned = make_folds(
                strata(samples, config), groups, settings.outer_folds, context.rng("folds", permutation, repeat)
            )
        return [
            Fold(repeat, number, np.flatnonzero(assigned == number), permutation)
            for number in np.unique(assigned).tolist()
        ]

    folds = [fold for repeat in range(settings.repeats) for fold in folds_of(data, repeat, 0)]
    if data.classes and any(np.ptp(np.delete(data.y, fold.held_out)) == 0 for fold in folds):
        raise InputError(
            f"Holding out a '{settings.group_by}' leaves one class only to train on: class and group are confounded."
        )
    if data.classes and any(np.ptp(data.y[fold.held_out]) == 0 for fold in folds):
        log.warning("Some folds hold one class only, so they count only towards accuracy, sensitivity and specificity.")
    for permutation in range(1, settings.permutations + 1):
        folds += folds_of(
            replace(data, y=shuffled(data, config, context.rng("permutation", permutation))), 0, permutation
        )
    return folds


def _refuse_impossible(data: Dataset, groups: Array | None, config: Config) -> None:
    settings, count = config.cv, config.cv.outer_folds
    if len(data) * (settings.repeats + settings.permutations) > MAX_HELD_OUT:
        raise InputError(
            f"That is past the limit of {MAX_HELD_OUT:,} predictions. Lower cv.repeats or cv.permutations."
        )
    if groups is not None and groups.max() + 1 < (2 if settings.leave_one_group_out else count):
        raise InputError(
            f"cv.group_by gives {groups.max() + 1} groups, too few for {count} folds. "
            "Lower cv.outer_folds, or set cv.leave_one_group_out."
        )
    two_classes = data.classes is not None and len(data.classes) == 2
    scarcest = int(np.bincount(data.codes, minlength=2).min()) if two_classes else len(data) // 2
    if scarcest < count and not settings.leave_one_group_out:
        need = f"{count} samples of each class, and one has {scarcest}" if two_classes else f"{2 * count} samples"
        raise InputError(f"Cross-validation in {count} folds needs {need}. Lower cv.outer_folds, or pass --no-cv.")


def shuffled(data: Dataset, config: Config, rng: Generator) -> Array:
    """The target by chance. Groups that each have one value swap their values; other groups are shuffled within."""
    groups = data.groups(config.cv.group_by)
    if groups is None:
        return rng.permutation(data.y)
    of_group = data.y[np.unique(groups, return_index=True)[1]]
    if (of_group[groups] == data.y).all():
        return rng.permutation(of_group)[groups]
    y = np.empty(len(data))
    y[np.argsort(groups, kind="stable")] = data.y[np.lexsort((rng.random(len(y)), groups))]
    return y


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
