"""The few things that are done to a dense and a sparse matrix alike. A sparse one is SciPy's, by columns."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaforge.arrays import Array

Matrix = Any
_SKETCH_WIDTH = 6
_TILE = 256
_WORKING_CELLS = 20_000_000
_FEWEST_COLUMNS = 500


def is_sparse(X: Matrix) -> bool:
    return hasattr(X, "nnz")  # without loading SciPy


def dense(X: Matrix) -> Array:
    return X.toarray() if is_sparse(X) else X


def stored(X: Matrix) -> Array:
    """The cells that are written down: all, or those that are not zero."""
    return X.data if is_sparse(X) else X


def blocks_of(X: Matrix) -> list[Array]:
    """Views that together hold all of it."""
    if is_sparse(X):
        return [X.data, X.indices, X.indptr]
    rows = X.T if X.strides[0] < X.strides[1] else X  # as they lie in memory
    return [rows[start : start + 256] for start in range(0, len(rows), 256)]


def dense_width(rows: int) -> int:
    """How many columns of a large table a model is given to work on."""
    return max(_WORKING_CELLS // rows, _FEWEST_COLUMNS)


def dense_columns(X: Matrix, columns: Sequence[int] | Array) -> Array:
    return dense(X[:, columns])


def divided_by_rows(X: Matrix, divisors: Array) -> Matrix:
    if not is_sparse(X):
        return X / divisors[:, None]
    return type(X)((X.data / divisors[X.indices], X.indices, X.indptr), X.shape)


def summed_columns(X: Matrix, parts: list[list[int]]) -> Matrix:
    """A column for each list of columns."""
    if not is_sparse(X):
        return (
            np.array([X[:, part[0]] if len(part) == 1 else X[:, part].sum(axis=1) for part in parts])
            .reshape(-1, len(X))
            .T
        )
    members = np.concatenate([*parts, []]).astype(np.int32)
    starts = np.cumsum([0, *map(len, parts)], dtype=np.int32)
    return X @ type(X)((np.ones(len(members)), members, starts), (X.shape[1], len(parts)))


def joined(blocks: list[Matrix], axis: int) -> Matrix:
    """Sparse if any of them is."""
    if not any(map(is_sparse, blocks)):
        return np.concatenate(blocks, axis=axis)
    from scipy import sparse

    return (sparse.hstack if axis else sparse.vstack)([sparse.csc_array(block) for block in blocks], format="csc")


def sketch(X: Matrix) -> Array:
    """A dense matrix as it is; of a sparse one, a few random mixtures of its columns, which equal rows share."""
    return X @ np.random.default_rng(0).random((X.shape[1], _SKETCH_WIDTH)) if is_sparse(X) else X


def copy_in_tiles(source: Array, out: Array) -> None:
    """In tiles, which stay in the processor's cache where the two lie in memory in different orders."""
    rows, columns = source.shape
    for row, column in itertools.product(range(0, rows, _TILE), range(0, columns, _TILE)):
        tile = (slice(row, row + _TILE), slice(column, column + _TILE))
        out[tile] = source[tile]
