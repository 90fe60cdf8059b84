"""Time to an event, which some samples had not had when their follow-up ended."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.errors import InputError
from gaforge.stats.design import Design
from gaforge.stats.intervals import Z, auc_interval
from gaforge.stats.metrics import Intervals, Metrics
from gaforge.stats.risk_sets import RiskSets
from gaforge.stats.rounding import rounded
from gaforge.targets import copies
from gaforge.targets.base import Assessed, OutcomeKind, Target, as_labels
from gaforge.targets.breakdown import Breakdown, Estimate, RiskGroup
from gaforge.targets.newton import fit_linear
from gaforge.targets.prediction import Prediction
from gaforge.targets.rules import RISK_GROUPS, Hazards, Rule

if TYPE_CHECKING:
    from gaforge.targets.measures.base import Judging, Measure

_FEWEST_EVENTS = 2
_CLASS_SIZE_PER_EVENT = 1.5
"""By chance, the concordance of d events varies by at most 1/(9d), as does the AUC of two classes of 1.5d."""
_MOST_HAZARD_STEPS = 500
_LARGEST_LOG_RATIO = 10
_MOST_NEWTON_STEPS = 50


@dataclass(frozen=True, eq=False)
class Survival(Target):
    """`y` is 1 for an event, and 0 for a censored sample."""

    times: Array = field(kw_only=True)

    kind: ClassVar[OutcomeKind] = "survival"
    description: ClassVar[str] = "survival"
    headlines: ClassVar[tuple[str, ...]] = ("concordance",)
    fits: ClassVar[tuple[str, ...]] = ("concordance",)
    has_intercept: ClassVar[bool] = False
    ratio_name: ClassVar[str] = "hazard ratio"

    @cached_property
    def risk_sets(self) -> RiskSets:
        return RiskSets(self.times, self.y, self.counts)

    @cached_property
    def numbers(self) -> Array:
        """Log-rank scores: the events observed less those expected without any feature."""
        known = self.known
        scores = np.full(len(self), np.nan)
        if len(known):
            scores[known] = self.take(known).residuals(np.zeros((1, len(known))))[0]
        return scores

    @property
    def identity(self) -> Array:
        return (2 * self.y - 1) * (self.times + 1)

    @property
    def varies(self) -> bool:
        """Whether some sample outlived an event."""
        if not (self.y == 1).any():
            return False
        first = self.times[self.y == 1].min()
        return bool(((self.y == 1) & (self.times > first) | (self.y == 0) & (self.times >= first)).any())

    def refuse_unlearnable(self) -> None:
        events = self.stratum_sizes[1]
        if events < _FEWEST_EVENTS:
            found = "no events" if not events else "one event"
            raise InputError(
                f"The training samples have {found}, so there is no risk to learn. The target is 1 where the event "
                "was observed, and 0 where the sample was censored; --positive-class names another label for it."
            )
        if not self.varies:
            raise InputError("No sample outlived an event, so there is no order of risk to learn. Check --time.")

    def sizes(self) -> dict[str, int]:
        return dict(zip(("censored", "events"), self.stratum_sizes.tolist(), strict=True))

    def in_words(self) -> str:
        censored, events = self.stratum_sizes
        longest = self.times[self.known].max(initial=0)
        return f"{events:,} events and {censored:,} censored samples, followed for up to {longest:g}"

    def introduction(self) -> str:
        return f"Survival: {self.in_words()}."

    def as_labels(self, values: Array) -> Array:
        return as_labels(values, RISK_GROUPS)

    def truth_columns(self) -> Columns:
        return {"truth": as_labels(self.y, ["0", "1"]), "time": self.times}

    @property
    def strata(self) -> Array:
        return self.y.astype(np.int64)

    @property
    def stratum_sizes(self) -> Array:
        return np.bincount(self.y[self.known].astype(np.int64), minlength=2)

    def lack_for_folds(self, count: int) -> str:
        events = self.stratum_sizes[1]
        return super().lack_for_folds(count) if events >= count else f"{count} events, and there are {events}"

    def most_inner_folds(self, design: Design) -> int:
        return min(super().most_inner_folds(design), int(self.stratum_sizes[1]))

    def contrast_masks(self) -> dict[str, Array]:
        return {"censored": self.y == 0, "events": self.y == 1}

    @property
    def poles(self) -> list[str]:
        return RISK_GROUPS

    def copies(self, X: Array) -> list[int]:
        return sorted({*copies.class_copies(X, self.y), *copies.number_copies(X, self.times)})

    def is_recoded_by(self, codes: Array) -> bool:
        return copies.recodes(codes, self.y, finer=True) or copies.bins(codes, self.times)

    def null_predictor(self) -> Array:
        return np.zeros((1, 1))

    def loss(self, predictor: Array) -> float:
        return self.risk_sets.loss(predictor[0])

    def residuals(self, predictor: Array) -> Array:
        return self.y - self.curvature(predictor)

    def curvature(self, predictor: Array) -> Array:
        return self.risk_sets.expected(predictor[0])[None]

    def information(self, terms: Array, predictor: Array) -> Array:
        return self.risk_sets.information(terms[:, 0], predictor[0])

    @property
    def n_events(self) -> float:
        return self.observations(self.counts)

    def observations(self, counts: Array) -> float:
        return float(counts @ self.y)

    def column_information(self, columns: Array, predictor: Array) -> Array:
        return self.risk_sets.information(columns, predictor[0]) if len(columns) else np.empty((0, 0))

    def explained(self, null_loss: float, losses: Array) -> Array:
        """O'Quigley, Xu and Stare's measure. No model brings a partial likelihood near 1."""
        return -np.expm1(np.minimum(2 * (losses - null_loss) / self.n_events, _LARGEST_LOG_RATIO))

    def search_measure(self, settings: "Judging") -> "Measure[Target]":
        from gaforge.targets.measures.concordance import ConcordanceMeasure

        return ConcordanceMeasure(self, settings)

    def linear_rule(self, predictor: Array) -> Rule:
        return self.hazards(predictor[0], 1.0)

    def hazards(self, score: Array, slope: float) -> Hazards:
        """The rule for a score that has these values on these samples."""
        median = np.quantile(score, 0.5, weights=self.counts, method="inverted_cdf")
        cut = float(rounded(median, like=score.std()))
        baseline = self.risk_sets.cumulative_hazard(np.clip(slope * (score - cut), -300, 300))
        kept = np.unique(np.linspace(0, len(baseline.times) - 1, _MOST_HAZARD_STEPS).round().astype(int))
        return Hazards(
            slope=slope,
            cut=cut,
            times=baseline.times[kept].tolist(),
            cumulative_hazard=baseline.values[kept].tolist(),
            longest_follow_up=self.times.max(),
        )

    def _metrics(self, prediction: Prediction) -> Metrics:
        from gaforge.stats.ranks import concordance

        return {"concordance": concordance(prediction.score[None], self.times, self.y, self.counts)[0]}

    def formula_intervals(self, metrics: Metrics, sizes: Array) -> Intervals:
        if "concordance" not in metrics:
            return {}
        size = _CLASS_SIZE_PER_EVENT * sizes[1]
        return {"concordance": auc_interval(metrics["concordance"], size, size)}

    def breakdown(self, split: str, parts: Assessed, inflation: float) -> Breakdown:
        """Each part's groups were cut by its own model, so they can be pooled where scores cannot."""
        pooled = Survival(
            np.concatenate([target.y for target, _ in parts]),
            weights=np.concatenate([target.counts for target, _ in parts]),
            times=np.concatenate([target.times for target, _ in parts]),
        )
        group = np.concatenate([prediction.value for _, prediction in parts])
        members = {name: pooled.take(np.flatnonzero(group == code)) for code, name in enumerate(RISK_GROUPS)}
        groups = {name: part._as_group() for name, part in members.items()}
        return Breakdown(split, risk_groups=groups, hazard_ratio=_hazard_ratio(parts, inflation))

    def _as_group(self) -> RiskGroup:
        if not len(self):
            return RiskGroup(0, 0, None)
        curve = self.risk_sets.kaplan_meier()
        halved = curve.times[curve.values <= 0.5 + 1e-12]
        return RiskGroup(len(self), int(self.stratum_sizes[1]), float(halved[0]) if len(halved) else None)

    def guess(self, count: int) -> Prediction:
        return Prediction(np.zeros(count), np.zeros(count))

    def forest(self, X: Array, unseen: Array, seed: int) -> None:
        return None

    def lasso(self, X: Array, unseen: Array, design: Design, seed: int) -> Prediction:
        from gaforge.targets import baselines

        return self._predicted(baselines.tuned_lasso(self, X, design, seed), X, unseen)

    def ridge(self, X: Array, unseen: Array) -> Prediction:
        return self._predicted(fit_linear(self, X.T[:, None], ridge=1.0).coefficients, X, unseen)

    def _predicted(self, coefficients: Array, X: Array, unseen: Array) -> Prediction:
        return self.linear_rule((X @ coefficients)[None]).predict((unseen @ coefficients)[None])


def _hazard_ratio(parts: Assessed, inflation: float) -> Estimate | None:
    """Of a Cox model with a stratum for each part, so that no difference between studies counts.

    None unless both groups have events among each other's, without which it is 0 or infinite.
    """
    strata = [(target, prediction.value[None]) for target, prediction in parts if target.varies]
    log_ratio = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        descent = sum(target.counts @ (group * target.residuals(log_ratio * group))[0] for target, group in strata)
        information = sum(target.information(group[None], log_ratio * group)[0, 0] for target, group in strata)
        if not information > 1e-6 or abs(log_ratio) > _LARGEST_LOG_RATIO:
            return None
        step = float(np.clip(descent / information, -1, 1))
        log_ratio += step
        if abs(step) < 1e-10:
            break
    margin = Z * math.sqrt(inflation / information)
    return Estimate(*np.exp([log_ratio, log_ratio - margin, min(log_ratio + margin, 300)]).tolist())
