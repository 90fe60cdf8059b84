"""Feature selection from Python."""

import sys
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config import Config, make_config
from gaforge.data.dataset import Dataset
from gaforge.data.names import require
from gaforge.errors import InputError
from gaforge.evolution.context import Context, Progress
from gaforge.io.frames import (
    class_target,
    holds_classes,
    number_target,
    read_frame,
    survival_target,
    with_sample_weight,
)
from gaforge.select import task
from gaforge.select.estimators import CLASSIFIERS
from gaforge.select.findings import coefficient_table
from gaforge.select.fitness import Supplied
from gaforge.stats.design import Split
from gaforge.targets import Target
from gaforge.targets.counts import Counts

_SPELLINGS = {"R2": "r2", "R2pen": "r2_penalized", "AIC": "aic", "BIC": "bic"}
_GENERATIONS_PER_LINE = 10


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
    """For linear, ridge and likelihood models."""
    bic: float | None
    log_likelihood: float | None
    coefficients: Columns | None
    """The columns of coefficients.csv, for `pandas.DataFrame`."""
    frequency: Array
    """For each column, its share of the best distinct subsets."""
    evaluations: int
    history: list[dict[str, Any]]

    def __getitem__(self, key: str) -> Any:
        """An attribute by its name, or by one of R2, R2pen, AIC and BIC."""
        return {part.name: getattr(self, part.name) for part in fields(self)}[_SPELLINGS.get(key, key)]


def select(
    X: Any,
    y: Any,
    *,
    model: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    seed: int = 0,
    verbose: bool = False,
    **settings: Any,
) -> Selection:
    """Choose the columns of an array or data frame that predict `y` best.

    `model` is a name from `select.model` or any scikit-learn estimator. Rows of one group stay in one fold. `verbose`
    writes the progress to standard error. Further arguments are the keys of the `select` section; `keep` and
    `exposure` take names or positions.
    """
    estimator = None if isinstance(model, str) else model
    scorer = settings.pop("scoring") if callable(settings.get("scoring")) else None
    keys = {f"select.{name}": value for name, value in settings.items()}
    keys |= {"general.task": "select", "general.seed": seed, "select.model": model if estimator is None else None}
    config = make_config(keys)
    target = with_sample_weight(
        target_of(y, config.select.model, estimator, bool(config.select.exposure)), sample_weight
    )
    train = read_frame(X, target, groups, config)[0].labelled()
    return run_selection(train, config, Supplied(estimator, scorer), verbose)


def target_of(y: Any, model: str | None, estimator: Any, has_exposure: bool) -> Target:
    is_open = model is None and estimator is None and not has_exposure
    if model == "cox" or (is_open and np.asarray(y).dtype.names):
        return survival_target(y)
    if estimator is None:
        return class_target(y) if model in CLASSIFIERS or (is_open and holds_classes(y)) else number_target(y)
    from sklearn.base import is_classifier

    return class_target(y) if is_classifier(estimator) else number_target(y)


def splits_among(train: Dataset, splits: Any) -> list[Split]:
    """From pairs of positions in the caller's rows, of which the samples may lack some."""
    found = [Split(*(np.flatnonzero(np.isin(train.rows, rows)) for rows in pair)) for pair in splits]
    if not found or not all(len(rows) for split in found for rows in split):
        raise InputError("cv must give splits that each have training and held-out rows.")
    return found


def run_selection(train: Dataset, config: Config, supplied: Supplied, verbose: bool = False) -> Selection:
    places = {str(place): name for place, name in enumerate(train.features) if str(place) not in train.features}
    settings = config.select
    keep = [places.get(name, name) for name in settings.keep]
    config.select = settings.model_copy(
        update={"keep": keep, "exposure": places.get(settings.exposure, settings.exposure)}
    )
    columns = train.features
    train = _as_counts(train, config.select.exposure) if settings.is_for_counts else train
    task.check(train, None, config, supplied)
    fitted = task.fit(train, config, replace(Context.of(config), watch=_write_progress if verbose else None), supplied)
    figures = {name: float(values[0]) for name, values in fitted.figures().items()}
    inference = fitted.inference(fitted.akaike_weights())
    names = fitted.model.used_features()
    frequency = dict(zip(fitted.train.features, fitted.masks.mean(axis=0), strict=True))
    return Selection(
        selected=np.flatnonzero(np.isin(columns, names)),
        names=names,
        fitness=float(fitted.fit[0]),
        coefficients=coefficient_table(inference) if inference else None,
        frequency=np.array([frequency.get(name, 0.0) for name in columns]),
        evaluations=fitted.evaluations,
        history=fitted.history,
        **{name: figures.get(name) for name in ("r2", "r2_penalized", "aic", "bic", "log_likelihood")},
    )


def _as_counts(train: Dataset, exposure: str) -> Dataset:
    if not exposure:
        return replace(train, target=Counts.of(train.target, train.samples))
    place = require([exposure], train.features, "exposure", "X")[0]
    others = train.features[:place] + train.features[place + 1 :]
    if train.features[place] in train.levels or not others:
        raise InputError(f"The exposure '{exposure}' must hold numbers, and X further columns.")
    target = Counts.of(train.target, train.samples, train.X[:, place], exposure)
    return replace(train, X=np.delete(train.X, place, axis=1), features=others, target=target)


def _write_progress(progress: Progress) -> None:
    if progress.total and not progress.done % _GENERATIONS_PER_LINE:
        sys.stderr.write(f"{progress.stage} {progress.done}: {progress.note}\n")
