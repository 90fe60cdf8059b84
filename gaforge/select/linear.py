"""Linear and ridge regression on any subset of the columns, with no pass over the rows."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gaforge.arrays import Array, aligned_zeros
from gaforge.data.encoding import Encoder
from gaforge.errors import InputError
from gaforge.parallel import map_slices
from gaforge.select.cholesky import DEPENDENT, LANES, residual_sums
from gaforge.select.model import LinearModel
from gaforge.select.orthogonal import Factors
from gaforge.stats.design import Folding, Split
from gaforge.targets.rules import Line

MAX_COLUMNS = 3000
MAX_GRAM_CELLS = 150_000_000


def least_squares(X: Array, y: Array, alpha: float, weights: Array) -> tuple[Array, float]:
    """Coefficients and intercept. Of equally good solutions it gives the shortest, as scikit-learn does."""
    varies = np.ptp(X, axis=0) > 0
    centre = weights @ X / weights.sum()
    mean = weights @ y / weights.sum()
    coefficients = np.zeros(X.shape[1])
    if varies.any():
        design = np.column_stack([X[:, varies] - centre[varies], y - mean]) * np.sqrt(weights)[:, None]
        if alpha:
            design = np.vstack([design, math.sqrt(alpha) * np.eye(design.shape[1])[:-1]])
        # Columns of unit length keep their scales from passing for dependence.
        lengths = np.maximum(np.linalg.norm(design, axis=0), 1e-150)
        compact = np.asarray(np.linalg.qr(np.divide(design, lengths, out=design), mode="r"))
        left, singular, right = np.linalg.svd(compact[:, :-1])
        rank = int((singular > math.sqrt(DEPENDENT) / 2).sum())
        found = right[:rank].T @ (left[:, :rank].T @ compact[:, -1] / singular[:rank]) * lengths[-1] / lengths[:-1]
        free = np.where(np.abs(right[rank:]) > 1e-12, right[rank:], 0).T / lengths[:-1, None]
        basis = np.linalg.qr(free)[0]
        coefficients[varies] = found - basis @ (basis.T @ found)
    return coefficients, float(mean - centre @ coefficients)


class LinearScorer:
    penalty_scale = 1.0

    def __init__(
        self,
        X: Array,
        y: Array,
        folds: Array,
        alpha: float,
        threads: int,
        pooled: bool = False,
        forward: bool = False,
        weights: Array | None = None,
    ) -> None:
        """With `forward`, each fold is predicted from the earlier ones, and the first is only learned from."""
        self.weights = np.ones(len(y)) if weights is None else weights
        self.variance = self._scatter(y, slice(None)) / self.weights.sum()
        self.forward = forward
        self.splits = Folding(folds, forward).splits()
        self.pooled = pooled
        self._factors: dict[int | None, Factors] = {}
        self.X = X
        self.y = y
        self.alpha = alpha
        self.threads = threads
        self.rows = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
        passes = math.ceil(len(self.rows) / (LANES - 1))
        if X.shape[1] > MAX_COLUMNS or X.shape[1] ** 2 * LANES * passes > MAX_GRAM_CELLS:
            raise InputError(
                f"{X.shape[1]:,} columns in {len(self.rows)} folds are past the limit for a linear selection: "
                f"{MAX_COLUMNS:,} columns in {LANES - 1} folds. Filter the columns first, or lower select.folds."
            )

    def cv_score(self, masks: Array) -> Array:
        """The mean of the folds' R². A fold whose target is constant counts as 0. `pooled` sums the errors first."""
        sums = np.hstack([self._sums(grams, masks)[:, 1:] for grams in self._grams])[:, : len(self.splits)]
        for fold, own in enumerate(sums.T):
            self._complete(own, masks, fold)
        if self.pooled:
            return 1 - sums.sum(axis=1) / (
                sum(self.weights[split.held_out].sum() for split in self.splits) * self.variance
            )
        return np.where(self._totals > 0, 1 - sums / np.where(self._totals > 0, self._totals, 1), 0).mean(axis=1)

    def deviance(self, masks: Array) -> Array:
        n = self.weights.sum()
        sums = self._sums(self._grams[0], masks)[:, 0]
        self._complete(sums, masks, None)
        # An exact fit leaves only rounding, which must not decide between subsets.
        return n * np.log(np.maximum(sums / n, self.variance * DEPENDENT))

    def refit(self, mask: Array, encoder: Encoder, rows: Array) -> LinearModel:
        X = self.X[np.ix_(rows, mask)]
        coefficients, intercept = least_squares(X, self.y[rows], self.alpha, self.weights[rows])
        return LinearModel(encoder=encoder, rule=Line(), coefficients=[coefficients.tolist()], intercepts=[intercept])

    def _sums(self, grams: tuple[Array, Array], masks: Array) -> Array:
        if self._is_too_collinear:
            return np.full((len(masks), LANES), np.nan)
        return self._in_slices(lambda marked: residual_sums(*grams, marked), masks)

    def _complete(self, sums: Array, masks: Array, fold: int | None) -> None:
        """In place: those that the Gram matrices left open. Without a fold, all rows are fitted and measured."""
        if (are_open := np.isnan(sums)).any():
            if fold not in self._factors:
                self._factors[fold] = self._factorise(None if fold is None else self.splits[fold])
            sums[are_open] = self._in_slices(self._factors[fold].residual_sums, masks[are_open])

    def _in_slices(self, work: Callable[[Array], Array], masks: Array) -> Array:
        marked = np.column_stack([masks, np.ones(len(masks), dtype=bool)])
        size = max(16, int(2e7 / (marked.sum() / len(marked) + 8) ** 3))
        return np.concatenate(map_slices(lambda part: work(marked[part]), len(marked), size, self.threads))

    def _factorise(self, split: Split | None) -> Factors:
        training, held_out = split or (slice(None), slice(None))
        table = np.column_stack([self.X, self.y])
        varies = np.ptp(table[training], axis=0) > 0
        table -= np.where(varies, np.average(table[training], 0, self.weights[training]), table[training][0])
        table *= np.sqrt(self.weights)[:, None]
        ridge = math.sqrt(self.alpha) * np.eye(table.shape[1])[: -1 if self.alpha else 0]
        return Factors.of(np.vstack([table[training], ridge]), table[held_out])

    def _scatter(self, y: Array, rows: Array | slice) -> float:
        weights = self.weights[rows]
        return float(weights @ (y[rows] - np.average(y[rows], weights=weights)) ** 2)

    @cached_property
    def _is_too_collinear(self) -> bool:
        """Whether Gram matrices leave even most small subsets open, as those of a spectrum."""
        width = self.X.shape[1]
        marked = np.random.default_rng(0).random((16, width + 1)) < min(0.25, 30 / max(width, 1))
        marked[:, -1] = True
        return bool(np.isnan(residual_sums(*self._grams[0], marked)[:, 0]).mean() > 0.5)

    @cached_property
    def _totals(self) -> Array:
        return np.array([self._scatter(self.y, rows) * (np.ptp(self.y[rows]) > 0) for _, rows in self.splits])

    @cached_property
    def _grams(self) -> list[tuple[Array, Array]]:
        """Pooled from the folds' own moments. Subtracting a fold from the total would cancel digits."""
        lower = np.tril_indices(self.X.shape[1] + 1)
        origin = np.append(np.median(self.X[:100], axis=0), np.median(self.y[:100]))
        counts = np.array([self.weights[rows].sum() for rows in self.rows])
        moments = []
        for rows in self.rows:
            block = np.column_stack([self.X[rows], self.y[rows]]) - origin
            lowest = block.min(axis=0)
            highest = block.max(axis=0)
            mean = np.average(block, 0, self.weights[rows])
            block -= mean
            block *= np.sqrt(self.weights[rows, None])
            moments.append((lowest, highest, mean, (block.T @ block)[lower]))
        lows, highs, means, scatters = (np.array(part) for part in zip(*moments, strict=True))

        def scatter(folds: Array, centre: Array) -> Array:
            offsets = means[folds] - centre
            return folds @ scatters + ((offsets.T * counts[folds]) @ offsets)[lower]

        def lane(left_out: int) -> tuple[Array, Array]:
            folds = np.arange(len(counts))
            used = folds < left_out if self.forward and left_out >= 0 else folds != left_out
            centre = counts[used] @ means[used] / counts[used].sum()
            diagonal = lower[0] == lower[1]
            training = scatter(used, centre)
            held_out = scatter(used if left_out < 0 else folds == left_out, centre)
            training[diagonal] += self.alpha
            varies = highs[used].max(axis=0) > lows[used].min(axis=0)
            unit = np.append((varies / np.sqrt(np.maximum(training[diagonal], 1e-300)))[:-1], 1.0)
            return training * unit[lower[0]] * unit[lower[1]], held_out * unit[lower[0]] * unit[lower[1]]

        passes = []
        for first in range(self.forward, len(counts), LANES - 1):
            grams = aligned_zeros(2, len(lower[0]), LANES)
            grams[:] = np.array(lane(-1))[:, :, None]
            for place, fold in enumerate(range(first, min(first + LANES - 1, len(counts))), 1):
                grams[:, :, place] = lane(fold)
            passes.append((grams[0], grams[1]))
        return passes
