"""A partition on a plane, for the report."""

from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.partition.cells import Rows
from gaforge.partition.model import Prototypes

_POINTS, _GRID, _COLUMNS = 1200, 260, 16
_TELLING_SHARE = 0.7


def plot_data(model: Prototypes, X: Array, y: Array) -> dict[str, Any]:
    spread = X.std(axis=0)
    weightiest = np.argsort(-spread * model.weights, kind="stable")[:_COLUMNS]
    deviations = ((np.array(model.centroids) - X.mean(axis=0)) / np.where(spread > 0, spread, np.inf))[:, weightiest]
    names = model.encoder.names
    return {"prototypes": {"features": [names[place] for place in weightiest], "deviations": deviations}} | _plane(
        model, X, y
    )


def _plane(model: Prototypes, X: Array, y: Array) -> dict[str, Any]:
    """Two columns if they make most of the distance, else the first two principal components.

    The cells are those of the plane itself, through the mean row; rows and centroids are projected onto it.
    """
    rows = np.unique(np.linspace(0, len(X) - 1, _POINTS).astype(int))
    weights, centroids, centre = np.array(model.weights), np.array(model.centroids), X.mean(axis=0)
    spread = (X[rows] * weights).var(axis=0)
    two = np.argsort(-spread, kind="stable")[:2]
    columns = [model.encoder.columns[owner] for owner in model.encoder.owners[two]]
    if len(two) < 2 or len(rows) < 2:
        return {}
    if spread[two].sum() >= _TELLING_SHARE * spread.sum() and all(column.levels is None for column in columns):
        axes, titles = np.eye(len(weights))[two], [column.name for column in columns]
        scale = np.array([column.spread for column in columns]) / weights[two]
        origin = centre[two] * [column.spread for column in columns] + [column.centre for column in columns]
    else:
        axes = np.linalg.svd((X[rows] - centre) * weights, full_matrices=False)[2][:2]
        titles, scale, origin = ["First principal component", "Second principal component"], np.ones(2), np.zeros(2)
    points, marks = ((block - centre) * weights @ axes.T for block in (X[rows], centroids))
    seen = np.vstack([np.percentile(points, [0.5, 99.5], axis=0), marks])
    margin = np.maximum(0.06 * np.ptp(seen, axis=0), 1e-6)
    corners = np.array([seen.min(axis=0) - margin, seen.max(axis=0) + margin])
    grid = np.dstack(np.meshgrid(*np.linspace(corners[0], corners[1], _GRID).T)).reshape(-1, 2)
    cells = np.concatenate([model.cells(Rows(part @ axes / weights + centre))[0] for part in np.array_split(grid, 100)])
    return {
        "plane": {
            "titles": titles,
            "corners": corners * scale + origin,
            "points": points * scale + origin,
            "classes": y[rows],
            "centroids": marks * scale + origin,
            "cells": cells.reshape(_GRID, _GRID),
        }
    }
