"""`stable` in Gpredomics' languages."""

from typing import Any

import numpy as np

from gaforge.config.signature import Stable
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import identities, rank_order, ranked
from gaforge.signature.scoring.scorer import Scorer, by_target
from gaforge.signature.searches.found import Found
from gaforge.signature.searches.niches import Niches
from gaforge.signature.searches.stable.boosting import Boosted, boost, saved_jury
from gaforge.signature.searches.stable.formulas import formulas_of, usable_niches
from gaforge.signature.searches.stable.judging import cautious_fit, out_of_bag_fits
from gaforge.signature.searches.stable.problem import Problem
from gaforge.stats.agreement import correlations


def search(scorer: Scorer, settings: Stable, context: Context) -> Found:
    viable = Niches.viable(scorer, 1, settings.k_max, "stable.k_max", scorer.pool.prior_weight > 0)
    niches = usable_niches(scorer, viable.languages)
    problem = Problem.of(scorer.train, by_target(scorer.train), scorer.pool, settings.resamples, context)
    boosted = boost(problem, settings, context)

    everyone = np.arange(scorer.n_samples)
    pooled = boosted.weights.mean(axis=0)[0]
    signatures = formulas_of(pooled, problem.Z, scorer, niches, settings.k_max, everyone, context.rng("distil"))
    usable = np.flatnonzero(signatures.viable())
    if not len(usable):
        raise NoModel(
            "No viable model: the jury's features all lean to one class. Add bin or pow2 to general.language."
        )
    models = signatures.take(usable)
    inner = [
        formulas_of(
            weights[0], problem.Z, scorer, niches, settings.k_max, split.training, context.rng("distil", number)
        ).take(usable)
        for number, (weights, split) in enumerate(zip(boosted.weights, problem.resamples, strict=True))
    ]
    fits = out_of_bag_fits(scorer.measure, problem.resamples, (scorer.scores(own)[:, None] for own in inner))
    faithfulness = correlations(scorer.scores(models), boosted.scores.mean(axis=0)[0].astype(float))
    models.fit = cautious_fit(fits, int(faithfulness.round(6).argmax())) - scorer.structure_penalty(models)
    winner = rank_order(models.fit, models.k, np.arange(len(models), dtype=np.uint64))[:1]
    resampled = Population.join([own.take(winner) for own in inner])

    # Of the clones that a search leaves when it stops early, the best stands for all.
    models = models.best_first()
    return Found(
        ranked(models.take(np.unique(identities(models), return_index=True)[1])),
        history(boosted),
        boosted.n_experts + len(signatures) * (len(inner) + 1),
        jury=saved_jury(problem, boosted, scorer.measure),
        n_experts=boosted.n_experts,
        feature_columns={"selection_frequency": resampled.usage(len(scorer.pool)) / len(resampled)},
    )


def history(boosted: Boosted) -> list[dict[str, Any]]:
    return [{"generation": step, "best_fit": -loss} for step, loss in enumerate(boosted.history, 1)]
