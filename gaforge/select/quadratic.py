"""A likelihood to second order around one model. Under that, any other subset is a least-squares problem."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gaforge.arrays import Array, aligned_zeros
from gaforge.select.cholesky import LANES, residual_sums
from gaforge.targets import Target

_RIDGE = 1e-10
"""On a diagonal of ones. It lets dependent columns share their coefficients."""


@dataclass(frozen=True)
class Expansion:
    places: Array
    n_scores: int
    gram: Array
    """Twice the loss is a constant + v' gram v, where v holds the coefficients, score by score, and then −1."""

    @classmethod
    def of(cls, target: Target, places: Array, columns: Array, coefficients: Array) -> Self:
        """`columns` is places x samples, and `coefficients` free scores x places."""
        predictor = target.with_reference(coefficients @ columns)
        residuals = (target.counts * target.residuals(predictor))[-len(coefficients) :]
        gram = np.zeros((coefficients.size + 1,) * 2)
        gram[:-1, :-1] = target.column_information(columns, predictor)
        gram[-1, :-1] = gram[:-1, -1] = gram[:-1, :-1] @ coefficients.ravel() + (residuals @ columns.T).ravel()
        return cls(places, len(coefficients), gram)

    def minimum(self, places: Array) -> Array:
        """Free scores x those places. One that the expansion lacks gets 0."""
        terms = np.flatnonzero(np.tile(np.isin(self.places, places), self.n_scores))
        information = self.gram[np.ix_(terms, terms)]
        ridge = _RIDGE * np.eye(len(terms)) * (1 + information.diagonal())
        coefficients = np.zeros((self.n_scores, len(places)))
        found = np.linalg.solve(information + ridge, self.gram[terms, -1])
        coefficients[:, np.isin(places, self.places)] = found.reshape(self.n_scores, -1)
        return coefficients


class Quadratic:
    MOST_FOLDS = LANES

    def __init__(self, grams: list[tuple[Array, Array]], n_folds: int = 1) -> None:
        """For each fold, the Gram matrix to fit and the one to measure on. They stand for `n_folds` in all."""
        self.count = len(grams)
        self.factor = n_folds / len(grams) / 2
        lower = np.tril_indices(len(grams[0][0]))
        self.lanes = aligned_zeros(2, len(lower[0]), LANES)
        for lane, (training, held_out) in enumerate(grams):
            diagonal = training.diagonal()[:-1]
            unit = np.append((diagonal > 1e-9) / np.sqrt(np.maximum(diagonal, 1e-9)), 1.0)
            scale = unit[lower[0]] * unit[lower[1]]
            self.lanes[0, :, lane] = training[lower] * scale + _RIDGE * (lower[0] == lower[1])
            self.lanes[1, :, lane] = held_out[lower] * scale
        self.lanes[:, :, self.count :] = self.lanes[:, :, :1]

    def losses(self, masks: Array) -> Array:
        """Up to a constant; infinite where rounding leaves one open."""
        marked = np.column_stack([masks, np.ones(len(masks), bool)])
        sums = residual_sums(self.lanes[0], self.lanes[1], marked, imprecise=0.0)
        return np.nan_to_num(self.factor * sums[:, : self.count].sum(axis=1), nan=np.inf)
