"""A partition on a plane, for the report."""

from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.partition.model import Prototypes

_POINTS = 1200
_GRID = 260
_COLUMNS = 12
_TELLING_SHARE = 0.7
"""Of the distance. Two columns that make so much of it are drawn as they are."""


def plot_data(model: Prototypes, X: Array, y: Array) -> dict[str, Any]:
    """X has the model's own columns."""
    columns = model.encoder.columns
    centroids = np.array(model.centroids)
    is_text = np.array([column.levels is not None for column in columns])
    spread = np.where(is_text, 1.0, X.std(axis=0))
    weighted_spread = spread * model.weights / [column.spread for column in columns]
    order = np.argsort(-weighted_spread, kind="stable")
    deviations = np.where(is_text, 0.0, (centroids - X.mean(axis=0)) / np.where(spread > 0, spread, np.inf))
    shown = order[:_COLUMNS]
    plots = {"prototypes": {"features": [columns[place].name for place in shown], "deviations": deviations[:, shown]}}

    two = order[:2]
    are_telling = (weighted_spread[two] ** 2).sum() >= _TELLING_SHARE * (weighted_spread**2).sum()
    if len(two) == 2 and are_telling and not is_text[two].any() and spread[two].all():
        plots["plane"] = _plane(model, X, y, two)
    return plots


def _plane(model: Prototypes, X: Array, y: Array, two: Array) -> dict[str, Any]:
    """The cells are those of the plane itself, through the median row; rows and centroids are projected onto it."""
    rows = np.unique(np.linspace(0, len(X) - 1, _POINTS).astype(int))
    points = X[np.ix_(rows, two)]
    marks = np.array(model.centroids)[:, two]
    seen = np.vstack([np.percentile(points, [0.5, 99.5], axis=0), marks])
    margin = np.maximum(0.06 * np.ptp(seen, axis=0), 1e-6)
    corners = np.array([seen.min(axis=0) - margin, seen.max(axis=0) + margin])
    across, up = np.linspace(corners[0], corners[1], _GRID).T

    line = np.tile(np.percentile(X[rows], 50, axis=0, method="nearest"), (_GRID, 1))
    line[:, two[0]] = across
    cells = []
    for height in up:
        line[:, two[1]] = height
        cells.append(model.nearest(line).cells)
    titles = [model.encoder.columns[place].name for place in two]
    return {
        "titles": titles,
        "corners": corners,
        "points": points,
        "classes": y[rows],
        "centroids": marks,
        "cells": cells,
    }
