"""The selected model's coefficients, with their standard errors as if it had been named beforehand."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from gaforge.arrays import Array
from gaforge.select.cholesky import DEPENDENT
from gaforge.select.likelihood import LikelihoodScorer
from gaforge.select.linear import LinearScorer
from gaforge.select.model import LinearModel
from gaforge.select.scorer import SubsetScorer
from gaforge.stats.intervals import Z, t_quantile
from gaforge.targets import Target

INTERCEPT = "(intercept)"
_LARGEST_LOG_RATIO = 700
OVERDISPERSED = 1.5


@dataclass
class Coefficient:
    term: str
    estimate: float
    outcome: str | None = None
    """Of several classes, the one whose odds against the first it changes."""
    feature: str | None = None
    reference: str | None = None
    """Of a text column: the level that the term is compared with."""
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    akaike_weight: float | None = None


@dataclass
class Inference:
    ratio_name: str = ""
    separated: list[str] = field(default_factory=list)
    """The features whose coefficients of maximum likelihood are infinite."""
    dispersion: float | None = None
    events: float | None = None
    reference_class: str | None = None
    coefficients: list[Coefficient] = field(default_factory=list)
    is_quasi_poisson: bool = False
    """Whether the intervals are widened by the root of the dispersion. The standard errors stay the model's own."""


def infer(
    model: LinearModel, scorer: SubsetScorer, mask: Array, target: Target, weights: dict[str, float]
) -> Inference:
    """`mask` is of encoded columns, and `weights` has the features' Akaike weights."""
    estimates = target.against_reference(np.column_stack([model.intercepts, model.coefficients]))
    estimates = estimates if target.has_intercept else estimates[:, 1:]
    terms = [Coefficient(INTERCEPT, 0.0)] * target.has_intercept
    for name, owner in zip(model.encoder.names, model.encoder.owners, strict=True):
        column = model.encoder.columns[owner]
        reference = (column.others[0] or "(empty)") if column.others else None
        title = name + "(empty)" * (column.levels is not None and name == f"{column.name}=")
        terms.append(Coefficient(title, 0.0, None, column.name, reference, akaike_weight=weights.get(column.name)))

    inference = Inference()
    errors = np.full(estimates.shape, np.nan)
    quantile = Z
    if isinstance(scorer, LikelihoodScorer):
        errors, inference = _of_likelihood(scorer, mask, terms)
        if inference.dispersion and inference.dispersion > OVERDISPERSED:
            inference.is_quasi_poisson = True
            quantile *= math.sqrt(inference.dispersion)
    elif isinstance(scorer, LinearScorer) and not scorer.alpha:
        errors, quantile = _of_least_squares(scorer, mask, estimates[0])

    inference.reference_class = next(iter(target.class_masks()), None)
    outcomes: list[str | None] = [*target.score_names[1:]] or [None]
    for outcome, own_estimates, own_errors in zip(outcomes, estimates.tolist(), errors.tolist(), strict=True):
        for term, estimate, error in zip(terms, own_estimates, own_errors, strict=True):
            row = replace(term, estimate=estimate, outcome=outcome)
            if np.isfinite(error):
                row.standard_error = error
                row.low = estimate - quantile * error
                row.high = estimate + quantile * error
            if inference.ratio_name and row.feature:
                row.ratio, row.ratio_low, row.ratio_high = map(_ratio, (estimate, row.low, row.high))
            inference.coefficients.append(row)
    return inference


def _ratio(coefficient: float | None) -> float | None:
    return None if coefficient is None else float(np.exp(min(coefficient, _LARGEST_LOG_RATIO)))


def _of_likelihood(scorer: LikelihoodScorer, mask: Array, terms: list[Coefficient]) -> tuple[Array, Inference]:
    target = scorer.target
    places = scorer.places(mask)
    columns = scorer.columns[places]
    fitted = scorer.finite_fit(target, columns, places)
    predictor = target.with_reference(fitted.coefficients @ columns)
    count = len(fitted.coefficients)
    information = target.column_information(columns, predictor)
    information += np.diag(np.tile(scorer.ridge[places], count)) * fitted.diverging.any()
    values, vectors = np.linalg.eigh(information)
    errors = _errors(np.sqrt(np.abs(values)), vectors, np.kron(np.eye(count), scorer.to_units(places)))
    separated = [term.feature for term, diverges in zip(terms, fitted.diverging, strict=True) if diverges]
    inference = Inference(
        target.ratio_name,
        list(dict.fromkeys(filter(None, separated))),
        target.dispersion(predictor, fitted.coefficients.size),
        target.n_events,
    )
    return errors.reshape(count, -1), inference


def _of_least_squares(scorer: LinearScorer, mask: Array, estimates: Array) -> tuple[Array, float]:
    weights = scorer.weights
    X = scorer.X[:, mask]
    residuals = scorer.y - estimates[0] - X @ estimates[1:]
    centres = np.append(0, np.where(np.ptp(X, axis=0) > 0, weights @ X / weights.sum(), X[0]))
    design = (np.column_stack([np.ones(len(X)), X]) - centres) * np.sqrt(weights)[:, None]
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    _, singular, directions = np.linalg.svd(np.linalg.qr(design / lengths, mode="r"))
    singular = np.pad(singular, (0, len(lengths) - len(singular)))
    freedom = weights.sum() - np.count_nonzero(_are_known(singular))
    if freedom < 1:
        return np.full((1, len(estimates)), np.nan), Z
    to_units = np.diag(1 / lengths)
    to_units[0] -= centres / lengths
    spread = np.sqrt(weights @ residuals**2 / freedom)
    return spread * _errors(singular, directions.T, to_units)[None], t_quantile(freedom)


def _are_known(roots: Array) -> Array:
    return roots > np.sqrt(DEPENDENT) / 20 * roots.max(initial=0)


def _errors(roots: Array, directions: Array, to_units: Array) -> Array:
    """From the roots of the information's eigenvalues. NaN where dependent columns leave a coefficient open."""
    known = _are_known(roots)
    loadings = to_units @ directions
    errors = np.linalg.norm(loadings[:, known] / roots[known], axis=1)
    is_open = np.linalg.norm(loadings[:, ~known], axis=1) > 1e-5 * np.linalg.norm(loadings, axis=1)
    return np.where(is_open, np.nan, errors)
