"""Logistic, Poisson and Cox models on any subset of the columns, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaforge.arrays import Array
from gaforge.data.encoding import Encoder
from gaforge.parallel import map_threads
from gaforge.select.model import LinearModel
from gaforge.select.quadratic import Expansion, Quadratic
from gaforge.select.scorer import frequencies
from gaforge.stats.design import Split
from gaforge.targets import Target
from gaforge.targets.newton import LEVELLED_OFF, ColumnFit, fit_columns

LIKELIHOODS = ("logistic", "poisson", "cox")
PRIOR_SPREAD = 2.5
"""Under separation: of a coefficient for one standard deviation of its column, or for the step of a two-valued one."""
_INTERCEPT_RIDGE = 1e-4
_ENOUGH_FOR_A_FOLD = 1e-4
"""A gap in the loss, which the last step about squares."""
_SAMPLES_WORTH_THREADS = 10_000


@dataclass(frozen=True)
class _Fold:
    """Its loss is that of the training and held-out samples less that of the first, which also suits risk sets."""

    training: Array
    inside: Target
    seen: Array | slice
    together: Target

    def loss(self, predictor: Array) -> float:
        return self.together.loss(predictor[:, self.seen]) - self.inside.loss(predictor[:, self.training])


class LikelihoodScorer:
    """A place is a row of `columns`: the intercept, if the model has one, and then the standardised columns."""

    penalty_scale = 1.0

    def __init__(self, X: Array, target: Target, splits: list[Split], threads: int) -> None:
        self.target = target = replace(target, weights=frequencies(target))
        self.splits = splits
        self.threads = threads if len(X) >= _SAMPLES_WORTH_THREADS else 1
        self.first = int(target.has_intercept)
        self.columns = np.ones((self.first + X.shape[1], len(X)))
        self.centres = np.zeros(len(self.columns))
        self.spreads = np.ones(len(self.columns))
        self.ridge = np.full(len(self.columns), _INTERCEPT_RIDGE)
        self.columns[self.first :] = X.T
        for place in range(self.first, len(self.columns)):
            self._standardise(place)
        self.expansion: Expansion | None = None
        """Around the latest good model. Every fit starts from what it foresees."""

    def _standardise(self, place: int) -> None:
        column = self.columns[place]
        lowest = column.min()
        highest = column.max()
        is_two_valued = ((column == lowest) | (column == highest)).all()
        self.centres[place] = np.average(column, weights=self.target.counts) if highest > lowest else lowest
        column -= self.centres[place]
        self.spreads[place] = np.sqrt(np.average(column**2, weights=self.target.counts)) or 1.0
        column /= self.spreads[place]
        step = (highest - lowest) / self.spreads[place] if is_two_valued else 1.0
        self.ridge[place] = (step / PRIOR_SPREAD) ** 2

    def places(self, mask: Array) -> Array:
        return np.flatnonzero(np.append(np.ones(self.first, bool), mask))

    def deviance(self, masks: Array) -> Array:
        """Under separation, its limit."""
        losses = self._each(masks, lambda places: self._fit(self.target, self.columns[places], places).loss)
        return self.deviance_of(losses)

    def deviance_of(self, losses: Array) -> Array:
        return 2 * (losses + self._loss_constant)

    def cv_score(self, masks: Array) -> Array:
        return self.cv_score_of(self._each(masks, self._held_out_loss))

    def cv_score_of(self, losses: Array) -> Array:
        return self.target.explained(self._null_held_out_loss, losses)

    @property
    def score_per_deviance(self) -> float:
        return float(np.ptp(self.cv_score_of(self._null_held_out_loss - np.array([0, 0.5]))))

    def _each(self, masks: Array, loss: Callable[[Array], float]) -> Array:
        return np.array(map_threads(loss, [self.places(mask) for mask in masks], self.threads))

    def _held_out_loss(self, places: Array) -> float:
        columns = self.columns[places]
        total = 0.0
        for fold in self._folds:
            fitted = self.finite_fit(fold.inside, columns.take(fold.training, axis=1), places, _ENOUGH_FOR_A_FOLD)
            total += fold.loss(self.target.with_reference(fitted.coefficients @ columns))
        return total

    def _fit(self, target: Target, columns: Array, places: Array) -> ColumnFit:
        return fit_columns(target, columns, self._start(target, columns, places))

    def finite_fit(self, target: Target, columns: Array, places: Array, tolerance: float = LEVELLED_OFF) -> ColumnFit:
        """Of maximum likelihood or, where some coefficients of that are infinite, under a weak ridge."""
        start = self._start(target, columns, places)
        fitted = fit_columns(target, columns, start, tolerance=tolerance)
        if not fitted.diverging.any():
            return fitted
        return fit_columns(target, columns, start, self.ridge[places], tolerance)._replace(diverging=fitted.diverging)

    def _start(self, target: Target, columns: Array, places: Array) -> Array:
        starts = [self._null_coefficients(target, len(places))]
        if self.expansion is not None:
            starts.append(self.expansion.minimum(places))
        return min(starts, key=lambda start: target.loss(target.with_reference(start @ columns)))

    def _null_coefficients(self, target: Target, count: int) -> Array:
        coefficients = np.zeros((target.n_free_scores, count))
        coefficients[:, : self.first] = target.against_reference(target.null_predictor())
        return coefficients

    def near(self, mask: Array, offered: Array, is_cross_validated: bool) -> "Estimates":
        """Around that subset, for those of the offered columns."""
        places = self.places(mask)
        fitted = self.finite_fit(self.target, self.columns[places], places)
        working = self.places(offered)
        columns = self.columns if offered.all() else self.columns[working]
        coefficients = np.zeros((len(fitted.coefficients), len(working)))
        coefficients[:, np.isin(working, places)] = fitted.coefficients

        def expand(target: Target, rows: Array | slice) -> Expansion:
            return Expansion.of(target, working, columns[:, rows], coefficients)

        self.expansion = whole = expand(self.target, slice(None))
        if not is_cross_validated:
            loss = self._fit(self.target, self.columns[places], places).loss
            return Estimates(self, Quadratic([(whole.gram, whole.gram)]), offered, mask, loss)
        grams = []
        for fold in self._folds[: Quadratic.MOST_FOLDS]:
            training = expand(fold.inside, fold.training).gram
            together = whole if fold.together is self.target else expand(fold.together, fold.seen)
            grams.append((training, together.gram - training))
        return Estimates(self, Quadratic(grams, len(self._folds)), offered, mask, self._held_out_loss(places))

    def promise(self, mask: Array) -> Array:
        """About each column's score test beside that subset, in the score where that is largest."""
        target = self.target
        places = self.places(mask)
        fitted = self.finite_fit(target, self.columns[places], places)
        predictor = target.with_reference(fitted.coefficients @ self.columns[places])
        chosen = np.vstack([self.columns[places], np.ones(len(target))])
        promise = np.zeros(len(self.columns))
        for residuals, curvature in zip(target.residuals(predictor), target.curvature(predictor), strict=True):
            weights = target.counts * curvature
            shared = self.columns @ (chosen * weights).T
            explained = (shared @ np.linalg.pinv((chosen * weights) @ chosen.T, hermitian=True) * shared).sum(axis=1)
            variance = np.einsum("cs,cs,s->c", self.columns, self.columns, weights) - explained
            promise = np.maximum(
                promise, (self.columns @ (target.counts * residuals)) ** 2 / np.maximum(variance, 1e-9)
            )
        return promise[self.first :]

    def refit(self, mask: Array, encoder: Encoder, rows: Array) -> LinearModel:
        places = self.places(mask)
        target = self.target.take(rows)
        columns = self.columns[places].take(rows, axis=1)
        fitted = self.finite_fit(target, columns, places)
        coefficients = target.with_reference(fitted.coefficients @ self.to_units(places).T)
        slopes = coefficients[:, self.first :]
        intercepts = coefficients[:, 0] if self.first else np.zeros(len(coefficients))
        scores = slopes @ (columns * self.spreads[places, None] + self.centres[places, None])[self.first :]
        return LinearModel(
            encoder=encoder,
            rule=target.likelihood_rule(scores + intercepts[:, None]),
            coefficients=slopes.tolist(),
            intercepts=intercepts.tolist(),
        )

    def to_units(self, places: Array) -> Array:
        """The matrix that turns coefficients of standardised columns into those of the table's own."""
        conversion = np.diag(1 / self.spreads[places])
        conversion[: self.first] -= self.centres[places] / self.spreads[places]
        return conversion

    @cached_property
    def _loss_constant(self) -> float:
        return self.target.loss_constant()

    @cached_property
    def _folds(self) -> list[_Fold]:
        folds = []
        for training, held_out in self.splits:
            seen = np.union1d(training, held_out)
            inside = self.target.take(training)
            if len(seen) == len(self.target):
                folds.append(_Fold(training, inside, slice(None), self.target))
            else:
                folds.append(_Fold(training, inside, seen, self.target.take(seen)))
        return folds

    @cached_property
    def _null_held_out_loss(self) -> float:
        return sum(fold.loss(fold.inside.null_predictor() + np.zeros(len(self.target))) for fold in self._folds)


class Estimates:
    """A quadratic stand-in for the loss, for subsets of the offered columns. It is exact at its own subset."""

    def __init__(
        self, scorer: LikelihoodScorer, quadratic: Quadratic, offered: Array, mask: Array, loss: float
    ) -> None:
        self.scorer = scorer
        self.quadratic = quadratic
        self.offered = offered
        self.shift = loss - self._unshifted(mask[None])[0]

    def deviance(self, masks: Array) -> Array:
        return self.scorer.deviance_of(self._losses(masks))

    def cv_score(self, masks: Array) -> Array:
        return self.scorer.cv_score_of(self._losses(masks))

    def _losses(self, masks: Array) -> Array:
        return np.maximum(self._unshifted(masks) + self.shift, 0)

    def _unshifted(self, masks: Array) -> Array:
        places = np.column_stack([np.ones((len(masks), self.scorer.first), bool), masks[:, self.offered]])
        return self.quadratic.losses(np.tile(places, self.scorer.target.n_free_scores))
