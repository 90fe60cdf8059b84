"""What a subset of features is worth, for the chosen estimator and criterion."""

import warnings
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.runs.model import Model
from gaforge.select.estimators import EstimatorScorer, named_estimator, ridge_alpha, seeded
from gaforge.select.linear import LinearScorer, least_squares
from gaforge.select.model import LinearModel, model_of
from gaforge.stats.design import Folding
from gaforge.targets import Target
from gaforge.targets.rules import Line


class Fitness:
    def __init__(self, train: Dataset, config: Config, context: Context, estimator: Any) -> None:
        self.settings = settings = config.select
        self.target = train.target
        self.encoder = Encoder.learn(train, drop_commonest=True)
        self.owners = self.encoder.owners
        self.X, self.y = self.encoder.transform(train), train.target.for_sklearn()
        folding = _folds(train, config, context)
        spread = np.array([self.y[split.held_out].var() for split in folding.splits()])
        self.scoring = settings.scoring or train.target.usual_scorer(folding)
        # A fold whose target hardly varies has a wild R², which would decide the mean.
        pooled = self.scoring == "r2" and settings.shuffle and bool(spread.min() < self.y.var() / 4)
        workers = settings.n_workers if settings.n_workers and not context.nested else context.threads
        self.scorer: LinearScorer | EstimatorScorer
        if (alpha := ridge_alpha(settings, estimator)) is not None:
            self.scorer = LinearScorer(
                self.X, self.y, folding.labels, alpha, workers, pooled, folding.forward, frequencies(train.target)
            )
        elif settings.fitness_function != "r2":
            raise InputError(
                f"select.fitness_function: {settings.fitness_function} is defined for plain linear and ridge "
                "regression only. Set it to r2, or leave select.scoring and select.model_params unset."
            )
        else:
            seed = int(context.rng("estimator").integers(2**31))
            estimator = seeded(named_estimator(settings) if estimator is None else estimator, seed)
            self.scorer = EstimatorScorer(estimator, self.scoring, self.X, self.y, folding.splits(), workers, pooled)

    @property
    def is_cheap(self) -> bool:
        return isinstance(self.scorer, LinearScorer)

    def __call__(self, masks: Array) -> Array:
        if isinstance(self.scorer, LinearScorer) and self.settings.fitness_function != "r2":
            return -self.scorer.criterion(masks[:, self.owners], self.settings.fitness_function)
        return self.scorer.cv_score(masks[:, self.owners]) - self._penalty(masks)

    def figures(self, masks: Array, fit: Array) -> dict[str, Array]:
        """The criteria of subsets whose fit is known. All come from the training rows that chose them."""
        name, columns = "r2" if self.scoring == "r2" else "cv_score", masks[:, self.owners]
        score = fit + self._penalty(masks) if self.settings.fitness_function == "r2" else self.scorer.cv_score(columns)
        found = {name: score, f"{name}_penalized": score - self._penalty(masks)}
        if isinstance(self.scorer, LinearScorer):
            found |= {criterion: self.scorer.criterion(columns, criterion) for criterion in ("aic", "bic")}
        return found

    def refit(self, mask: Array) -> Model:
        X, encoder = self.X[:, mask[self.owners]], self.encoder.only(mask)
        if isinstance(self.scorer, LinearScorer):
            coefficients, intercept = least_squares(X, self.y, self.scorer.alpha, self.scorer.weights)
            return LinearModel(
                encoder=encoder, rule=Line(), coefficients=[coefficients.tolist()], intercepts=[intercept]
            )
        with warnings.catch_warnings(action="ignore"):
            return model_of(seeded(self.scorer.estimator, 0).fit(X, self.y), encoder, self.target)

    def _penalty(self, masks: Array) -> Array:
        return self.settings.penalty * masks.mean(axis=1)


def _folds(train: Dataset, config: Config, context: Context) -> Folding:
    target, design = train.target, train.design
    count = min(config.select.folds, max(2, target.most_inner_folds(design)))
    if design.groups is not None or design.times is not None or config.select.shuffle:
        return design.inner_folds(target.strata, count, context.rng("fitness folds"))
    return target.unshuffled_folds(count)


def frequencies(target: Target) -> Array:
    """Whole weights count rows. Others only say how the rows compare, so they add up to what the rows are worth."""
    counts = target.counts
    return counts if (counts % 1 == 0).all() else counts * target.worth / counts.sum()
