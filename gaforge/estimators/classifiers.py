"""The partition and Re-SC classifiers."""

from typing import Any, Self

import numpy as np

from gaforge.arrays import Array
from gaforge.estimators.base import Classifier
from gaforge.evolution.context import Context


class PartitionClassifier(Classifier):
    """Classifies a row by the nearest of a few prototypes. Parameters are keys of the `partition` section.

    After `fit`, `prototypes_` is centroids.csv as a data frame.
    """

    _task = "partition"
    _keys = {
        name: f"partition.{name}"
        for name in ("max_centroids", "distance", "fitness", "class_weight", "pop_size", "generations")
    }

    def __init__(
        self,
        max_centroids: int = 20,
        *,
        distance: str = "auto",
        fitness: str = "gini",
        class_weight: str | dict[Any, float] | None = None,
        pop_size: int = 40,
        generations: int = 15,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_centroids, self.distance, self.fitness, self.class_weight = (
            max_centroids,
            distance,
            fitness,
            class_weight,
        )
        self.pop_size, self.generations = pop_size, generations
        self.settings, self.random_state, self.n_jobs = settings, random_state, n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        import pandas as pd

        from gaforge.partition import task

        config = self._config()
        train = self._training_data(X, y, config, groups, sample_weight)
        fitted = task.fit(train, config, Context.of(config))
        self._keep(fitted.model, train)
        self.prototypes_ = pd.DataFrame(fitted.centroid_table())
        return self

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self._prediction(X).probabilities)

    def apply(self, X: Any) -> Array:
        """Each row's cell, numbered as in `prototypes_`."""
        return self._prediction(X).extra["cell"]


class ReSCClassifier(Classifier):
    """A calibrated classifier for a rare class, trained on Re-SC pairs. Parameters are keys of the `resc` section.

    `predict` calls a row rare from the probability `threshold_` up, which is usually far below a half.
    """

    _task = "resc"
    _keys = {name: f"resc.{name}" for name in ("model", "ensemble_size", "false_negative_cost", "min_recall")}

    def __init__(
        self,
        model: str = "ensemble",
        *,
        ensemble_size: int = 15,
        false_negative_cost: float | None = None,
        min_recall: float | None = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model, self.ensemble_size = model, ensemble_size
        self.false_negative_cost, self.min_recall = false_negative_cost, min_recall
        self.settings, self.random_state, self.n_jobs = settings, random_state, n_jobs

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
