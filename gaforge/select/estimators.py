"""scikit-learn estimators: the fixed list that a parameter file may name, and their cross-validation."""

import importlib
import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.data.cells import parse_number
from gaforge.errors import InputError, suggestion
from gaforge.parallel import Workers
from gaforge.stats.design import Split

# Name -> its class within scikit-learn, and whether its columns are standardised first.
REGRESSORS = {
    "linear": ("linear_model.LinearRegression", False),
    "ridge": ("linear_model.Ridge", False),
    "lasso": ("linear_model.Lasso", True),
    "elastic_net": ("linear_model.ElasticNet", True),
    "knn_regressor": ("neighbors.KNeighborsRegressor", True),
    "svr": ("svm.SVR", True),
    "tree_regressor": ("tree.DecisionTreeRegressor", False),
    "random_forest_regressor": ("ensemble.RandomForestRegressor", False),
    "gradient_boosting_regressor": ("ensemble.HistGradientBoostingRegressor", False),
}
CLASSIFIERS = {
    "logistic": ("linear_model.LogisticRegression", True),
    "lda": ("discriminant_analysis.LinearDiscriminantAnalysis", False),
    "naive_bayes": ("naive_bayes.GaussianNB", False),
    "knn_classifier": ("neighbors.KNeighborsClassifier", True),
    "svc": ("svm.SVC", True),
    "tree_classifier": ("tree.DecisionTreeClassifier", False),
    "random_forest_classifier": ("ensemble.RandomForestClassifier", False),
    "gradient_boosting_classifier": ("ensemble.HistGradientBoostingClassifier", False),
}
_WORDS = {"true": True, "false": False, "none": None}


def parameters(settings: Select) -> dict[str, Any]:
    def typed(value: Any) -> Any:
        if isinstance(value, list):
            return [typed(item) for item in value]
        if not isinstance(value, str) or math.isnan(number := parse_number(value)):
            return _WORDS.get(value.casefold(), value) if isinstance(value, str) else value
        return int(number) if value.strip().lstrip("+-").isdigit() else number

    return {name: typed(value) for name, value in settings.model_params.items()}


def ridge_alpha(settings: Select, estimator: Any) -> float | None:
    """The ridge penalty, 0 for plain least squares, or None if Gram matrices cannot stand in for this estimator."""
    if settings.scoring not in ("", "r2"):
        return None
    if estimator is None:
        name, given = settings.model, parameters(settings)
    else:
        from sklearn.linear_model import LinearRegression, Ridge

        name = {LinearRegression: "linear", Ridge: "ridge"}.get(type(estimator), "")  # type: ignore[assignment]
        defaults = type(estimator)().get_params() if name else {}
        given = (
            {key: value for key, value in estimator.get_params().items() if np.any(value != defaults.get(key))}
            if name
            else {}
        )
    alpha = given.pop("alpha", 1.0) if name == "ridge" else 0.0
    plain = name in ("linear", "ridge") and not given and isinstance(alpha, int | float) and 0 <= alpha < math.inf
    return float(alpha) if plain else None


def named_estimator(settings: Select) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    path, standardise = (REGRESSORS | CLASSIFIERS)[settings.model]
    module, name = path.split(".")
    estimator = getattr(importlib.import_module(f"sklearn.{module}"), name)()
    known = estimator.get_params()
    for parameter in parameters(settings).keys() - known:
        raise InputError(f"select.model_params: {settings.model} has no '{parameter}'. {suggestion(parameter, known)}")
    estimator.set_params(**parameters(settings))
    return make_pipeline(StandardScaler(), estimator) if standardise else estimator


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which nothing is left to chance."""
    from sklearn.base import clone

    unset = [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


@dataclass
class EstimatorScorer:
    estimator: Any
    scoring: str
    X: Array
    y: Array
    splits: list[Split]
    workers: int
    pooled: bool
    """R² from the summed errors, not the mean of the folds' R²."""
    has_worked: bool = False

    def __post_init__(self) -> None:
        from sklearn.metrics import get_scorer_names

        if self.scoring not in get_scorer_names():
            raise InputError(
                f"select.scoring: '{self.scoring}' is no scorer. {suggestion(self.scoring, get_scorer_names())}"
            )

    def cv_score(self, masks: Array) -> Array:
        """−infinity for a subset on which the estimator fails."""
        shares = [masks[start :: self.workers] for start in range(min(self.workers, len(masks)))]
        scores, failures = np.empty(len(masks)), []
        for start, found in Workers(self.workers, processes=True).as_finished(EstimatorScorer._score_all, self, shares):
            scores[start :: self.workers] = [-math.inf if isinstance(score, str) else score for score in found]
            failures += [score for score in found if isinstance(score, str)]
        self.has_worked |= len(failures) < len(masks)
        if not self.has_worked:
            raise InputError(
                f"The estimator fails on this table. Check select.model_params and select.scoring. It says: {failures[0]}"
            )
        return scores

    def _score_all(self, masks: Array) -> list[float | str]:
        import sklearn
        from sklearn.metrics import get_scorer

        scorer, found = get_scorer("neg_mean_squared_error" if self.pooled else self.scoring), list[float | str]()
        splits, sizes = self.splits, [len(split.held_out) for split in self.splits]
        with warnings.catch_warnings(action="ignore"), sklearn.config_context(assume_finite=True):
            for mask in masks:
                X = self.X[:, mask]
                try:
                    fits = (
                        (sklearn.clone(self.estimator).fit(X[train], self.y[train]), test) for train, test in splits
                    )
                    scores = [scorer(model, X[test], self.y[test]) for model, test in fits]
                    score = float(
                        1 + np.average(scores, weights=sizes) / self.y.var() if self.pooled else np.mean(scores)
                    )
                    found.append(score if math.isfinite(score) else f"{self.scoring} is undefined on a fold")
                except (ValueError, TypeError, AttributeError, IndexError, NotImplementedError) as error:
                    found.append(str(error))
        return found
