"""What a learner is trained on: rows, or pairs of rows side by side."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array


@dataclass(frozen=True)
class Examples:
    X: Array
    """The source rows x encoded columns."""
    is_rare: Array
    """Of each source row."""
    rows: Array
    """Those that are learned from. In a pair they are the first half."""
    is_balanced: bool = True
    """Whether the two classes count alike."""
    set_n: Array | None = None
    """The majority's second halves; the minority's are its own rows. None leaves every row single."""
    self_paired: float = 0.0
    """The share of the pairs that hold one row twice, as those that are predicted do."""

    @property
    def weights(self) -> Array:
        """Of `rows`. Where the classes count alike, each weighs as much as the minority has rows."""
        is_rare = self.is_rare[self.rows]
        return np.where(is_rare | (not self.is_balanced), 1.0, is_rare.sum() / (~is_rare).sum())

    def once_each(self, rng: Generator) -> Array:
        """Examples x halves, as positions of source rows."""
        return self._with_partners(self.rows, rng)

    def drawn(self, count: int, rng: Generator) -> Array:
        """The same, at random by weight, so that the table of all pairs is never built."""
        weights = self.weights
        firsts = np.repeat(self.rows, rng.multinomial(count, weights / weights.sum()))
        return self._with_partners(rng.permutation(firsts), rng)

    def _with_partners(self, firsts: Array, rng: Generator) -> Array:
        if self.set_n is None:
            return firsts[:, None]
        minority = self.rows[self.is_rare[self.rows]]
        count = len(firsts)
        partners = np.where(self.is_rare[firsts], rng.choice(minority, count), rng.choice(self.set_n, count))
        partners = np.where(rng.random(count) < self.self_paired, firsts, partners)
        return np.column_stack([firsts, partners])
