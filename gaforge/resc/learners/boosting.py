"""Gradient-boosted trees on binned columns, with Newton steps on the log loss."""

import math
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.jit import helper, kernel
from gaforge.resc.examples import Examples
from gaforge.stored import Stored, expect

LEAF = -1
_BINS = 32
_BINNED_ROWS = 2000
"""So many rows place the edges of the bins."""


class Growth(NamedTuple):
    trees: int = 80
    rate: float = 0.125
    depth: int = 4
    ridge: float = 3.0
    """On a leaf's value."""
    least_curvature: float = 0.5
    """Of a leaf. An undecided rare row has a quarter."""
    column_share: float = 0.5
    """Of the columns, those that one tree may split on."""


GROWTH = Growth()


class Trees(Stored):
    """The nodes of all trees in one table. The logit is the sum of the leaves that a row reaches."""

    kind: Literal["boosting"] = "boosting"
    roots: list[int] = Field(min_length=1)
    columns: list[int]
    """The one that a node splits on, or −1 for a leaf."""
    values: list[float]
    """A leaf's part of the logit, or the threshold above which a row goes to the second child."""
    children: list[int]
    """A node's first child. The second follows it."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        count = len(self.columns)
        expect(len(self.values) == len(self.children) == count, "the nodes' lists differ in length")
        expect(0 <= min(self.roots) <= max(self.roots) < count, "a root is no node")
        splits = np.flatnonzero(np.array(self.columns) != LEAF)
        children = np.array(self.children)[splits]
        expect(((splits < children) & (children < count - 1)).all(), "a child does not follow its node")
        return self

    def suits(self, width: int) -> bool:
        return LEAF <= min(self.columns) <= max(self.columns) < width

    def logits(self, X: Array) -> Array:
        return _sum_of_leaves(X, *map(np.array, (self.roots, self.columns, self.values, self.children)))


@kernel
def _sum_of_leaves(X: Array, roots: Array, columns: Array, values: Array, children: Array) -> Array:
    logits = np.zeros(len(X))
    for row in range(len(X)):
        for root in roots:
            node = root
            while columns[node] != LEAF:
                node = children[node] + (X[row, columns[node]] > values[node])
            logits[row] += values[node]
    return logits


def train(examples: Examples, rng: Generator, growth: Growth = GROWTH) -> Trees:
    halves = examples.once_each(rng)
    width = examples.X.shape[1]
    edges = _bin_edges(examples.X[examples.drawn(_BINNED_ROWS, rng)[:, 0]])
    bins = np.vstack([_binned(examples.X[rows], edges) for rows in halves.T])
    n_splittable = math.ceil(growth.column_share * len(bins))
    splittable = np.argsort(rng.random((growth.trees, len(bins))), axis=1)[:, :n_splittable].copy()
    roots, nodes = _boost(bins, examples.is_rare[examples.rows], examples.weights, splittable, growth)

    is_leaf = nodes.columns == LEAF
    columns = np.where(is_leaf, LEAF, nodes.columns % width)  # both halves of [x, x] are x
    values = np.where(is_leaf, nodes.values, edges[columns, nodes.bins])
    return Trees(
        roots=roots.tolist(), columns=columns.tolist(), values=values.tolist(), children=nodes.children.tolist()
    )


def _bin_edges(sample: Array) -> Array:
    """Columns x edges, each halfway between two of the column's values. Spare ones are infinite."""
    edges = np.full((sample.shape[1], _BINS - 1), np.inf)
    for column_edges, values in zip(edges, np.sort(sample.T), strict=True):
        distinct = np.unique(values)
        below = distinct if len(distinct) <= _BINS else np.unique(values[np.arange(1, _BINS) * len(values) // _BINS])
        below = below[below < distinct[-1]]
        column_edges[: len(below)] = (below + distinct[np.searchsorted(distinct, below) + 1]) / 2
    return edges


@kernel
def _binned(X: Array, edges: Array) -> Array:
    """Columns x rows: how many edges each value is above."""
    bins = np.empty((X.shape[1], len(X)), np.uint8)
    for row in range(len(X)):
        for column in range(X.shape[1]):
            above = 0
            for edge in range(edges.shape[1]):
                above += X[row, column] > edges[column, edge]
            bins[column, row] = above
    return bins


class _Nodes(NamedTuple):
    columns: Array
    bins: Array
    """The highest that goes to the first child."""
    values: Array
    children: Array


@kernel
def _boost(bins: Array, is_rare: Array, weights: Array, splittable: Array, growth: Growth) -> tuple[Array, _Nodes]:
    """`splittable` is trees x the columns that each may split on."""
    count = len(is_rare)
    most = growth.trees * 2 ** (growth.depth + 1)
    nodes = _Nodes(np.full(most, LEAF), np.zeros(most, np.int64), np.zeros(most), np.zeros(most, np.int64))
    roots = np.empty(growth.trees, np.int64)
    logits = np.zeros(count)
    derivatives = np.empty((count, 2))
    used = 0
    for tree in range(growth.trees):
        for row in range(count):
            probability = 1 / (1 + math.exp(-logits[row]))
            derivatives[row, 0] = weights[row] * (is_rare[row] - probability)
            derivatives[row, 1] = weights[row] * probability * (1 - probability)
        roots[tree] = used
        used += _grow(bins, splittable[tree], derivatives, growth, nodes, used, logits)
    return roots, _Nodes(nodes.columns[:used], nodes.bins[:used], nodes.values[:used], nodes.children[:used])


@helper
def _grow(
    bins: Array, columns: Array, derivatives: Array, growth: Growth, nodes: _Nodes, root: int, logits: Array
) -> int:
    """One tree, level by level, into `nodes` and `logits`. Returns its number of nodes.

    `derivatives` has each row's residual and curvature. A node's rows stand together in `rows`.
    """
    most = 2 ** (growth.depth + 1)
    rows = np.arange(len(logits))
    spare = np.empty(len(logits), np.int64)
    starts = np.zeros(most, np.int64)
    ends = np.full(most, len(rows))
    depths = np.zeros(most, np.int64)
    histograms = np.empty((most // 2, len(columns), _BINS, 2))
    _fill_histogram(bins, columns, derivatives, rows, histograms[0])
    node = 0
    count = 1
    while node < count:
        own = rows[starts[node] : ends[node]]
        place, highest = _best_split(histograms[node], growth) if depths[node] < growth.depth else (LEAF, 0)
        if place == LEAF:
            nodes.values[root + node] = _add_leaf(own, derivatives, growth, logits)
        else:
            nodes.columns[root + node] = columns[place]
            nodes.bins[root + node] = highest
            nodes.children[root + node] = root + count
            middle = starts[node] + _split_rows(own, bins[columns[place]], highest, spare)
            starts[count] = starts[node]
            ends[count] = middle
            starts[count + 1], ends[count + 1] = middle, ends[node]
            depths[count] = depths[count + 1] = depths[node] + 1
            if depths[count] < growth.depth:
                # The larger child's histogram is its parent's less its sibling's.
                small = count + (ends[node] - middle < middle - starts[node])
                _fill_histogram(bins, columns, derivatives, rows[starts[small] : ends[small]], histograms[small])
                _subtract(
                    histograms[node].ravel(), histograms[small].ravel(), histograms[2 * count + 1 - small].ravel()
                )
            count += 2
        node += 1
    return count


@helper
def _fill_histogram(bins: Array, columns: Array, derivatives: Array, rows: Array, histogram: Array) -> None:
    """Columns x bins x the sums of the residuals and the curvatures."""
    histogram.ravel()[:] = 0.0
    for position in range(len(rows)):
        row = np.uint64(rows[position])  # an unsigned index needs no check of its sign
        residual = derivatives[row, 0]
        curvature = derivatives[row, 1]
        for place in range(len(columns)):
            level = bins[np.uint64(columns[place]), row]
            histogram[place, level, 0] += residual
            histogram[place, level, 1] += curvature


@helper
def _subtract(whole: Array, part: Array, rest: Array) -> None:
    for place in range(len(rest)):
        rest[place] = whole[place] - part[place]


@helper
def _best_split(histogram: Array, growth: Growth) -> tuple[int, int]:
    """The place of its column, or LEAF if no split gains; and the highest bin of the first child."""
    residual = histogram[0, :, 0].sum()
    curvature = histogram[0, :, 1].sum()
    best = residual**2 / (curvature + growth.ridge)
    split = (LEAF, 0)
    for place in range(len(histogram)):
        low_residual = low_curvature = 0.0
        for level in range(_BINS - 1):
            low_residual += histogram[place, level, 0]
            low_curvature += histogram[place, level, 1]
            high_curvature = curvature - low_curvature
            if high_curvature < growth.least_curvature:
                break
            low_part = low_curvature + growth.ridge
            high_part = high_curvature + growth.ridge
            # The gain as one fraction, which is divided only if it is the best.
            numerator = low_residual**2 * high_part + (residual - low_residual) ** 2 * low_part
            if numerator > best * low_part * high_part and low_curvature >= growth.least_curvature:
                best = numerator / (low_part * high_part)
                split = (place, level)
    return split


@helper
def _split_rows(rows: Array, bins: Array, highest: int, spare: Array) -> int:
    """Moves the first child's rows to the front, and counts them."""
    low = high = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[low] = spare[high] = row
        low += bins[row] <= highest
        high += bins[row] > highest
    for position in range(high):
        rows[low + position] = spare[position]
    return low


@helper
def _add_leaf(rows: Array, derivatives: Array, growth: Growth, logits: Array) -> float:
    residual = curvature = 0.0
    for row in rows:
        residual += derivatives[row, 0]
        curvature += derivatives[row, 1]
    value = growth.rate * residual / (curvature + growth.ridge)
    for row in rows:
        logits[row] += value
    return value
