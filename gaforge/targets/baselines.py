"""Standard models, for comparison."""

import warnings
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge, lasso_path
from sklearn.metrics import log_loss, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier

from gaforge.arrays import Array
from gaforge.stats.design import Design, Split
from gaforge.targets.base import Target
from gaforge.targets.prediction import Prediction

TREES = 500
_FOLDS = 5
_PENALTIES = np.geomspace(1, 0.05, 16)
"""As shares of the least penalty that leaves every feature out."""
_REWEIGHTINGS = 4


def predicted(target: Target, estimator: Any, X: Array, unseen: Array) -> Prediction:
    with warnings.catch_warnings(action="ignore"):
        if target.weights is None:
            return target.from_estimator(estimator.fit(X, target.for_sklearn()), unseen)
        weights = target.weights / target.weights.mean()
        with sklearn.config_context(enable_metadata_routing=True):
            for part in (estimator, *estimator.get_params().values()):
                if hasattr(part, "set_fit_request") and not hasattr(part, "estimator"):
                    part.set_fit_request(sample_weight=True)
                if hasattr(part, "set_score_request") and not hasattr(part, "estimator"):
                    part.set_score_request(sample_weight=True)
            return target.from_estimator(estimator.fit(X, target.for_sklearn(), sample_weight=weights), unseen)


def forest_classifier(seed: int) -> Any:
    return RandomForestClassifier(TREES, random_state=seed)


def forest_regressor(seed: int) -> Any:
    return RandomForestRegressor(TREES, random_state=seed)


def ridge_classifier() -> Any:
    return LogisticRegression()


def ridge_regressor() -> Any:
    return Ridge()


def lasso_regressor(target: Target, design: Design, seed: int) -> Any:
    return LassoCV(cv=_splits(target, design, seed))


def lasso_classifier(target: Target, design: Design, seed: int) -> Any:
    model = OneVsRestClassifier(LogisticRegression(l1_ratio=1, solver="liblinear", random_state=seed))
    if design.most_folds(target.strata) < 2:
        return model
    labels = np.unique(target.strata)
    scoring = make_scorer(log_loss, greater_is_better=False, response_method="predict_proba", labels=labels)
    penalties = {"estimator__C": np.logspace(-1.5, 0.5, 7)}
    return GridSearchCV(model, penalties, scoring=scoring, cv=_splits(target, design, seed))


def _splits(target: Target, design: Design, seed: int) -> list[Split]:
    count = min(_FOLDS, target.most_inner_folds(design))
    return design.inner_folds(target.strata, max(count, 2), np.random.default_rng(seed)).splits()


def tuned_lasso(target: Target, X: Array, design: Design, seed: int) -> Array:
    """The coefficients of a lasso without an intercept, such as Cox's, on standardised columns.

    A fold's loss is that of all samples less that of its training samples, as Verweij and van Houwelingen propose.
    """
    gradient = X.T @ (target.counts * target.residuals(np.zeros((1, len(X))))[0]) / target.counts.sum()
    penalties = np.abs(gradient).max() * _PENALTIES[1:]
    losses = np.zeros(len(penalties))
    for training, _ in _splits(target, design, seed):
        inside = target.take(training)
        for place, coefficients in enumerate(lasso_coefficients(inside, X[training], penalties)):
            predictor = (X @ coefficients)[None]
            losses[place] += target.loss(predictor) - inside.loss(predictor[:, training])
    return lasso_coefficients(target, X, penalties[: losses.argmin() + 1])[-1]


def lasso_coefficients(target: Target, X: Array, penalties: Array, reweightings: int = _REWEIGHTINGS) -> Array:
    """Penalties x columns, by reweighted least squares. A penalty is per sample."""
    path = np.zeros((len(penalties), X.shape[1]))
    coefficients = np.zeros(X.shape[1])
    weights = target.counts / target.counts.mean()
    for solution, penalty in zip(path, penalties, strict=True):
        for _ in range(reweightings):
            predictor = (X @ coefficients)[None]
            residuals = weights * target.residuals(predictor)[0]
            active = (coefficients != 0) | (np.abs(residuals @ X) / len(X) > penalty)
            if not active.any():
                break
            roots = np.sqrt(np.maximum(weights * target.curvature(predictor)[0], 1e-6))
            working = roots * predictor[0] + residuals / roots
            with warnings.catch_warnings(action="ignore"):
                found = lasso_path(
                    X[:, active] * roots[:, None], working, alphas=[penalty], coef_init=coefficients[active]
                )
            coefficients[active] = found[1][:, 0]
        solution[:] = coefficients
    return path
