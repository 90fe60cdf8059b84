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
from gaforge.validation import studies
from gaforge.validation.folds import Fold

log = logging.getLogger(__name__)

MAX_HELD_OUT = 200_000_000
_TIME_REMEDY = "If the dates are only those of recording, pass --order-by none."


def strata(data: Dataset, config: Config) -> Array:
    if not config.cv.stratify_by:
        return data.target.strata
    levels = cell_codes(named_column(config.cv.stratify_by, data.annotations, "cv.stratify_by", data.samples)[1])
    return data.target.strata * (levels.max() + 1) + levels


def holdout(data: Dataset, config: Config, context: Context) -> tuple[Dataset, Dataset | None]:
    ratio = config.data.holdout_ratio
    design = data.design
    rng = context.rng("holdout")
    if design.times is not None and ratio:
        splits = design.forward_splits(np.array([1 - ratio]), rng)
        if not splits or not data.target.take(splits[0].training).varies:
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
    if held.any() and not train.target.varies:
        raise InputError(
            "The holdout leaves the training samples with one target value or none. Lower data.holdout_ratio."
        )
    return train, data.take(np.flatnonzero(held)) if held.any() else None


def plan_folds(data: Dataset, config: Config, context: Context) -> list[Fold]:
    """Those of every repeat, then those of every shuffle of the labels."""
    settings = config.cv
    is_forward = data.design.times is not None
    count = _fold_count(data, config)
    if data.design.studies is not None:
        return studies.plan_folds(data, settings)

    def name_of(rows: Array) -> str:
        if not settings.leave_one_group_out:
            return ""
        return named_column(settings.group_by, data.annotations, "--group-by", data.samples)[1][rows[0]]

    def folds_of(samples: Dataset, repeat: int, permutation: int) -> list[Fold]:
        splits = _splits(samples, count, config, context.rng("folds", permutation, repeat))
        return [
            Fold(
                repeat,
                number,
                split.held_out,
                permutation,
                split.training if is_forward else None,
                name_of(split.held_out),
            )
            for number, split in enumerate(splits)
        ]

    # There is one way to cut time, so repeats would only agree with each other.
    folds = [fold for repeat in range(1 if is_forward else settings.repeats) for fold in folds_of(data, repeat, 0)]
    if is_forward:
        _refuse_confounded_time(data, folds)
    data.target.check_folds([fold.held_out for fold in folds], is_forward)
    for permutation in range(1, settings.permutations + 1):
        folds += folds_of(shuffled(data, context.rng("permutation", permutation)), 0, permutation)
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
    learnable = sum(fold.split(replace(data, X=data.X[:, :0]))[0].target.varies for fold in folds)
    mixed = sum(data.target.take(fold.held_out).varies for fold in folds)
    if learnable < 2 or mixed < 2:
        raise InputError(
            "In time order, fewer than two periods have a varying target and a past to learn from: the target and "
            f"time are confounded, so no estimate is possible. {_TIME_REMEDY}"
        )


def _fold_count(data: Dataset, config: Config) -> int:
    settings = config.cv
    count = config.cv.outer_folds
    if len(data) * (settings.repeats + settings.permutations) > MAX_HELD_OUT:
        raise InputError(
            f"That is past the limit of {MAX_HELD_OUT:,} predictions. Lower cv.repeats or cv.permutations."
        )
    if data.design.studies is not None:
        return len(np.unique(data.design.studies))
    n_groups = len(data) if data.design.groups is None else len(np.unique(data.design.groups))
    if n_groups < 2:
        raise InputError("All samples are in one group, so none can be held out. Check --group-by.")
    if data.design.groups is not None and n_groups < count and not settings.leave_one_group_out:
        log.warning(f"There are only {n_groups} groups, so each is a fold.")
        count = n_groups
    if (need := data.target.lack_for_folds(count)) and not settings.leave_one_group_out:
        raise InputError(f"Cross-validation in {count} folds needs {need}. Lower cv.outer_folds, or pass --no-cv.")
    return count


def shuffled(data: Dataset, rng: Generator) -> Dataset:
    """Covariates stay with their outcomes, so that a shuffle tests only what the features add."""
    shuffle = data.design.shuffle(data.target.numbers, rng)
    covariates = None if data.covariates is None else data.covariates.take(shuffle.rows)
    return replace(data, target=data.target.shuffled(shuffle), covariates=covariates)
