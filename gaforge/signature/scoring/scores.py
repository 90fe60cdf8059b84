"""Cells -> values -> scores. Searches and saved models both come through here, so they agree to the last bit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gaforge.arrays import Array, aligned_zeros
from gaforge.jit import helper, kernel, shared
from gaforge.signature.genome.genes import LARGEST_COEFFICIENT, PAD, coefficient_of, feature_of, with_coefficient
from gaforge.signature.genome.population import RATIO, TER, Population

_LANES = 32
_LARGEST_SINGLE = 1e15
"""A ratio of two such sums stays finite in single precision."""
_LEAST_RELATIVE_RANGE = 0.01
_LARGEST_WHOLE_SUM = 2**15 - 1
_TERMS_A_PASS = 8


class Values:
    """Data types x features x samples. Rows are aligned and padded, so that the kernel runs on whole vectors."""

    def __init__(self, data_types: int, features: int, samples: int, precision: type = np.float64) -> None:
        self.stride = -(-samples // _LANES) * _LANES
        self.flat = aligned_zeros(data_types * features * self.stride, dtype=precision)
        self.padded = self.flat.reshape(data_types, features, self.stride)
        self.planes = self.padded[:, :, :samples]
        self.presence = np.empty(0, np.int16)
        self.presence_plane = -1
        """If a plane holds only 0 and 1, it may be kept in `presence` too, which is quicker still to add up."""

    def of_samples(self, samples: Array) -> "Values":
        chosen = Values(len(self.planes), self.planes.shape[1], len(samples), self.flat.dtype.type)
        for target, plane in zip(chosen.planes, self.planes, strict=True):
            target[:] = plane[:, samples]
        return chosen

    def in_single_precision(self) -> "Values":
        """Half the memory to read, which is what scoring waits for. Values that need more digits stay as they are."""
        sizes = np.abs(self.planes).max(axis=2)
        ranges = np.ptp(self.planes, axis=2)
        varies = ranges > 0
        is_within_range = sizes.max() < _LARGEST_SINGLE and (ranges[varies] > 1 / _LARGEST_SINGLE).all()
        if not (is_within_range and (ranges >= _LEAST_RELATIVE_RANGE * sizes)[varies].all()):
            return self
        data_types, features, samples = self.planes.shape
        single = Values(data_types, features, samples, np.float32)
        single.planes[:] = self.planes
        for number, plane in enumerate(self.padded):
            if ((plane == 0) | (plane == 1)).all():
                single.presence = aligned_zeros(plane.size, dtype=np.int16)
                single.presence[:] = plane.ravel()
                single.presence_plane = number
        return single


def transform(
    cells: Array, data_types: Sequence[str], epsilon: float, centre: Array, spread: Array, out: Array
) -> None:
    """`cells` is features x samples, and `out` has such a plane for each data type."""
    for plane, data_type in zip(out, data_types, strict=True):
        if data_type == "raw":
            plane[:] = cells
        elif data_type == "prev":
            np.greater(cells, epsilon, out=plane)
        elif data_type == "log":
            np.log(np.divide(np.maximum(cells, epsilon, out=plane), epsilon, out=plane), out=plane)
        else:
            np.divide(np.subtract(cells, centre[:, None], out=plane), spread[:, None], out=plane)


def score(models: Population, values: Values, epsilon: float) -> Array:
    """Models x samples."""
    _, n_features, n_samples = values.planes.shape
    scores = np.empty((len(models), n_samples), values.flat.dtype)
    rows = (values.flat, values.presence, values.presence_plane, n_features, values.stride)
    _score(models.genes, models.k, models.language, models.data_type, rows, epsilon, scores)
    return scores


@shared
def guarded_ratio(above: Any, below: Any, epsilon: float) -> Any:
    """above / (below + ε). Negative values can cancel the guard, and ε alone then divides."""
    divisor = below + epsilon
    return above / (divisor + (divisor == 0) * epsilon)


@helper
def _add_rows(total: Array, values: Array, starts: Array, weights: Array, count: int) -> None:
    """Left to right, eight rows at a time. Unsigned positions spare the check for negative ones, so this vectorises."""
    samples = np.uint64(len(total))
    for sample in range(samples):
        total[sample] = 0
    for term in range(count, -(-count // _TERMS_A_PASS) * _TERMS_A_PASS):
        starts[term] = starts[0]
        weights[term] = 0
    for t in range(0, count, _TERMS_A_PASS):
        at = (
            starts[t],
            starts[t + 1],
            starts[t + 2],
            starts[t + 3],
            starts[t + 4],
            starts[t + 5],
            starts[t + 6],
            starts[t + 7],
        )
        by = (
            weights[t],
            weights[t + 1],
            weights[t + 2],
            weights[t + 3],
            weights[t + 4],
            weights[t + 5],
            weights[t + 6],
            weights[t + 7],
        )
        for sample in range(samples):
            partial = total[sample]
            for term in range(_TERMS_A_PASS):
                partial = total.dtype.type(partial + by[term] * values[at[term] + sample])
            total[sample] = partial


@helper
def _list_terms(
    genes: Array, model: int, k: int, side: int, first_row: int, stride: int, starts: Array, weights: Array
) -> int:
    """Where each term's values start, and its weight. `side` is 0 for all terms, or the sign of a ratio's that are wanted."""
    if side == 0:  # a loop of its own, which vectorises
        for place in range(k):
            starts[place] = (first_row + feature_of(genes[model, place])) * stride
            weights[place] = coefficient_of(genes[model, place])
        return k
    count = np.uint64(0)
    for place in range(k):
        coefficient = coefficient_of(genes[model, place]) * side
        starts[count] = (first_row + feature_of(genes[model, place])) * stride
        weights[count] = coefficient
        count += np.uint64(coefficient > 0)
    return int(np.int64(count))


@helper
def _score_one(
    genes: Array,
    model: int,
    k: int,
    is_ratio: bool,
    first_row: int,
    values: Array,
    room: tuple[Array, ...],
    epsilon: float,
    out: Array,
) -> None:
    starts, weights, above, below = room
    count = _list_terms(genes, model, k, 1 if is_ratio else 0, first_row, len(above), starts, weights)
    _add_rows(above, values, starts, weights, count)
    number = out.dtype.type
    if not is_ratio:
        for sample in range(out.shape[1]):
            out[model, sample] = above[sample]
        return
    count = _list_terms(genes, model, k, -1, first_row, len(above), starts, weights)
    _add_rows(below, values, starts, weights, count)
    for sample in range(out.shape[1]):
        out[model, sample] = guarded_ratio(number(above[sample]), number(below[sample]), number(epsilon))


@helper
def _room(n_terms: int, stride: int, like: Array) -> tuple[Array, Array, Array, Array]:
    """For one model: its terms' starts and weights, and two sums for each sample."""
    terms = n_terms + _TERMS_A_PASS
    return (
        np.empty(terms, np.uint64),
        np.empty(terms, like.dtype),
        np.empty(stride, like.dtype),
        np.empty(stride, like.dtype),
    )


@kernel
def _score(
    genes: Array,
    k: Array,
    language: Array,
    plane: Array,
    rows: tuple[Array, Array, int, int, int],
    epsilon: float,
    out: Array,
) -> None:
    values, presence, presence_plane, n_features, stride = rows
    room = _room(genes.shape[1], stride, values)
    whole_room = _room(genes.shape[1], stride, presence)
    for model in range(len(k)):
        is_ratio = language[model] == RATIO
        if plane[model] == presence_plane and k[model] * LARGEST_COEFFICIENT <= _LARGEST_WHOLE_SUM:
            _score_one(genes, model, k[model], is_ratio, 0, presence, whole_room, epsilon, out)
        else:
            _score_one(genes, model, k[model], is_ratio, plane[model] * n_features, values, room, epsilon, out)


def sides(models: Population, values: Values) -> Array:
    """2 x models x samples: a ratio's numerator and denominator, or any other score and zero."""
    below = models.subtracted & (models.language == RATIO)[:, None]
    genes = (np.where(below, PAD, models.genes), np.where(below, with_coefficient(models.genes, 1), PAD))
    return np.array([score(Population.of(part, TER, models.data_type), values, 0.0) for part in genes])
