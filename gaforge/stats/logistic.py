"""Logistic regression on a few columns, for calibrating scores."""

import numpy as np

from gaforge.arrays import Array


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def logistic_fit(X: Array, y: Array, ridge: float) -> tuple[Array, float]:
    """Coefficients and intercept, by Newton's method. `ridge` acts on standardised columns."""
    centre, spread = X.mean(axis=0), np.maximum(X.std(axis=0), 1e-12)
    design = np.column_stack([(X - centre) / spread, np.ones(len(X))])
    penalty = np.append(np.full(X.shape[1], ridge), 1e-9)
    weights = np.zeros(design.shape[1])
    for _ in range(100):
        p = sigmoid(design @ weights)
        step = np.linalg.solve(
            (design.T * (p * (1 - p))) @ design + np.diag(penalty), design.T @ (y - p) - penalty * weights
        )
        weights += step / max(1.0, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-9:
            break
    return weights[:-1] / spread, float(weights[-1] - weights[:-1] / spread @ centre)


def softmax(logits: Array, axis: int = -1) -> Array:
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)
