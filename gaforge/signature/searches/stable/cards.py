"""`stable` for a score card: the jury is distilled on all samples, and again on each resample to judge and calibrate that."""

import functools
import operator
from dataclasses import dataclass

import numpy as np

from gaforge.arrays import Array
from gaforge.config.signature import Stable
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.signature.models.linear_jury import VIEWS
from gaforge.signature.models.scales import LIMIT, LogContrast, Standard
from gaforge.signature.models.scorecard import Scorecard, Size
from gaforge.signature.scoring.known import orthonormal
from gaforge.signature.scoring.pool import some_cells
from gaforge.signature.scoring.settings import Scoring
from gaforge.signature.searches.stable.boosting import Boosted
from gaforge.signature.searches.stable.confirming import confirm, substitutes
from gaforge.signature.searches.stable.distilling import Draft, distil
from gaforge.signature.searches.stable.judging import cautious_fit, out_of_bag_fits
from gaforge.signature.searches.stable.problem import Problem, floor_of, mean_products
from gaforge.stats.rounding import rounded
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure
from gaforge.targets.newton import fit_linear, per_score

_RIDGE = 0.75
"""Of each feature's variance. It spreads the points over features that agree, which holds better on new samples."""
_OWN_WEIGHT = 0.3
"""The ridge pulls a feature's points not to zero, but to this share of its own weight in the jury."""
_MOST_OF_THE_JURY = 0.75
"""A share of the variance of its scores."""
_ADDS_FROM = 1.64
"""A z value: one-sided, at the level of 0.05."""
_SLIGHT_RIDGE = 0.1
_NEARLY_PERFECT = 0.2
_LITTLE_TO_GAIN = 0.02
"""Both are shares of the loss without any feature."""
_INSISTENT = 1e9


@dataclass(frozen=True)
class FoundCard:
    card: Scorecard
    """At the size that was chosen."""
    cards: list[Scorecard]
    """Of each size, best first."""
    fits: Array
    features: Array
    """Their positions in the pool, in order of entry."""
    confirmed: list[int]
    substitutes: list[list[int]]
    """Of each of `features`."""
    frequency: Array
    """For each feature of the pool, its share of the resamples' cards of the chosen size."""
    out_of_bag: Array
    """Scores x the samples that the resamples leave out, in the chosen card's points."""


class CardSearch:
    def __init__(
        self, problem: Problem, boosted: Boosted, measure: Measure[Target], language: str, threads: int
    ) -> None:
        self.problem = problem
        self.boosted = boosted
        self.measure = measure
        self.zero_sum = language == "balance"
        clipped = problem.known.remove_from(problem.Z.clip(-LIMIT, LIMIT))
        self.confirmed = confirm(problem, clipped, threads)
        self.clipped = clipped
        self.scale: Standard | LogContrast = problem.scale
        self.values = clipped
        """What the points are fitted to, with a variance of about 1 and free of what is known."""
        self.value_unit = 1.0
        if self.zero_sum:
            self._take_logs()

    def _take_logs(self) -> None:
        problem = self.problem
        floor = floor_of(some_cells(problem.train.X, problem.pool.chosen.columns), problem.pool)
        cells = problem.cells(slice(None))
        present = cells > 0
        logs = np.log(np.where(present, cells, floor), out=cells)
        typical = rounded(np.exp((logs * present).sum(axis=1) / np.maximum(present.sum(axis=1), 1)))
        self.scale = LogContrast(
            features=problem.scale.features, fill=problem.scale.fill, typical=typical.tolist(), floor=floor
        )
        logs = problem.known.remove_from(logs)
        self.value_unit = float(np.sqrt(np.mean(logs * logs @ problem.shares))) or 1.0
        self.values = (logs / self.value_unit).astype(np.float32)

    def run(self, settings: Stable, scoring: Scoring, context: Context) -> FoundCard:
        problem = self.problem
        stands_alone = self._few_stand_alone()
        drafts, inner = self._drafts(settings.k_max, stands_alone, context.threads)
        # Sizes x resamples x scores x samples. A resample whose path ended early keeps its largest.
        scores = np.array([self._scores(path, len(drafts)) for path in inner]).swapaxes(0, 1)
        out_of_bag = self._left_out(scores)
        added = problem.known.remove_from(scores.copy())

        k = np.array([len(draft.features) for draft in drafts])
        reference = self._natural_size(k, stands_alone, self._left_out(added))
        by_resample = out_of_bag_fits(self.measure, problem.resamples, added.swapaxes(0, 1))
        weights = np.array(
            [np.pad(np.abs(draft.points).sum(axis=0), (0, k[-1] - len(draft.features))) for draft in drafts]
        )
        features = drafts[-1].features
        fits = cautious_fit(by_resample, reference)
        # Differences between sizes are mostly luck, so only a penalty may overrule the natural one.
        fits = np.minimum(fits, fits[reference]) - scoring.structure_penalty(k, weights, problem.pool.penalty[features])
        order = np.lexsort((np.arange(len(k)) != reference, -fits))
        chosen = int(order[0])

        sizes = [
            Size(
                points=draft.points.tolist(),
                rule=self.measure.card_rule(own / draft.unit, left_out / draft.unit, problem.left_out),
            )
            for draft, own, left_out in zip(drafts, self._scores(drafts, len(drafts)), out_of_bag, strict=True)
        ]
        card = Scorecard(
            scale=self.scale.take(features), points=sizes[chosen].points, rule=sizes[chosen].rule, sizes=sizes
        )
        resampled = np.concatenate([path[: chosen + 1][-1].features for path in inner])
        return FoundCard(
            card=card,
            cards=[card.at_size(size) for size in k[order]],
            fits=fits[order],
            features=features,
            confirmed=self.confirmed.features,
            substitutes=substitutes(self.clipped, problem.shares, features),
            frequency=np.bincount(resampled, minlength=len(problem.pool)) / len(inner),
            out_of_bag=out_of_bag[chosen] / drafts[chosen].unit,
        )

    def _few_stand_alone(self) -> bool:
        """Whether the needed features carry the signal: the jury is mostly they, and its rest predicts nothing."""
        if self.zero_sum or not self.confirmed.needed:
            return False
        if self._is_easy():  # the samples are all but separated, and the test below has no power
            return False
        known = self.problem.known
        columns = np.vstack([known.basis, self.clipped[self.confirmed.needed]])
        jury = known.remove_from(self.boosted.scores.mean(axis=0, dtype=float))
        explained = (jury * known.shares) @ orthonormal(columns, known.shares).T
        is_most = (explained**2).sum() > _MOST_OF_THE_JURY * (jury**2 @ known.shares).sum()
        return bool(is_most) and not self._jury_adds_to(columns)

    def _is_easy(self) -> bool:
        return self.boosted.loss <= _NEARLY_PERFECT * self.problem.target.loss(self.problem.known.predictor)

    def _jury_adds_to(self, columns: Array) -> bool:
        """A Wald test of its out-of-bag scores, in a linear model with those columns."""
        problem = self.problem
        left_out = np.zeros((len(problem.resamples), 1, len(problem.rows)))
        for mask, split in zip(left_out, problem.resamples, strict=True):
            mask[0, split.held_out] = 1
        out_of_bag = (self.boosted.scores * left_out).sum(axis=0) / np.maximum(left_out.sum(axis=0), 1)
        terms = np.concatenate([out_of_bag[None], per_score(columns, problem.target.n_scores)])
        fit = fit_linear(problem.target, terms, _SLIGHT_RIDGE, problem.known.predictor)
        return bool(fit.coefficients[0] > _ADDS_FROM * np.sqrt(np.linalg.inv(fit.information)[0, 0]))

    def _drafts(self, most: int, stands_alone: bool, threads: int) -> tuple[list[Draft], list[list[Draft]]]:
        """Of each size: on all samples, and on each resample."""
        problem = self.problem
        boosted = self.boosted
        appeal = problem.pool.prior_weight * (problem.variation > 0)
        slopes = np.array([mean_products(problem.Z, self.values, problem.shares, bounds) for bounds in VIEWS.values()])
        own = np.einsum("rkvf,vf->rkf", boosted.weights, slopes)
        ridge = _RIDGE * mean_products(self.values, self.values, problem.shares) + problem.doubt
        pull = _OWN_WEIGHT * (_RIDGE + problem.doubt)

        def path(shares: Array, teacher: Array, own: Array, appeal: Array) -> list[Draft]:
            centred = teacher - (teacher @ shares)[:, None]
            covariance = (centred * shares) @ self.values.T + pull * own
            return distil(self.values, shares, covariance, appeal, ridge, most, self.zero_sum)

        def of_resample(number: int) -> list[Draft]:
            shares = np.zeros_like(problem.shares)
            rows = problem.resamples[number].training
            shares[rows] = problem.shares[rows] / problem.shares[rows].sum()
            return path(shares, boosted.scores[number], own[number], appeal)

        insisting = appeal.copy()
        if stands_alone:
            insisting[self.confirmed.needed] = _INSISTENT
        whole = functools.partial(path, problem.shares, boosted.scores.mean(axis=0), own.mean(axis=0), insisting)
        jobs = [whole, *(functools.partial(of_resample, number) for number in range(len(problem.resamples)))]
        drafts, *inner = map_threads(operator.call, jobs, threads)
        if not drafts:
            raise NoModel(f"No viable model: fewer than {1 + self.zero_sum} features vary with the target.")
        return drafts, [found or [Draft(drafts[0].features, 0 * drafts[0].points, 1.0)] for found in inner]

    def _scores(self, path: list[Draft], count: int) -> Array:
        """Sizes x scores x samples, as a saved card would give them but on the jury's scale."""
        features = path[-1].features
        cells = self.problem.cells(features)
        scale = self.scale.take(features)
        values = scale.values(cells)
        found = []
        for draft in path[:count]:
            k = len(draft.features)
            own = scale.take(range(k)).values(cells[:k]) if self.zero_sum else values[:k]
            found.append(draft.unit * draft.points @ own)
        return np.array(found + found[-1:] * (count - len(found)))

    def _left_out(self, scores: Array) -> Array:
        """Sizes x resamples x scores x samples -> sizes x scores x the samples that are left out."""
        parts = [scores[:, number][:, :, split.held_out] for number, split in enumerate(self.problem.resamples)]
        return np.concatenate(parts, axis=2)

    def _natural_size(self, k: Array, stands_alone: bool, out_of_bag: Array) -> int:
        """Its place among the sizes: the needed features, the few that solve an easy problem, or else the most."""
        problem = self.problem
        if stands_alone:
            return int(np.searchsorted(k, len(self.confirmed.needed)).clip(max=len(k) - 1))
        if not self._is_easy():
            return len(k) - 1
        null_loss = problem.target.loss(problem.known.predictor)
        target = problem.target.take(problem.left_out)
        known = problem.known.predictor[:, problem.left_out]
        losses = np.array(
            [target.loss(fit_linear(target, scores[None], 0.01, known).predictor) for scores in out_of_bag]
        )
        return int(np.argmax(losses <= losses.min() + _LITTLE_TO_GAIN * null_loss * problem.passes))
