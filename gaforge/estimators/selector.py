"""Feature selection as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from gaforge.arrays import Array
from gaforge.estimators.base import Wrapper
from gaforge.targets import Target

_PARAMETERS = ("fitness_function", "penalty", "folds", "min_features", "max_features", "keep", "pop_size", "n_gen")


class GeneticSelector(SelectorMixin, Wrapper):  # type: ignore[misc]
    """Chooses the columns that `estimator` predicts best from.

    Parameters
    ----------
    estimator : scikit-learn estimator or str, optional
        A name is one of `select.model`. If unset: logistic regression for text or two values, a Cox model for
        scikit-survival's form of `y`, and else linear regression.
    fitness_function : {"cv", "aic", "bic", "ebic"}, optional
        "cv" if unset, or "ebic" for a likelihood model with more features than rows.
    scoring : str or callable, optional
        A scikit-learn scorer for "cv".
    penalty : float, default=0.02
        Score lost by selecting every feature.
    folds : int, default=10
    cv : splitter or list of splits, optional
        In place of `folds`.
    min_features, max_features : int, default=1 and None
    keep : list of names or positions, optional
        Features that are always selected.
    pop_size, n_gen : int, default=None and 100
        Of the genetic search.
    settings : dict, optional
        Further keys, such as ``{"select.shuffle": False}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Workers; -1 is all cores. No result depends on it.

    Attributes
    ----------
    support_ : ndarray of bool
    result_ : Selection
        What `gaforge.select.select` returns, with the criteria and coefficients.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> GeneticSelector(fitness_function="bic", max_features=2).fit(X, y).get_feature_names_out().tolist()
    ['bmi', 's5']
    """

    _task = "select"
    _keys = {name: f"select.{name}" for name in _PARAMETERS}

    def __init__(
        self,
        estimator: Any = None,
        *,
        fitness_function: str | None = None,
        scoring: Any = None,
        penalty: float = 0.02,
        folds: int = 10,
        cv: Any = None,
        min_features: int = 1,
        max_features: int | None = None,
        keep: list[str | int] | None = None,
        pop_size: int | None = None,
        n_gen: int = 100,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.fitness_function = fitness_function
        self.scoring = scoring
        self.penalty = penalty
        self.folds = folds
        self.cv = cv
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.pop_size = pop_size
        self.n_gen = n_gen
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _own_estimator(self) -> Any:
        return None if isinstance(self.estimator, str) else self.estimator

    def _named_keys(self) -> dict[str, Any]:
        named = {"select.model": self.estimator, "select.scoring": self.scoring}
        return {key: value for key, value in named.items() if isinstance(value, str)}

    def _target(self, y: Any) -> Target:
        from gaforge.select.api import target_of

        settings = self._config(self._named_keys()).select
        y = y if np.asarray(y).dtype.names else column_or_1d(y, warn=True)
        return target_of(y, settings.model, self._own_estimator, bool(settings.exposure))

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        from gaforge.select.api import run_selection, splits_among
        from gaforge.select.fitness import Supplied

        config = self._config(self._named_keys())
        train = self._training_data(X, y, config, groups, sample_weight)
        splits = None
        if self.cv is not None:
            splitter = check_cv(self.cv, y, classifier=train.target.is_discrete)
            splits = splits_among(train, splitter.split(X, y, groups))
        scorer = self.scoring if callable(self.scoring) else None
        self.result_ = run_selection(train, config, Supplied(self._own_estimator, scorer, splits))
        self.support_ = np.isin(self._names, self.result_.names)
        return self

    def transform(self, X: Any) -> Any:
        """A data frame that holds more than plain numbers stays a data frame, with its columns' types."""
        if (
            not hasattr(X, "iloc")
            or X.ndim != 2
            or all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in X.dtypes)
        ):
            return super().transform(X)
        support = self.get_support()
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.iloc[:, support]

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_
