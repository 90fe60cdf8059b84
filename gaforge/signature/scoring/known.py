"""What is known about the outcome without any feature: its mean, or each study's, and the covariates."""

from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.stats.agreement import correlations
from gaforge.stats.ranks import midranks
from gaforge.targets import Target
from gaforge.targets.newton import fit_linear, per_score

_RIDGE = 1e-3
"""It keeps the predictor finite in a study of one class, whose residuals then vanish."""


@dataclass(frozen=True)
class Known:
    predictor: Array
    """Scores x samples."""
    basis: Array
    """Of the known columns, as rows that are orthonormal under the shares."""
    shares: Array

    @classmethod
    def of(cls, train: Dataset, rows: Array, target: Target) -> "Known":
        """`target` is that of those rows."""
        studies = np.zeros(len(rows)) if train.design.studies is None else train.design.studies[rows]
        columns = (studies == np.unique(studies)[:, None]).astype(float)
        if train.covariates is not None:
            columns = np.vstack([columns, covariate_encoder(train.covariates).transform(train.covariates)[rows].T])
        predictor = target.null_predictor() + np.zeros(len(rows))
        if len(columns) > 1:
            predictor = fit_linear(target, per_score(columns, target.n_scores), _RIDGE, predictor).predictor
        shares = target.counts / target.counts.sum()
        return cls(predictor, orthonormal(columns, shares), shares)

    @classmethod
    def if_any(cls, train: Dataset) -> "Known | None":
        """For the samples in ascending order of their target; None if they are all alike but for that."""
        if train.design.studies is None and train.covariates is None and train.target.weights is None:
            return None
        rows = np.argsort(train.y, kind="stable")
        return cls.of(train, rows, train.target.take(rows))

    def association(self, cells: Array, target: Target, by_rank: bool) -> tuple[Array, Array]:
        """As `Target.association`, by the partial correlation with the residuals. Of several scores the best counts."""
        from scipy.special import betainc

        values = midranks(cells, target.weights) if by_rank else cells - cells[:, :1]
        lengths = np.abs(values).max(axis=1, keepdims=True)
        values = self.remove_from(values)
        values *= np.abs(values).max(axis=1, keepdims=True) > 1e-9 * lengths  # else rounding is all that is left
        found = np.array(
            [correlations(values, own, self.shares) for own in self.remove_from(target.residuals(self.predictor))]
        )
        lean = found[np.abs(found).argmax(axis=0), np.arange(len(cells))]
        freedom = max(target.worth - len(self.basis) - 1, 1)
        p = betainc(freedom / 2, 0.5, 1 - lean**2)
        return lean, np.minimum(len(found) * p, (1 + p) / 2)  # Bonferroni's, kept below 1 so that "keep all" does

    def remove_from(self, rows: Array) -> Array:
        """In place: each row keeps what the known columns do not explain."""
        basis = self.basis.astype(rows.dtype)
        rows -= rows @ (basis * self.shares.astype(rows.dtype)).T @ basis
        return rows


def covariate_encoder(covariates: Dataset) -> Encoder:
    return Encoder.learn(covariates, "standard", drop_commonest=True)


def orthonormal(rows: Array, weights: Array) -> Array:
    """Rows with the same span, without those that depend on the others."""
    values, vectors = np.linalg.eigh((rows * weights.astype(float)) @ rows.T)
    kept = values > 1e-10 * values.max()
    return (vectors[:, kept] / np.sqrt(values[kept])).T @ rows
