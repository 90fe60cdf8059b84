"""`stable`: a jury of many short searches on resamples, and the signature that sums it up."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config.signature import Stable
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.signature.genome.population import Models
from gaforge.signature.genome.ranking import identities, rank_order, ranked
from gaforge.signature.models.committee import Committee
from gaforge.signature.models.panel import Panel
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches.found import Found, niche_name
from gaforge.signature.searches.niches import Niches
from gaforge.signature.searches.stable.distilling import distil
from gaforge.signature.searches.stable.experts import Experts, expert_niches, grow_chain
from gaforge.stats.agreement import correlation
from gaforge.stats.design import Split

_FOLDS = 5


@dataclass
class _Resample:
    experts: Experts
    left_out: Array
    jury_scores: Array
    """Of the left-out samples."""
    signatures: Models
    """Of each niche and size, with their out-of-bag fit; NaN where there is none."""


def search(scorer: Scorer, settings: Stable, context: Context) -> Found:
    viable = Niches.viable(scorer, 1, settings.k_max, "stable.k_max", scorer.pool.prior_weight > 0)
    turns, niches = expert_niches(scorer, viable.languages)
    folds = min(_FOLDS, scorer.most_folds, scorer.n_samples // 2)
    if folds < 2:
        raise NoModel("The stable search needs two samples of each class. Set general.algo to ga.")

    resamples: list[_Resample] = []
    for number in range(settings.resamples):
        splits = scorer.splits(folds, context.rng("resample folds", number // folds))
        split = splits[number % folds % len(splits)]
        if resample := _resample(scorer, settings, turns, niches, split, context.child("resample", number)):
            resamples.append(resample)
        context.report("Resample", number + 1, settings.resamples)
        if resamples and context.stop.is_set():
            break
    if not resamples:
        raise NoModel("No viable model: no resample found a feature that varies with the target.")

    jury = Experts.mean([resample.experts for resample in resamples])
    signatures = distil(jury, scorer, settings.k_max, niches, np.arange(scorer.n_samples), context.rng("distil"))
    usable = np.flatnonzero(signatures.viable())
    if not len(usable):
        raise NoModel(
            "No viable model: the jury's features all lean to one class. Add bin or pow2 to general.language."
        )
    out_of_bag = np.array([resample.signatures.fit[usable] for resample in resamples])
    models = signatures.take(usable)
    models.fit = _cautious_fit(out_of_bag, models, jury, scorer, folds) - scorer.structure_penalty(models)
    winner = usable[rank_order(models.fit, models.k, np.arange(len(models)))[0]]
    own = Models.join([resample.signatures.take(slice(winner, winner + 1)) for resample in resamples])
    # Of the clones that a search leaves when it stops early, the best stands for all.
    models = models.best_first()
    found = Found(
        ranked(models.take(np.unique(identities(models), return_index=True)[1])),
        _history(resamples, scorer, settings.k_max),
        len(jury.models) + len(signatures) * (len(resamples) + 1),
    )
    found.jury = (_committee(jury, resamples, scorer), jury.models)
    found.feature_columns = {
        "selection_frequency": own.usage(len(scorer.pool)) / len(own),
        "share_of_experts": jury.models.usage(len(scorer.pool)) / len(jury.models),
    }
    return found


def _resample(
    scorer: Scorer,
    settings: Stable,
    turns: list[tuple[int, int]],
    niches: list[tuple[int, int]],
    split: Split,
    context: Context,
) -> _Resample | None:
    (inside, outside), y = split, scorer.measure.y
    if np.ptp(y[inside]) == 0:
        return None
    experts = grow_chain(scorer, settings, turns, inside, context.rng("chain"))
    if not len(experts.models):
        return None
    signatures = distil(experts, scorer, settings.k_max, niches, inside, context.rng("distil"))
    signatures.fit[:] = np.nan
    if len(outside) and np.ptp(y[outside]) > 0:
        signatures.fit = scorer.measure.fit_and_transfer(scorer.scores(signatures), inside, outside)[1]
    return _Resample(experts, outside, experts.score(scorer.values)[outside], signatures)


def _history(resamples: list[_Resample], scorer: Scorer, most: int) -> list[dict[str, Any]]:
    """After each resample, every niche's mean out-of-bag fit so far, at the largest size."""
    largest = slice(most - 1, None, most)
    fits, niches = (
        np.array([resample.signatures.fit[largest] for resample in resamples]),
        resamples[0].signatures.niche[largest],
    )
    means = np.nancumsum(fits, axis=0) / np.where((counts := np.cumsum(~np.isnan(fits), axis=0)) > 0, counts, np.nan)
    names = [niche_name(niche, scorer) for niche in niches]
    return [
        {"generation": done, "best_fit": row.max()} | dict(zip(names, row, strict=True))
        for done, row in enumerate(means, 1)
    ]


def _cautious_fit(out_of_bag: Array, models: Models, jury: Experts, scorer: Scorer, folds: int) -> Array:
    """The mean out-of-bag fit, less two standard errors of its difference from the model that follows the jury best.

    Among a few hundred candidates some lead by luck. One must lead clearly to be preferred to that model.
    """
    out_of_bag = out_of_bag[~np.isnan(out_of_bag).any(axis=1)]
    if not len(out_of_bag):  # so few samples that no left-out part varies
        return scorer.per_model(models, scorer.measure.raw_fit)
    jury_scores = jury.score(scorer.values)
    faithful = int(np.argmax([round(correlation(scores, jury_scores), 9) for scores in scorer.scores(models)]))
    return out_of_bag.mean(axis=0) - 2 * (out_of_bag - out_of_bag[:, [faithful]]).std(axis=0) / math.sqrt(folds)


def _committee(jury: Experts, resamples: list[_Resample], scorer: Scorer) -> Committee:
    samples = np.concatenate([resample.left_out for resample in resamples])
    order = np.argsort(samples, kind="stable")
    scores = np.concatenate([resample.jury_scores for resample in resamples])[order]
    return Committee(
        panel=Panel.of(jury.models, scorer.pool),
        weights=jury.weights.tolist(),
        offsets=jury.offsets.tolist(),
        intercept=jury.intercept,
        rule=scorer.measure.calibrated(jury.score(scorer.values)[None], scores[None], samples[order]),
    )
