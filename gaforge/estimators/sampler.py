"""Re-SC in imbalanced-learn's style."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from gaforge.arrays import Array
from gaforge.estimators.base import Wrapper
from gaforge.targets import Target


class ReSC(Wrapper):
    """Resamples into pairs of rows side by side, so the result has twice the columns.

    A pipeline skips its samplers when it predicts, so put `PairRows` after this one. After `fit`: `set_n_`, `overlap_`
    and, from `fit_resample`, `source_rows_`, the two rows of X behind each new row.
    """

    _task = "resc"
    _keys = {
        "variant": "resc.variants",
        "pop_size": "resc.pop_size",
        "generations": "resc.generations",
        "scale": "resc.scale",
    }

    def __init__(
        self,
        variant: str = "GA1",
        *,
        pop_size: int = 20,
        generations: int = 50,
        scale: str = "standard",
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.variant, self.pop_size, self.generations, self.scale = variant, pop_size, generations, scale
        self.settings, self.random_state, self.n_jobs = settings, random_state, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _target(self, y: Any) -> Target:
        return self._class_target(y)

    def fit(self, X: Any, y: Any) -> Self:
        from gaforge.resc.api import run_resampling

        config = self._config({"resc.complexity_sample": 0})
        train = self._training_data(X, y, config)
        self._resampling = run_resampling(train, config)[config.resc.variants[0]]
        self.set_n_, self.overlap_ = self._resampling.set_n, self._resampling.overlap
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        self.source_rows_ = self.fit(X, y)._resampling.source_rows(self.n_features_in_)
        first, second = self.source_rows_.T
        labels = y.iloc[first].reset_index(drop=True) if hasattr(y, "iloc") else np.asarray(y)[first]
        return _side_by_side(X, first, second), labels


class PairRows(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Follows `ReSC` in a pipeline: lets its pairs pass, and turns each ordinary row x into [x, x]."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.pair_width_ = np.shape(X)[1]
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        rows = np.arange(len(X))
        return X if np.shape(X)[1] == self.pair_width_ else _side_by_side(X, rows, rows)


def _side_by_side(X: Any, first: Array, second: Array) -> Any:
    if not hasattr(X, "iloc"):
        return np.hstack([np.asarray(X)[first], np.asarray(X)[second]])
    one, two = (X.iloc[rows].reset_index(drop=True).add_suffix(f"_{half}") for half, rows in ((1, first), (2, second)))
    return one.join(two)
