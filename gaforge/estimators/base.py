"""What the estimators share: parameters -> a Config, and scikit-learn's inputs -> a Dataset."""

import re
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from gaforge.arrays import Array
from gaforge.config import Config, make_config
from gaforge.errors import InputError
from gaforge.stats.metrics import Prediction
from gaforge.tables.dataset import Dataset
from gaforge.tables.frames import GROUPS, labelled, unlabelled

_NOT_FOR_ESTIMATORS = re.compile(
    r"data\.(?!normalize|max_features|feature_(selection|minimal|maximal|fdr))|cv\.(?!inner|overfit|resampling)|"
    r"importance\.|general\.(task|cv|report|csv_report|scheduler)"
)


class Wrapper(BaseEstimator):  # type: ignore[misc]
    """Every wrapper also takes `settings`, a mapping of any further keys, such as {"ga.max_epochs": 50}."""

    _task: ClassVar[str]
    _keys: ClassVar[dict[str, str]]
    """Parameter -> its key."""
    settings: dict[str, Any] | None
    random_state: Any
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self._task != "signature"
        return tags

    def _config(self, groups: Any = None, further: dict[str, Any] | None = None) -> Config:
        if unused := [key for key in self.settings or () if _NOT_FOR_ESTIMATORS.match(key)]:
            raise InputError(
                f"settings: {', '.join(unused)} is about files or validation, which an estimator leaves to you."
            )
        seed = self.random_state
        keys = {
            "general.task": self._task,
            "general.seed": int(
                seed if isinstance(seed, int | np.integer) else check_random_state(seed).randint(2**31 - 1)
            ),
            "general.thread_number": effective_n_jobs(self.n_jobs),
            "cv.group_by": None if groups is None else GROUPS,
        } | (further or {})
        return make_config(
            keys | {key: getattr(self, name) for name, key in self._keys.items()} | (self.settings or {})
        )

    def _checked(self, X: Any, reset: bool) -> Any:
        """A data frame keeps its text columns, where the task can use them."""
        tags = self.__sklearn_tags__().input_tags
        if hasattr(X, "iloc") and X.ndim == 2 and tags.allow_nan:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if tags.allow_nan else True
        return validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=finite, ensure_min_samples=1 + reset)

    def _training_data(self, X: Any, y: Any, classify: bool, groups: Any = None) -> Dataset:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = self._checked(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if classify:
            check_classification_targets(y)
            self.classes_ = np.unique(y)
            tags = self.__sklearn_tags__().classifier_tags
            if len(self.classes_) > 2 and tags and not tags.multi_class:
                raise InputError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        data = labelled(X, y, classify, groups)
        data = replace(data, features=list(getattr(self, "feature_names_in_", data.features)))
        self._columns = (data.features, set(data.levels))
        return data

    def _new_data(self, X: Any) -> Dataset:
        check_is_fitted(self)
        names, text = self._columns
        return unlabelled(self._checked(X, reset=False), names, text)


class Classifier(ClassifierMixin, Wrapper):  # type: ignore[misc]
    def _prediction(self, X: Any) -> Prediction:
        data = self._new_data(X)
        prediction: Prediction = self.model_.predict(data)
        return prediction

    def predict(self, X: Any) -> Array:
        codes = self._prediction(X).value
        return self.classes_[codes.astype(np.int64)]
