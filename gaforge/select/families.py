"""Which model a selection is for."""

from gaforge.config.tabular import Select
from gaforge.targets import OutcomeKind, Target

LIKELIHOODS = ("logistic", "poisson", "cox")
_USUAL_MODELS: dict[OutcomeKind, str] = {
    "binary": "logistic",
    "multiclass": "logistic",
    "continuous": "linear",
    "survival": "cox",
}


def with_model(settings: Select, target: Target) -> Select:
    usual = "poisson" if settings.exposure else _USUAL_MODELS[target.kind]
    return settings.model_copy(update={"model": settings.model or usual})
