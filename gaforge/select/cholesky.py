"""Least squares on subsets of columns from Gram matrices, for several folds at once.

Every number in the kernel is a vector with a lane per fold. numba's loop vectoriser cannot do that for loops so short,
so the vector type is declared here.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from gaforge.arrays import Array, aligned_zeros
from gaforge.jit import kernel

LANES = 16
"""Lane 0 is the whole table; each other lane leaves one fold out. LLVM handles only powers of two well."""
DEPENDENT = 1e-12
"""With less than this share of its variance left, a column is a combination of earlier ones."""
IMPRECISE = 1e-7
"""With less than this, a Gram matrix has lost too many digits."""


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("gaforge.lanes")
_vector = ir.VectorType(ir.DoubleType(), LANES)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], arguments[1].type(LANES))
    return builder.bitcast(builder.gep(array.data, [offset]), _vector.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def _load(_: Any, array: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.none(array, types.intp, _lanes), build


def _declare(operation: Any, instruction: str) -> None:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    def typed(_: Any, first: Any, second: Any) -> Any:
        return _lanes(_lanes, _lanes), build

    apply = intrinsic(typed)
    overload(operation)(lambda first, second: (lambda first, second: apply(first, second)) if first == _lanes else None)


for _operation, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _declare(_operation, _instruction)


def residual_sums(training: Array, held_out: Array, masks: Array, imprecise: float = IMPRECISE) -> Array:
    """Subsets x lanes: the held-out sum of squared residuals; NaN where Gram matrices cannot settle it.

    Both Gram arrays are lower triangles, row by row, x lanes. The target is their last column, and a mask ends in
    True for it. `training` has a diagonal of ones, or zeros for constants.
    """
    most = int(masks.sum(axis=1).max(initial=1))
    scratch = tuple(aligned_zeros(rows, LANES) for rows in (most * (most + 1) // 2, 4 * most, most, most, 1))
    return _residual_sums(training, held_out, masks, scratch, imprecise)


@kernel
def _residual_sums(
    training: Array, held_out: Array, masks: Array, scratch: tuple[Array, ...], imprecise: float
) -> Array:
    factor, rows, inverse, weights, zero = scratch
    count, width = masks.shape
    columns = np.empty(width, np.int64)
    sums = np.empty((count, LANES))
    for subset in range(count):
        k = 0
        for column in range(width):
            columns[k] = column
            k += masks[subset, column]

        # L D Lᵀ, four rows at a time: they stay in the nearest cache while the finished rows of L stream past.
        for first in range(0, k, 4):
            last = min(first + 4, k)
            for i in range(first, first + 4):
                source = columns[min(i, k - 1)] * (columns[min(i, k - 1)] + 1) // 2
                for j in range(last):
                    _store(rows, 4 * j + i - first, _load(training, source + columns[min(i, j)]))
            for j in range(last):
                top = j * (j + 1) // 2
                for t in range(j if j >= first else 0):
                    _store(factor, top + t, _load(rows, 4 * t + j - first) * _load(inverse, t))
                a = _load(rows, 4 * j)
                b = _load(rows, 4 * j + 1)
                c = _load(rows, 4 * j + 2)
                d = _load(rows, 4 * j + 3)
                for t in range(j):
                    by = _load(factor, top + t)
                    a = a - by * _load(rows, 4 * t)
                    b = b - by * _load(rows, 4 * t + 1)
                    c = c - by * _load(rows, 4 * t + 2)
                    d = d - by * _load(rows, 4 * t + 3)
                _store(rows, 4 * j, a)
                _store(rows, 4 * j + 1, b)
                _store(rows, 4 * j + 2, c)
                _store(rows, 4 * j + 3, d)
                if not first <= j < k - 1:
                    continue
                # Dropping a column is exact only if it is constant, or as dependent in the held-out rows.
                diagonal = 5 * j - first
                always_dependent = rows[diagonal, 0] < DEPENDENT
                for lane in range(LANES):
                    dropped = always_dependent | (training[columns[j] * (columns[j] + 3) // 2, lane] == 0)
                    pivot = rows[diagonal, lane]
                    inverse[j, lane] = 0.0 if dropped else 1 / pivot if pivot > imprecise else np.nan

        # Back substitution gives the residual's weights: minus the coefficients, and 1 for the target.
        total = _load(zero, 0)
        for j in range(k):
            _store(weights, j, total)
        for lane in range(LANES):
            weights[k - 1, lane] = 1.0
        for i in range(k - 1, 0, -1):
            weight = _load(weights, i)
            for j in range(i):
                _store(weights, j, _load(weights, j) - weight * _load(factor, i * (i + 1) // 2 + j))
        for i in range(k):
            source = columns[i] * (columns[i] + 1) // 2
            weight = _load(weights, i)
            across = _load(zero, 0)
            for j in range(i):
                across = across + _load(held_out, source + columns[j]) * _load(weights, j)
            total = total + weight * (across + across + weight * _load(held_out, source + columns[i]))
        _store(sums, subset, total)
    return sums
