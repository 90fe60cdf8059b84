"""The keys that every search shares."""

from dataclasses import dataclass

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.targets import Target
from gaforge.targets.measures.base import Judging


@dataclass(frozen=True)
class Scoring:
    languages: tuple[str, ...]
    k_penalty: float
    user_penalties_weight: float
    overfit_penalty: float
    inner_folds: int
    inner_folds_period: int
    """Generations between new inner folds; 0 is never."""
    fbm_counts_samples: bool
    keep_trace: bool

    @classmethod
    def of(cls, config: Config) -> "Scoring":
        general = config.general
        cv = config.cv
        return cls(
            languages=tuple(general.language),
            k_penalty=general.k_penalty,
            user_penalties_weight=general.user_penalties_weight,
            overfit_penalty=cv.overfit_penalty,
            inner_folds=cv.inner_fold_count,
            inner_folds_period=cv.resampling_inner_folds_epochs,
            fbm_counts_samples=general.fbm_n == "samples",
            keep_trace=general.keep_trace,
        )

    def structure_penalty(self, sizes: Array, weights: Array, costs: Array) -> Array:
        """`weights` and `costs` are models x features: each coefficient's size, and its feature's own penalty."""
        return self.k_penalty * sizes + self.user_penalties_weight * (weights * costs).sum(axis=1) / weights.sum(axis=1)


def judging(config: Config, target: Target, seed: int) -> Judging:
    general = config.general
    return Judging(
        fit=target.fits[0] if general.fit == "auto" else general.fit,
        fr_penalty=general.fr_penalty,
        bias_penalty=general.bias_penalty,
        threshold_ci_n_bootstrap=general.threshold_ci_n_bootstrap,
        threshold_ci_alpha=general.threshold_ci_alpha,
        threshold_ci_frac_bootstrap=general.threshold_ci_frac_bootstrap,
        threshold_ci_penalty=general.threshold_ci_penalty,
        min_recall=config.stable.min_recall,
        false_negative_cost=config.stable.false_negative_cost,
        seed=seed,
    )
