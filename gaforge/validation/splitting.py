"""Which samples are held out."""

import logging
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.io.grouping import cell_codes, named_column
from gaforge.stats.design import Folding, Split
from gaforge.stats.splits import grouped_parts, make_folds, stratified_share
from gaforge.validation.folds import Fold

log = logging.getLogger(__name__)

MAX_HELD_OUT = 200_000_000
_TIME_REMEDY = "If the dates are only those of recording, pass --order-by none."


def strata(data: Dataset, config: Config) -> Array:
    if not config.cv.stratify_by:
        return data.strata
    levels = cell_codes(named_column(config.cv.stratify_by, data.annotations, "cv.stratify_by", data.samples)[1])
    return data.strata * (levels.max() + 1) + levels


def holdout(data: Dataset, config: Config, context: Context) -> tuple[Dataset, Dataset | None]:
    ratio, design, rng = config.data.holdout_ratio, data.design, context.rng("holdout")
    if design.times is not None and ratio:
        splits = design.forward_splits(np.array([1 - ratio]), rng)
        if not splits or not len(splits[0].training) or np.ptp(data.y[splits[0].training]) == 0:
            raise InputError(f"The samples before the holdout have one target value or none. {_TIME_REMEDY}")
        return data.take(splits[0].training), data.take(splits[0].held_out)
    if design.groups is not None and ratio:
        held = grouped_parts(strata(data, config), design.groups, np.array([1 - ratio, ratio]), rng) == 1
        if not held.any():
            raise InputError(
                "No group is small enough for the holdout. Raise data.holdout_ratio, or set it to 0 and use --cv."
            )
    else:
        held = stratified_share(strata(data, config), ratio, rng)
    train = data.take(np.flatnonzero(~held))
    if held.any() and (not len(train) or np.ptp(train.y) == 0):
        raise InputError(
            "The holdout leaves the training samples with one target value or none. Lower data.holdout_ratio."
        )
    return train, data.take(np.flatnonzero(held)) if held.any() else None


def plan_folds(data: Dataset, config: Config, context: Context) -> list[Fold]:
    """Those of every repeat, then those of every shuffle of the labels."""
    settings, is_forward = config.cv, data.design.times is not None
    count = _fold_count(data, config)

    def folds_of(samples: Dataset, repeat: int, permutation: int) -> list[Fold]:
        splits = _splits(samples, count, config, context.rng("folds", permutation, repeat))
        return [
            Fold(repeat, number, split.held_out, permutation, split.training if is_forward else None)
            for number, split in enumerate(splits)
        ]

    # There is one way to cut time, so repeats would only agree with each other.
    folds = [fold for repeat in range(1 if is_forward else settings.repeats) for fold in folds_of(data, repeat, 0)]
    if is_forward:
        _refuse_confounded_time(data, folds)
    elif data.classes and any(np.ptp(np.delete(data.y, fold.held_out)) == 0 for fold in folds):
        raise InputError(
            "Holding out a group leaves one class only to train on: class and group are confounded, so no estimate "
            "is possible. If the groups are not real, pass --group-by none."
        )
    if data.classes and any(np.ptp(data.y[fold.held_out]) == 0 for fold in folds):
        log.warning("Some folds hold one class only, so they count only towards accuracy, sensitivity and specificity.")
    for permutation in range(1, settings.permutations + 1):
        folds += folds_of(replace(data, y=shuffled(data, context.rng("permutation", permutation))), 0, permutation)
    return folds


def _splits(data: Dataset, count: int, config: Config, rng: Generator) -> list[Split]:
    groups = data.design.groups
    if data.design.times is not None:
        splits = data.design.forward_splits(np.linspace(0, 1, count + 2)[1:-1], rng)
        return [split for split in splits if len(split.training) > 1 and len(split.held_out)]
    labels = (
        groups
        if groups is not None and config.cv.leave_one_group_out
        else make_folds(strata(data, config), groups, count, rng)
    )
    return Folding(np.unique(labels, return_inverse=True)[1]).splits()


def _refuse_confounded_time(data: Dataset, folds: list[Fold]) -> None:
    learnable = sum(np.ptp(fold.split(replace(data, X=data.X[:, :0]))[0].y) > 0 for fold in folds)
    mixed = sum(np.ptp(data.y[fold.held_out]) > 0 for fold in folds)
    if learnable < 2 or mixed < 2:
        raise InputError(
            "In time order, fewer than two periods have a varying target and a past to learn from: the target and "
            f"time are confounded, so no estimate is possible. {_TIME_REMEDY}"
        )


def _fold_count(data: Dataset, config: Config) -> int:
    settings, count = config.cv, config.cv.outer_folds
    if len(data) * (settings.repeats + settings.permutations) > MAX_HELD_OUT:
        raise InputError(
            f"That is past the limit of {MAX_HELD_OUT:,} predictions. Lower cv.repeats or cv.permutations."
        )
    n_groups = len(data) if data.design.groups is None else len(np.unique(data.design.groups))
    if n_groups < 2:
        raise InputError("All samples are in one group, so none can be held out. Check --group-by.")
    if data.design.groups is not None and n_groups < count and not settings.leave_one_group_out:
        log.warning(f"There are only {n_groups} groups, so each is a fold.")
        count = n_groups
    two_classes = data.classes is not None and len(data.classes) == 2
    scarcest = int(np.bincount(data.codes, minlength=2).min()) if two_classes else len(data) // 2
    if scarcest < count and not settings.leave_one_group_out:
        need = f"{count} samples of each class, and one has {scarcest}" if two_classes else f"{2 * count} samples"
        raise InputError(f"Cross-validation in {count} folds needs {need}. Lower cv.outer_folds, or pass --no-cv.")
    return count


def shuffled(data: Dataset, rng: Generator) -> Array:
    """The target by chance, with its own dependence kept.

    A series is rotated in time. Groups that each have one value swap their values; other groups are shuffled within.
    """
    y, groups, times = np.empty(len(data)), data.design.groups, data.design.times
    if groups is not None:
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        if (data.y[firsts][groups] == data.y).all():
            if times is None:
                return rng.permutation(data.y[firsts])[groups]
            return _rotated(data.y[firsts], times[firsts], not data.classes, rng)[groups]
    if times is not None:
        return _rotated(data.y, times, not data.classes, rng)
    if groups is None:
        return rng.permutation(data.y)
    y[np.argsort(groups, kind="stable")] = data.y[np.lexsort((rng.random(len(y)), groups))]
    return y


def _rotated(values: Array, times: Array, are_numbers: bool, rng: Generator) -> Array:
    order = np.argsort(times, kind="stable")
    shift = rng.integers(1, max(len(values), 2))
    series = np.roll(values[order], shift)
    if are_numbers:
        # A jump where the ends meet would make the shuffles harder to predict than the real series.
        jump = series[shift % len(series)] - series[shift - 1]
        largest_step = np.abs(np.diff(values[order])).max(initial=0)
        series[shift:] -= jump * (abs(jump) > largest_step)
    moved = np.empty(len(values))
    moved[order] = series
    return moved
