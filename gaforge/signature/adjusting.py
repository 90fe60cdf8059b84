"""The models that show what a signature adds: of the covariates alone, and of both together."""

import numpy as np

from gaforge.arrays import Array
from gaforge.runs.model import Model
from gaforge.signature.models.adjusted import Adjusted
from gaforge.signature.scoring.known import covariate_encoder
from gaforge.signature.searches.stable.cards import FoundCard
from gaforge.signature.searches.stable.problem import Problem
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure
from gaforge.targets.newton import fit_linear, per_score

_RIDGE = 1.0
"""On standardised columns. It keeps the coefficient of a rare level finite."""


def adjusted_models(problem: Problem, found: FoundCard, measure: Measure[Target]) -> dict[str, Model]:
    """The card's weight is fitted on out-of-bag scores, since its own would seem to need no covariate."""
    covariates = problem.train.covariates
    if covariates is None:
        return {}
    encoder = covariate_encoder(covariates)
    columns = encoder.transform(covariates)[problem.rows].T
    everyone = np.arange(len(problem.rows))
    coefficients, _ = _fit(problem.target, columns, None, 1.0)
    predictor = coefficients @ columns
    alone = Adjusted(
        encoder=encoder, coefficients=coefficients.tolist(), rule=measure.calibrated(predictor, predictor, everyone)
    )

    left_out = problem.left_out
    coefficients, slope = _fit(problem.target.take(left_out), columns[:, left_out], found.out_of_bag, problem.passes)
    if slope <= 0:
        return {"covariates": alone, "combined": alone.model_copy(update={"card": found.card})}
    predictor = coefficients @ columns
    own = found.card.scores(problem.train)[:, problem.rows]
    rule = measure.calibrated(predictor + slope * own, predictor[:, left_out] + slope * found.out_of_bag, left_out)
    combined = Adjusted(encoder=encoder, coefficients=coefficients.tolist(), slope=slope, card=found.card, rule=rule)
    return {"covariates": alone, "combined": combined}


def _fit(target: Target, columns: Array, scores: Array | None, passes: float) -> tuple[Array, float]:
    """Scores x columns, and the slope of the scores."""
    count = target.n_scores
    terms = per_score(np.vstack([columns, np.ones(columns.shape[1])]), count)
    scores = np.zeros(terms.shape[1:]) if scores is None else scores
    spread = float(scores.std()) or 1.0
    fitted = fit_linear(target, np.vstack([terms, scores[None] / spread]), _RIDGE * passes, target.null_predictor())
    return fitted.coefficients[:-1].reshape(count, -1)[:, :-1], float(fitted.coefficients[-1] / spread)
