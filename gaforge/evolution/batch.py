"""A population: a few arrays whose first axis is the individuals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gaforge.arrays import Array


@dataclass
class Batch:
    fit: Array
    """Higher is better."""

    def __len__(self) -> int:
        return len(self.fit)

    def take(self, rows: Array | slice) -> Self:
        return type(self)(**{name: array[rows] for name, array in vars(self).items()})

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([vars(batch)[name] for batch in batches]) for name in vars(batches[0])})

    def with_room(self, count: int, rows: Array) -> Self:
        """Those individuals, followed by `count` that are yet to be filled in."""
        arrays = {}
        for name, array in vars(self).items():
            arrays[name] = np.empty((len(rows) + count, *array.shape[1:]), array.dtype)
            array.take(rows, axis=0, out=arrays[name][: len(rows)], mode="clip")  # which needs no buffer
        return type(self)(**arrays)

    def best_first(self) -> Self:
        """Of equals, the earlier stays ahead."""
        return self.take(np.argsort(-self.fit, kind="stable"))
