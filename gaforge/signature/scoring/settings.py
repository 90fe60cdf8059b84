"""The keys that every search shares."""

from dataclasses import dataclass, fields, replace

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
        general, cv = config.general, config.cv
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


def judging(config: Config, target: Target, seed: int) -> Judging:
    keys = {part.name: getattr(config.general, part.name) for part in fields(Judging)}
    fit = target.fits[0] if config.general.fit == "auto" else config.general.fit
    return replace(Judging(**keys), fit=fit, seed=seed)
