"""Feature selection from Python."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config, make_config
from gaforge.data.dataset import Dataset
from gaforge.evolution.context import Context
from gaforge.io.frames import class_target, number_target, read_frame, with_sample_weight
from gaforge.select import task
from gaforge.select.estimators import CLASSIFIERS


@dataclass(frozen=True)
class Selection:
    """The figures are the search's own criteria, on the rows that chose the subset: not held-out performance."""

    selected: Array
    """Positions of the selected columns."""
    names: list[str]
    fitness: float
    r2: float | None
    """Cross-validated; None under another scorer."""
    r2_penalized: float | None
    aic: float | None
    """For linear and ridge regression."""
    bic: float | None
    frequency: Array
    """For each column, its share of the best distinct subsets."""
    evaluations: int
    history: list[dict[str, Any]]


def select(
    X: Any,
    y: Any,
    *,
    model: Any = "linear",
    groups: Any = None,
    sample_weight: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Selection:
    """Choose the columns of an array or data frame that predict `y` best.

    `model` is a name from `select.model` or any scikit-learn estimator. Rows of one group stay in one fold. Further
    arguments are the keys of the `select` section; `keep` takes names or positions.
    """
    estimator = None if isinstance(model, str) else model
    keys = {"general.task": "select", "general.seed": seed}
    keys |= {f"select.{name}": value for name, value in settings.items()} | {
        "select.model": model if estimator is None else None
    }
    config = make_config(keys)
    if estimator is None:
        classify = config.select.model in CLASSIFIERS
    else:
        from sklearn.base import is_classifier

        classify = is_classifier(estimator)
    target = with_sample_weight(class_target(y) if classify else number_target(y), sample_weight)
    return run_selection(read_frame(X, target, groups, config)[0].labelled(), config, estimator)


def run_selection(train: Dataset, config: Config, estimator: Any) -> Selection:
    places = {str(place): name for place, name in enumerate(train.features) if str(place) not in train.features}
    config.select = config.select.model_copy(update={"keep": [places.get(name, name) for name in config.select.keep]})
    task.check(train, None, config)
    fitted = task.fit(train, config, Context.of(config), estimator)
    figures = {
        name: float(fitted.figures[name][0]) if name in fitted.figures else None
        for name in ("r2", "r2_penalized", "aic", "bic")
    }
    return Selection(
        selected=np.flatnonzero(fitted.masks[0]),
        names=fitted.models["best"].used_features(),
        fitness=float(fitted.fit[0]),
        frequency=fitted.masks.mean(axis=0),
        evaluations=fitted.evaluations,
        history=fitted.history,
        **figures,
    )
