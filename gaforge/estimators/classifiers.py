"""The partition and Re-SC classifiers."""

from typing import Any, Self

import numpy as np

from gaforge.arrays import Array
from gaforge.estimators.base import Classifier
from gaforge.evolution.context import Context


class PartitionClassifier(Classifier):
    """Classifies a row by the nearest of a few prototypes, each of them a possible case.

    Parameters
    ----------
    max_centroids : int, default=20
        Most prototypes. Rows held out inside the fit may choose fewer.
    max_features : int, default=0
        Most columns that keep a weight; 0 sets no limit.
    distance : {"auto", "manhattan", "euclidean", "chebyshev"}, default="auto"
    fitness : {"auto", "brier", "gini", "information_gain", "accuracy", "auc"}, default="auto"
    class_weight : {"auto", "balanced"}, dict or None, default="auto"
        Moves the borders between the cells, and leaves the probabilities calibrated. "auto" counts a class as at
        least a third of the commonest.
    false_negative_cost, min_recall : float, optional
        With two classes, either replaces the nearest prototype's class by a threshold on the rarer one's probability.
    pop_size, generations : int, default=40 and 15
        Of the genetic search.
    settings : dict, optional
        Further keys, such as ``{"partition.min_cell_rows": 10}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    prototypes_ : DataFrame
        centroids.csv: a row for each prototype.
    weights_ : DataFrame
        features.csv: each column's weight and scale.
    threshold_ : float or None
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = PartitionClassifier(3, random_state=0).fit(X, y)
    >>> model.prototypes_["class"].tolist()
    ['0', '1', '2']
    """

    _task = "partition"
    _keys = {
        name: f"partition.{name}"
        for name in (
            "max_centroids",
            "max_features",
            "distance",
            "fitness",
            "false_negative_cost",
            "min_recall",
            "pop_size",
            "generations",
        )
    }

    def __init__(
        self,
        max_centroids: int = 20,
        *,
        max_features: int = 0,
        distance: str = "auto",
        fitness: str = "auto",
        class_weight: str | dict[Any, float] | None = "auto",
        false_negative_cost: float | None = None,
        min_recall: float | None = None,
        pop_size: int = 40,
        generations: int = 15,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_centroids = max_centroids
        self.max_features = max_features
        self.distance = distance
        self.fitness = fitness
        self.class_weight = class_weight
        self.false_negative_cost = false_negative_cost
        self.min_recall = min_recall
        self.pop_size = pop_size
        self.generations = generations
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        import pandas as pd

        from gaforge.partition import task

        config = self._config({"partition.class_weight": self.class_weight or "none"})
        train = self._training_data(X, y, config, groups, sample_weight)
        if isinstance(self.class_weight, dict):  # 1 and True are one key, as they are in scikit-learn
            labels = {label: label for label in self.classes_.tolist()}
            weights = {str(labels.get(label, label)): weight for label, weight in self.class_weight.items()}
            config.partition = config.partition.model_copy(update={"class_weight": weights})
        fitted = task.fit(train, config, Context.of(config), case=0 if train.y.mean() > 0.5 else 1)
        self._keep(fitted.model, train)
        self.prototypes_ = pd.DataFrame(fitted.centroid_table())
        self.weights_ = pd.DataFrame(fitted.feature_table())
        self.threshold_ = fitted.model.threshold
        return self

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._prediction(X).probabilities)

    def apply(self, X: Any) -> Array:
        """Each row's cell, numbered as in `prototypes_`."""
        return self._prediction(X).extra["cell"]


class ReSCClassifier(Classifier):
    """A calibrated classifier for a rare class, trained on Re-SC pairs.

    Parameters
    ----------
    model : {"ensemble", "single"}, default="ensemble"
        Members on many different sets, or one classifier on the set of least overlap.
    learner : {"auto", "network", "logistic", "boosting"}, default="auto"
        "auto" lets left-out rows weigh all three; a single model is then a network.
    ensemble_size : int, default=15
        Every 15 give the ensemble a member for each kind and fold.
    false_negative_cost, min_recall : float, optional
        Either sets the threshold, which is otherwise the base rate.
    settings : dict, optional
        Further keys, such as ``{"resc.variants": "GA1"}``.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; -1 is all cores. No result depends on it.

    Attributes
    ----------
    threshold_ : float
        `predict` calls a row rare from this probability up, which is usually far below a half.
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(300, weights=[0.9], flip_y=0, random_state=0)
    >>> ReSCClassifier(false_negative_cost=4, random_state=0).fit(X, y).threshold_
    0.2
    """

    _task = "resc"
    _keys = {
        name: f"resc.{name}" for name in ("model", "learner", "ensemble_size", "false_negative_cost", "min_recall")
    }

    def __init__(
        self,
        model: str = "ensemble",
        *,
        learner: str = "auto",
        ensemble_size: int = 15,
        false_negative_cost: float | None = None,
        min_recall: float | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.learner = learner
        self.ensemble_size = ensemble_size
        self.false_negative_cost = false_negative_cost
        self.min_recall = min_recall
        self.settings = settings
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        from gaforge.resc import task

        config = self._config()
        train = self._training_data(X, y, config, groups)
        task.check_size(train)
        self._keep(task.FittedResampling(train, config, Context.of(config)).models["best"], train)
        self.threshold_ = self.model_.model_dump(include={"threshold"})["threshold"]
        return self

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._prediction(X).probabilities)
