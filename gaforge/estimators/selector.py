"""Feature selection as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from gaforge.arrays import Array
from gaforge.estimators.base import Wrapper
from gaforge.targets import Target

_PARAMETERS = (
    "fitness_function",
    "scoring",
    "penalty",
    "folds",
    "min_features",
    "max_features",
    "keep",
    "pop_size",
    "n_gen",
)


class GeneticSelector(SelectorMixin, Wrapper):  # type: ignore[misc]
    """Chooses the columns that `estimator` predicts best from; a linear regression by default.

    Further parameters are keys of the `select` section. After `fit`, `result_` is what `gaforge.select.select` returns.
    """

    _task = "select"
    _keys = {name: f"select.{name}" for name in _PARAMETERS}

    def __init__(
        self,
        estimator: Any = None,
        *,
        fitness_function: str = "r2",
        scoring: str | None = None,
        penalty: float = 0.02,
        folds: int = 10,
        min_features: int = 1,
        max_features: int | None = None,
        keep: list[str | int] | None = None,
        pop_size: int | None = None,
        n_gen: int = 100,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator, self.fitness_function, self.scoring, self.penalty = (
            estimator,
            fitness_function,
            scoring,
            penalty,
        )
        self.folds, self.min_features, self.max_features, self.keep = folds, min_features, max_features, keep
        self.pop_size, self.n_gen = pop_size, n_gen
        self.settings, self.random_state, self.n_jobs = settings, random_state, n_jobs

    def _target(self, y: Any) -> Target:
        classifies = self.estimator is not None and is_classifier(self.estimator)
        return self._class_target(y) if classifies else super()._target(y)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        from gaforge.select.api import run_selection

        config = self._config()
        train = self._training_data(X, y, config, groups, sample_weight)
        self.result_ = run_selection(train, config, self.estimator)
        self.support_ = np.isin(np.arange(len(train.features)), self.result_.selected)
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_
