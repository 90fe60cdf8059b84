"""What a subset of features is worth, for the chosen model and criterion. A mask here is of features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config.tabular import Select
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.select.criteria import CRITERIA, Charges
from gaforge.select.estimators import EstimatorScorer, named_estimator, ridge_alpha, seeded, tuner_for
from gaforge.select.likelihood import LIKELIHOODS, LikelihoodScorer
from gaforge.select.linear import LinearScorer
from gaforge.select.model import SelectedModel
from gaforge.select.scorer import Judge, SubsetScorer, frequencies
from gaforge.stats.design import Folding, Split


@dataclass(frozen=True)
class Supplied:
    """What a Python caller may give in place of keys."""

    estimator: Any = None
    scorer: Callable[..., float] | None = None
    splits: list[Split] | None = None


def is_likelihood(settings: Select, supplied: Supplied) -> bool:
    is_plain = not (settings.scoring or settings.model_params or supplied.scorer) and supplied.estimator is None
    return is_plain and settings.model in LIKELIHOODS


def linear_alpha(settings: Select, supplied: Supplied) -> float | None:
    return None if supplied.scorer else ridge_alpha(settings, supplied.estimator)


class Fitness:
    def __init__(self, train: Dataset, settings: Select, context: Context, supplied: Supplied) -> None:
        self.train = train
        self.settings = settings
        self.criterion = settings.fitness_function if settings.fitness_function in CRITERIA else "cv"
        self.encoder = Encoder.learn(train, drop_commonest=True)
        self.owners = self.encoder.owners
        target = train.target
        widths = np.bincount(self.owners, minlength=len(train.features)) * target.n_free_scores
        intercepts = target.has_intercept * target.n_free_scores
        self.charges = Charges(widths, intercepts, max(target.observations(frequencies(target)), 1))

        X = self.encoder.transform(train)
        folding = _folds(train, settings, context)
        self.splits = supplied.splits or folding.splits()
        workers = settings.n_workers if settings.n_workers and not context.nested else context.threads
        self.scorer: SubsetScorer
        if is_likelihood(settings, supplied):
            self.scoring = "deviance explained"
            self.scorer = LikelihoodScorer(X, target, self.splits, workers)
            return

        self.scoring = getattr(supplied.scorer, "__name__", "score") if supplied.scorer else settings.scoring
        self.scoring = self.scoring or target.usual_scorer(self.splits)
        y = target.for_sklearn()
        # A fold whose target hardly varies has a wild R², which would decide the mean.
        least_spread = min(y[split.held_out].var() for split in self.splits)
        pooled = self.scoring == "r2" and settings.shuffle and bool(least_spread < y.var() / 4)
        alpha = linear_alpha(settings, supplied)
        own_folding = Folding.of_splits(supplied.splits, len(train)) if supplied.splits else folding
        if alpha is not None and (own_folding or self.criterion != "cv" or target.weights is not None):
            if not own_folding:
                raise InputError("With weights or an information criterion, cv must hold each row out at most once.")
            labels = own_folding.labels
            forward = own_folding.forward
            self.scorer = LinearScorer(X, y, labels, alpha, workers, pooled, forward, frequencies(target))
        elif self.criterion != "cv":
            raise InputError(
                f"select.fitness_function: {self.criterion} is defined for plain linear, ridge, logistic, poisson and "
                "cox models only. Set it to cv, or leave select.scoring and select.model_params unset."
            )
        else:
            seed = int(context.rng("estimator").integers(2**31))
            estimator = seeded(named_estimator(settings) if supplied.estimator is None else supplied.estimator, seed)
            tuner = tuner_for(settings) if supplied.estimator is None else None
            scoring = supplied.scorer or self.scoring
            self.scorer = EstimatorScorer(estimator, scoring, X, target, self.splits, workers, pooled, tuner)

    @property
    def has_deviance(self) -> bool:
        return not isinstance(self.scorer, EstimatorScorer)

    @property
    def n_events(self) -> float:
        return replace(self.train.target, weights=frequencies(self.train.target)).n_events

    @property
    def is_guided(self) -> bool:
        """Whether fits are dear, and `near` gives cheap estimates of them."""
        return isinstance(self.scorer, LikelihoodScorer)

    def __call__(self, masks: Array) -> Array:
        return self.judged(self.scorer, masks)

    def judged(self, judge: Judge, masks: Array) -> Array:
        if self.criterion == "cv":
            return judge.cv_score(masks[:, self.owners]) - self._penalty(masks)
        return -judge.deviance(masks[:, self.owners]) - self.charges.of(masks, self.criterion)

    def deviance(self, masks: Array) -> Array:
        return self.scorer.deviance(masks[:, self.owners])

    def promise(self, mask: Array) -> Array:
        """What each feature may add to that subset."""
        assert isinstance(self.scorer, LikelihoodScorer)
        by_feature = np.zeros(len(mask))
        np.maximum.at(by_feature, self.owners, self.scorer.promise(mask[self.owners]))
        return by_feature

    def near(self, mask: Array, offered: Array) -> Judge:
        """Estimates around that subset, for those of the offered features."""
        assert isinstance(self.scorer, LikelihoodScorer)
        return self.scorer.near(mask[self.owners], offered[self.owners], self.criterion == "cv")

    @cached_property
    def per_deviance(self) -> float:
        """About how much fit a likelihood model loses with one unit of deviance."""
        if self.criterion != "cv":
            return 1.0
        assert isinstance(self.scorer, LikelihoodScorer)
        return self.scorer.score_per_deviance

    def figures(self, masks: Array, fit: Array) -> dict[str, Array]:
        """The criteria of subsets whose fit is known. All come from the training rows that chose them."""
        found = {}
        if self.criterion == "cv" or not self.is_guided:
            name = "r2" if self.scoring == "r2" else "cv_score"
            penalty = self._penalty(masks)
            score = fit + penalty if self.criterion == "cv" else self.scorer.cv_score(masks[:, self.owners])
            found = {name: score, f"{name}_penalized": score - penalty}
        if self.has_deviance:
            deviance = self.deviance(masks) if self.criterion == "cv" else -fit - self.charges.of(masks, self.criterion)
            names = dict.fromkeys(["aic", "bic", self.criterion]).keys() - {"cv"}
            found |= {name: deviance + self.charges.of(masks, name) for name in sorted(names)}
            found |= {"log_likelihood": -deviance / 2} if self.is_guided else {}
        return found

    def refit(self, mask: Array, rows: Array | None = None) -> SelectedModel:
        rows = np.arange(len(self.train)) if rows is None else rows
        return self.scorer.refit(mask[self.owners], self.encoder.only(mask), rows)

    def _penalty(self, masks: Array) -> Array:
        return self.settings.penalty * self.scorer.penalty_scale * masks.mean(axis=1)


def _folds(train: Dataset, settings: Select, context: Context) -> Folding:
    target = train.target
    design = train.design
    count = min(settings.folds, max(2, target.most_inner_folds(design)))
    if design.groups is not None or design.times is not None or settings.shuffle:
        return design.inner_folds(target.strata, count, context.rng("fitness folds"))
    return target.unshuffled_folds(count)
