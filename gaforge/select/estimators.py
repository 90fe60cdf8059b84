"""scikit-learn estimators: the fixed list that a parameter file may name, and their cross-validation."""

import importlib
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.data.cells import parse_number
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError, suggestion
from gaforge.parallel import Workers
from gaforge.select.model import SelectedModel, model_of
from gaforge.stats.design import Split
from gaforge.targets import Target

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
_FAILURES = (ValueError, TypeError, AttributeError, IndexError, NotImplementedError)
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
        name = settings.model or ""
        given = parameters(settings)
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

    path, standardise = (REGRESSORS | CLASSIFIERS)[settings.model or "linear"]
    module, name = path.split(".")
    estimator = getattr(importlib.import_module(f"sklearn.{module}"), name)()
    known = estimator.get_params()
    for parameter in parameters(settings).keys() - known:
        raise InputError(f"select.model_params: {settings.model} has no '{parameter}'. {suggestion(parameter, known)}")
    estimator.set_params(**parameters(settings))
    return make_pipeline(StandardScaler(), estimator) if standardise else estimator


def tuner_for(settings: Select) -> Any:
    """For a lasso or an elastic net whose penalty is not given, the estimator that finds it."""
    given = parameters(settings)
    if settings.model not in ("lasso", "elastic_net") or "alpha" in given:
        return None
    from sklearn.linear_model import ElasticNetCV

    return ElasticNetCV(l1_ratio=1.0 if settings.model == "lasso" else given.get("l1_ratio", 0.5))


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which nothing is left to chance."""
    from sklearn.base import clone

    unset = [name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


@dataclass
class EstimatorScorer:
    estimator: Any
    scoring: str | Callable[..., float]
    X: Array
    target: Target
    splits: list[Split]
    workers: int
    pooled: bool
    """R² from the summed errors, not the mean of the folds' R²."""
    tuner: Any = None
    has_worked: bool = False

    def __post_init__(self) -> None:
        from sklearn.metrics import get_scorer_names

        if isinstance(self.scoring, str) and self.scoring not in get_scorer_names():
            raise InputError(
                f"select.scoring: '{self.scoring}' is no scorer. {suggestion(self.scoring, get_scorer_names())}"
            )
        self.y = self.target.for_sklearn()
        self.estimator = self._tuned(self.X)
        self.penalty_scale = self._range_of_scores()

    def _tuned(self, X: Array) -> Any:
        from sklearn.base import clone

        if self.tuner is None or not X.shape[1]:
            return self.estimator
        estimator = clone(self.estimator)
        try:
            with warnings.catch_warnings(action="ignore"):
                tuned = clone(self.tuner).set_params(cv=self.splits).fit(clone(estimator[0]).fit_transform(X), self.y)
        except ValueError as error:
            raise InputError(f"The penalty cannot be tuned. Check select.model_params. It says: {error}") from None
        estimator[-1].set_params(alpha=float(tuned.alpha_))
        return estimator

    def _range_of_scores(self) -> float:
        """From a model that knows nothing to one that is told the target."""
        from sklearn.metrics import get_scorer

        models = self.target.guessing_and_memorising()
        told = np.unique(self.y, return_inverse=True)[1][:, None]
        try:
            with warnings.catch_warnings(action="ignore"):
                guessing, perfect = (
                    get_scorer(self.scoring)(model.fit(told, self.y), told, self.y) for model in models
                )
        except _FAILURES:  # the scorer needs the real estimator
            return 1.0
        return float(perfect - guessing) if perfect > guessing > -math.inf and abs(perfect - 1) > 1e-9 else 1.0

    def deviance(self, masks: Array) -> Array:
        return np.full(len(masks), np.nan)

    def refit(self, mask: Array, encoder: Encoder, rows: Array) -> SelectedModel:
        X = self.X[:, mask]
        with warnings.catch_warnings(action="ignore"):
            return model_of(seeded(self._tuned(X), 0).fit(X[rows], self.y[rows]), encoder, self.target)

    def cv_score(self, masks: Array) -> Array:
        """−infinity for a subset on which the estimator fails."""
        shares = [masks[start :: self.workers] for start in range(min(self.workers, len(masks)))]
        scores = np.empty(len(masks))
        failures = []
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

        scorer = get_scorer("neg_mean_squared_error" if self.pooled else self.scoring)
        found = list[float | str]()
        splits = self.splits
        sizes = [len(split.held_out) for split in self.splits]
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
                except _FAILURES as error:
                    found.append(str(error))
        return found
