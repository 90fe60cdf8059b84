"""Which model a selection is for, and the target as that model sees it."""

from dataclasses import replace

import numpy as np

from gaforge.config.tabular import Select
from gaforge.data.dataset import Dataset
from gaforge.data.names import require
from gaforge.errors import InputError
from gaforge.select.model import exposure_of
from gaforge.targets import OutcomeKind, Target
from gaforge.targets.counts import Counts

LIKELIHOODS = ("logistic", "poisson", "cox")
_USUAL_MODELS: dict[OutcomeKind, str] = {
    "binary": "logistic",
    "multiclass": "logistic",
    "continuous": "linear",
    "survival": "cox",
}


def with_model(settings: Select, target: Target) -> Select:
    usual = "poisson" if settings.exposure else _USUAL_MODELS[target.kind]
    return settings.model_copy(update={"model": settings.model or usual})


def candidates(train: Dataset, settings: Select) -> tuple[Dataset, str | None]:
    """The samples without their exposure among the features, and its name."""
    if settings.model != "poisson":
        return train, None
    if not settings.exposure:
        return replace(train, target=Counts.of(train.target, np.ones(len(train)), train.samples)), None
    place = require(
        [settings.exposure], train.features, "--exposure", "the table, among the columns in --use or not set aside,"
    )[0]
    name = train.features[place]
    others = [feature for feature in train.features if feature != name]
    if not others:
        raise InputError(f"The table has no predictors beside the exposure '{name}'.")
    target = Counts.of(train.target, exposure_of(train, name), train.samples)
    return replace(train, X=np.delete(train.X, place, axis=1), features=others, target=target), name
