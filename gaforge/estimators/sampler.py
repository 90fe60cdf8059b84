"""Re-SC in imbalanced-learn's style."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from gaforge.arrays import Array
from gaforge.estimators.base import Wrapper
from gaforge.targets import Target


class ReSC(Wrapper):
    """Resamples into pairs of rows side by side, so the result has twice the columns.

    A pipeline skips its samplers when it predicts, so put `PairRows` after this one.

    Parameters
    ----------
    variant : {"GA1", ..., "GA6"}, default="GA1"
        The genetic search that chooses Set_N.
    pop_size, generations : int, default=20 and 50
        Of that search.
    scale : {"standard", "minmax", "none"}, default="standard"
        Of numeric columns, for distances.
    settings : dict, optional
        Further keys, such as ``{"resc.mutation_rate": 0.1}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    set_n_ : ndarray
        Positions in X of the majority rows that are the second halves.
    overlap_ : float
    source_rows_ : ndarray of shape (pairs, 2)
        After `fit_resample`: the two rows of X behind each new row.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(100, 4, weights=[0.8], flip_y=0, random_state=0)
    >>> pairs, labels = ReSC(random_state=0).fit_resample(X, y)
    >>> pairs.shape, int(labels.sum())
    ((685, 8), 361)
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
        self.variant = variant
        self.pop_size = pop_size
        self.generations = generations
        self.scale = scale
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _target(self, y: Any) -> Target:
        return self._class_target(y)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` is checked, and changes nothing: the choice of Set_N holds no rows out."""
        from gaforge.resc.api import run_resampling

        config = self._config({"resc.complexity_sample": 0})
        train = self._training_data(X, y, config, groups)
        self._resampling = run_resampling(train, config)[config.resc.variants[0]]
        self.set_n_ = self._resampling.set_n
        self.overlap_ = self._resampling.overlap
        return self

    def fit_resample(self, X: Any, y: Any, groups: Any = None) -> tuple[Any, Any]:
        self.source_rows_ = self.fit(X, y, groups)._resampling.source_rows(self.n_features_in_)
        first, second = self.source_rows_.T
        labels = y.iloc[first].reset_index(drop=True) if hasattr(y, "iloc") else np.asarray(y)[first]
        return _side_by_side(X, first, second), labels


class PairRows(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Follows `ReSC` in a pipeline: lets its pairs pass, and turns each ordinary row x into [x, x].

    Attributes
    ----------
    n_features_in_ : int
        The columns of a pair.
    feature_names_in_ : ndarray
        Their names, if it was fitted on a data frame.

    Examples
    --------
    >>> PairRows().fit([[1, 2, 3, 4]]).transform([[5, 6]]).tolist()
    [[5, 6, 5, 6]]
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, _table(X), skip_check_array=True)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = _table(X)
        if 2 * table.shape[1] == self.n_features_in_ and not self._are_pair_names(table):
            rows = np.arange(len(table))
            table = _side_by_side(table, rows, rows)
            table = table.set_axis(X.index) if hasattr(X, "iloc") else table
        validate_data(self, table, reset=False, skip_check_array=True)
        return table.copy() if hasattr(self, "feature_names_in_") else np.array(table)

    def _are_pair_names(self, table: Any) -> bool:
        """Then columns are lacking, which the check of the names will say."""
        return hasattr(table, "iloc") and set(table.columns) <= set(getattr(self, "feature_names_in_", ()))


def _table(X: Any) -> Any:
    """A data frame keeps its text columns."""
    return X if hasattr(X, "iloc") and X.ndim == 2 else check_array(X, dtype=None, ensure_all_finite=False)


def _side_by_side(X: Any, first: Array, second: Array) -> Any:
    if not hasattr(X, "iloc"):
        return np.hstack([np.asarray(X)[first], np.asarray(X)[second]])
    one = X.iloc[first].reset_index(drop=True).add_suffix("_1")
    two = X.iloc[second].reset_index(drop=True).add_suffix("_2")
    return one.join(two)
