"""What people would use in place of Re-SC."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.protocol import Predictor
from gaforge.resc.examples import Examples
from gaforge.resc.training import Trainer
from gaforge.stats.logistic import sigmoid
from gaforge.targets import Prediction, Target

BASELINES = ("no_resampling", "tuned_threshold", "smote", "balanced_bagging", "weighted_logistic", "weighted_boosting")
_SMOTE_NEIGHBOURS = 5
_BOOSTING_BINS = 255
_FEWEST_TO_STOP_EARLY = 20
"""Rare rows. scikit-learn's boosting holds a tenth of a large table out, and needs both classes there."""


def baselines(trainer: Trainer, train: Dataset, rng: Generator) -> dict[str, Predictor]:
    models = [*_resampled(trainer, rng), *_class_weighted(train, rng)]
    return dict(zip(BASELINES, models, strict=True))


def _resampled(trainer: Trainer, rng: Generator) -> list[Predictor]:
    """With Re-SC's own learner."""
    from imblearn.over_sampling import SMOTE

    X = trainer.X
    is_rare = trainer.is_rare
    minority = np.flatnonzero(is_rare)
    majority = np.flatnonzero(~is_rare)
    plain = trainer.train(Examples(X, is_rare, np.arange(len(X)), is_balanced=False), rng)

    smote = SMOTE(k_neighbors=min(_SMOTE_NEIGHBOURS, len(minority) - 1), random_state=int(rng.integers(2**31)))
    enlarged, is_enlarged_rare = smote.fit_resample(X, is_rare)
    oversampled = trainer.train(Examples(enlarged, is_enlarged_rare, np.arange(len(enlarged))), rng)

    bagged = []
    for _ in range(trainer.settings.ensemble_size):
        bag = np.concatenate([rng.choice(side, len(minority)) for side in (minority, majority)])
        bagged.append(trainer.train(Examples(X, is_rare, bag), rng))
    return [
        trainer.averaged([plain]),
        trainer.averaged([plain], _youden_threshold(sigmoid(plain.logits(X)), is_rare)),
        trainer.averaged([oversampled]),
        trainer.averaged(bagged),
    ]


def _youden_threshold(scores: Array, is_rare: Array) -> float:
    candidates, groups = np.unique(-scores, return_inverse=True)
    gain = np.bincount(groups, np.where(is_rare, 1 / is_rare.sum(), -1 / (~is_rare).sum())).cumsum()
    return float(-candidates[gain.argmax()])


@dataclass
class _Standard:
    """A fitted scikit-learn classifier."""

    estimator: Any
    encoder: Encoder
    target: Target

    def predict(self, data: Dataset) -> Prediction:
        with _one_thread():
            return self.target.from_estimator(self.estimator, self.encoder.transform(data))


def _class_weighted(train: Dataset, rng: Generator) -> list[Predictor]:
    """scikit-learn's own, untuned, so that the comparison does not rest on our learners."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    encoder = Encoder.learn(train, "standard")
    X = encoder.transform(train)
    stopping = "auto" if train.target.stratum_sizes.min() >= _FEWEST_TO_STOP_EARLY else False
    seed = int(rng.integers(2**31))
    edges = np.quantile(X, np.arange(1, _BOOSTING_BINS) / _BOOSTING_BINS, axis=0).T
    boosting = HistGradientBoostingClassifier(class_weight="balanced", early_stopping=stopping, random_state=seed)
    estimators = [
        LogisticRegression(class_weight="balanced", max_iter=1000),
        make_pipeline(FunctionTransformer(_binned, kw_args={"edges": edges}), boosting),
    ]
    with _one_thread():
        return [_Standard(estimator.fit(X, train.codes), encoder, train.target) for estimator in estimators]


def _binned(X: Array, edges: Array) -> Array:
    """With class weights, boosting's own binning takes ten times as long as its trees."""
    return np.column_stack([np.searchsorted(own_edges, values) for own_edges, values in zip(edges, X.T, strict=True)])


def _one_thread() -> Any:
    """Folds already run side by side, and a sum must not depend on the number of threads."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "openmp")
