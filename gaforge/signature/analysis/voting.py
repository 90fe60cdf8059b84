"""Choosing the signatures that vote."""

import logging

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.signature import Voting
from gaforge.signature.analysis.family import family_of
from gaforge.signature.analysis.importance import pruned
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import diverse
from gaforge.signature.models.jury import Jury
from gaforge.signature.models.panel import Panel
from gaforge.signature.scoring.scorer import Scorer
from gaforge.targets.measures.two_classes import Cuts, rates

log = logging.getLogger(__name__)


def assemble(
    population: Population, scorer: Scorer, settings: Voting, rng: Generator
) -> tuple[Jury, Population] | None:
    """The jury and its experts, or None if no model qualifies."""
    n0 = int(np.count_nonzero(scorer.measure.y == 0))
    experts = population
    if settings.use_fbm and 0 < settings.fbm_ci_alpha < 1:
        experts = family_of(experts, scorer, settings.fbm_ci_alpha, settings.fbm_ci_method)
    if settings.prune_before_voting:
        experts = pruned(experts, scorer, rng)
    cuts = Cuts(*scorer.rule_values(experts))
    votes = cuts.decide(scorer.scores(experts))
    sensitivity, specificity = rates(votes, n0)
    seats = np.flatnonzero(np.minimum(sensitivity, specificity) >= settings.min_perf)
    if not len(seats):
        log.warning("No jury: no model has the training sensitivity and specificity of voting.min_perf.")
        return None
    seats = seats[diverse(experts.take(seats), settings.min_diversity / 100)]
    if 0 < settings.max_experts < len(seats):
        seats = seats[: settings.max_experts - (settings.max_experts % 2 == 0)]
    if len(seats) < settings.min_experts:
        log.warning(f"The jury has {len(seats)} experts, fewer than voting.min_experts.")
    positive, negative = _weights(sensitivity[seats], specificity[seats], settings)
    if not (positive.any() or negative.any()):
        log.warning("No jury: no expert reaches voting.specialized_sensitivity_threshold or its specificity twin.")
        return None
    experts = experts.take(seats)
    jury = Jury(
        panel=Panel.of(experts, scorer.pool, Cuts(*(part[seats] for part in cuts))),
        positive_weights=positive.tolist(),
        negative_weights=negative.tolist(),
        method=settings.method,
        threshold=settings.method_threshold,
        window=settings.threshold_windows_pct / 100,
    )
    if settings.method == "Majority" and settings.method_threshold == 0:
        jury.threshold = _best_threshold(jury, jury.share(votes[seats]), n0)
    return jury, experts


def _weights(sensitivity: Array, specificity: Array, settings: Voting) -> tuple[Array, Array]:
    if not settings.specialized:
        return np.ones(len(sensitivity)), np.ones(len(sensitivity))
    sensitive = sensitivity >= settings.specialized_sensitivity_threshold
    specific = specificity >= settings.specialized_specificity_threshold
    group = sensitive + 2 * specific
    weight = 1 / np.bincount(group)[group]
    return weight * sensitive, weight * specific


def _best_threshold(jury: Jury, share: Array, n0: int) -> float:
    """By Youden's index on the training samples that it does not reject."""
    steps = 10 if len(share) <= 50 else 20 if len(share) <= 200 else 100
    grid = np.arange(1, steps) / steps
    youden = np.add(*rates(np.array([jury.verdict(share, threshold) for threshold in grid]), n0)) - 1
    return float(grid[youden.argmax()]) if youden.max() > 0 else 0.5
