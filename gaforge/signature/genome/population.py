"""Signatures in bulk. A model is a row of genes in ascending order, filled up with PAD."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gaforge.arrays import Array
from gaforge.evolution.batch import Batch
from gaforge.signature.genome.genes import PAD, coefficient_of, feature_of, gene_of, is_subtracted

LANGUAGES = ("bin", "ter", "ratio", "pow2")
BIN, TER, RATIO, POW2 = range(4)
MAX_GENES = 250_000_000


def pack(features: Array, coefficients: Array) -> Array:
    return gene_of(features, coefficients).astype(np.int32, copy=False)


@dataclass
class Population(Batch):
    genes: Array
    k: Array
    language: Array
    data_type: Array
    """A position in the scorer's data types."""

    @classmethod
    def of(cls, genes: Array, language: Array | int, data_type: Array | int) -> Self:
        """Unscored models from rows of genes in any order."""
        genes = np.sort(np.ascontiguousarray(genes, dtype=np.int32), axis=1)
        count = len(genes)
        k = np.count_nonzero(genes != PAD, axis=1).astype(np.int32)
        return cls(np.zeros(count), genes, k, np.full(count, language, np.int8), np.full(count, data_type, np.int8))

    @classmethod
    def from_dense(cls, coefficients: Array, language: int, data_type: int, features: Array | None = None) -> Self:
        """From models x features, with 0 for a feature that is left out. `features` gives the columns' positions."""
        genes = pack(np.arange(coefficients.shape[1]) if features is None else features, coefficients)
        models = cls.of(np.where(coefficients != 0, genes, PAD), language, data_type)
        return models.with_width(int(models.k.max(initial=1)))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        width = max(batch.genes.shape[1] for batch in batches)
        return super().join([batch.with_width(width) for batch in batches])

    def with_width(self, width: int) -> Self:
        if width == self.genes.shape[1]:
            return self
        genes = np.full((len(self), width), PAD, np.int32)
        genes[:, : self.genes.shape[1]] = self.genes[:, :width]
        return replace(self, genes=genes)

    @property
    def used(self) -> Array:
        return self.genes != PAD

    @property
    def features(self) -> Array:
        """Meaningful where `used`."""
        return feature_of(self.genes)

    @property
    def coefficients(self) -> Array:
        return np.where(self.used, coefficient_of(self.genes), 0)

    @property
    def subtracted(self) -> Array:
        return is_subtracted(self.genes)

    @property
    def niche(self) -> Array:
        return self.data_type * len(LANGUAGES) + self.language

    def viable(self) -> Array:
        """ter and ratio need both signs, and bin allows no minus."""
        subtracted = self.subtracted.sum(axis=1)
        plus = subtracted < self.k
        minus = subtracted > 0
        return np.choose(self.language, [plus & ~minus, plus & minus, plus & minus, plus | minus])

    def usage(self, pool_size: int) -> Array:
        """How many of the models use each feature."""
        return np.bincount(self.features[self.used], minlength=pool_size)

    def renumbered(self, new_position: Array) -> Self:
        """The same models in another pool."""
        used = self.used
        genes = self.genes.copy()
        genes[used] = gene_of(new_position[self.features[used]], coefficient_of(genes[used]))
        return replace(self, genes=np.sort(genes, axis=1))
