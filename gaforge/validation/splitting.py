"""Which samples are held out."""

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.stats.splits import stratified_share
from gaforge.tables.dataset import Dataset


def strata(data: Dataset, config: Config) -> Array:
    found = np.zeros(len(data), np.int64) if data.classes is None else data.codes
    if config.cv.stratify_by:
        levels = data.annotation_codes(config.cv.stratify_by, "cv.stratify_by")
        found = found * (levels.max() + 1) + levels
    return found


def holdout(data: Dataset, config: Config, context: Context) -> tuple[Dataset, Dataset | None]:
    ratio = config.data.holdout_ratio
    held = stratified_share(strata(data, config), ratio, context.rng("holdout"))
    train = data.take(np.flatnonzero(~held))
    require_every_class(train, data, "Lower data.holdout_ratio.")
    return train, data.take(np.flatnonzero(held)) if held.any() else None


def require_every_class(train: Dataset, data: Dataset, remedy: str) -> None:
    if not len(train) or (data.classes and len(data.classes) == 2 and np.ptp(train.y) == 0):
        raise InputError(f"The split leaves no training sample{' of one class' if len(train) else ''}. {remedy}")
