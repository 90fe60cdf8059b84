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
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.io.frames import (
    class_target,
    later_frame,
    number_target,
    read_frame,
    refuse_missing_labels,
    sample_ids,
    with_sample_weight,
)
from gaforge.runs.model import Model
from gaforge.targets import Target
from gaforge.targets.prediction import Prediction

_NOT_FOR_ESTIMATORS = re.compile(
    r"data\.(?!normalize|kind|use|missing$|taxonomic_rank|parents|units|dates|letter_case|max_features|feature_(selection|minimal|maximal|fdr))|cv\.(?!inner|overfit|resampling)|"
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
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._task == "signature"
        return tags

    def _config(self, further: dict[str, Any] | None = None) -> Config:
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
        } | (further or {})
        return make_config(
            keys | {key: getattr(self, name) for name, key in self._keys.items()} | (self.settings or {})
        )

    def _checked(self, X: Any, reset: bool) -> Any:
        """A data frame keeps its text columns, where the task can use them."""
        if hasattr(X, "iloc") and X.ndim == 2 and self._task != "signature":
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=self._task == "signature" and ("csc", "csr"),
            dtype=float,
            ensure_all_finite="allow-nan",
            ensure_min_samples=1 + reset,
        )

    def _target(self, y: Any) -> Target:
        return number_target(column_or_1d(y, warn=True))

    def _class_target(self, y: Any) -> Target:
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        tags = self.__sklearn_tags__().classifier_tags
        if len(self.classes_) > 2 and tags and not tags.multi_class:
            raise InputError(f"Only binary classification is supported, and y has {len(self.classes_)} classes.")
        return class_target(y)

    def _training_data(self, X: Any, y: Any, config: Config, groups: Any = None, sample_weight: Any = None) -> Dataset:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        refuse_missing_labels(y)
        samples = sample_ids(X)
        X = self._checked(X, reset=True)
        target = self._target(y)
        check_consistent_length(X, target.y)
        target = with_sample_weight(target, sample_weight)
        self._names = list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])]))
        data, self.reading_ = read_frame(X, target, groups, config, self._names)
        self._text = [*self.reading_.levels, *self.reading_.dates]
        self._data_settings = config.data.for_later_tables()
        return replace(data, samples=samples or data.samples).labelled()

    def _keep(self, model: Model, train: Dataset) -> None:
        self.model_ = model
        self.reading_ = self.reading_.needing(model.used_features(), train)
        self.reading_.needs_totals = not model.is_scale_free()

    def _prediction(self, X: Any) -> Prediction:
        check_is_fitted(self)
        return self.model_.predict(
            later_frame(self._checked(X, reset=False), self._names, self.reading_, self._data_settings, self._text)
        )


class Classifier(ClassifierMixin, Wrapper):  # type: ignore[misc]
    def _target(self, y: Any) -> Target:
        return self._class_target(y)

    def predict(self, X: Any) -> Array:
        codes = self._prediction(X).value
        return self.classes_[codes.astype(np.int64)]
