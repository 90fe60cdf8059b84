"""Which kinds of outcome a search or setting serves. Asked before anything is searched."""

from gaforge.config import Config
from gaforge.data.labels import NAME_TWO
from gaforge.errors import InputError, listing
from gaforge.signature.searches import SEARCHES
from gaforge.targets import DESCRIPTIONS, OutcomeKind, Target

MAX_SCORES = 50
_SERVED: dict[str, tuple[OutcomeKind, ...]] = {
    "general.fr_penalty": ("binary",),
    "general.bias_penalty": ("binary",),
    "general.threshold_ci_n_bootstrap": ("binary",),
    "stable.min_recall": ("binary",),
    "stable.false_negative_cost": ("binary",),
    "voting.vote": ("binary",),
    "data.inverse_classes": ("binary",),
    "data.positive_class": ("binary", "survival"),
    "data.negative_class": ("binary", "survival"),
}
_TWO_CLASSES_INSTEAD: dict[OutcomeKind, str] = {"multiclass": f" Or compare two classes: {NAME_TWO}"}


def refuse_unsuited(target: Target, config: Config) -> None:
    def refuse(setting: str, kinds: tuple[OutcomeKind, ...], remedy: str) -> None:
        if target.kind not in kinds:
            served = " or ".join(DESCRIPTIONS[kind] for kind in kinds)
            instead = _TWO_CLASSES_INSTEAD.get(target.kind, "")
            raise InputError(f"{setting} needs {served}, and this run is for {target.description}. {remedy}{instead}")

    general = config.general
    refuse(f"general.algo: {general.algo}", SEARCHES[general.algo].serves, "Use general.algo: stable (--algo stable).")
    if not general.card_language:
        remedy = "Leave out general.language and general.data_type, for a score card."
        refuse(f"general.language: {listing(general.language)}", ("binary", "continuous", "survival"), remedy)
    if target.n_scores > MAX_SCORES:
        raise InputError(
            f"A signature tells at most {MAX_SCORES} classes apart, and there are {target.n_scores}. If the target is "
            f"a number, pass --fit pearson. {NAME_TWO}"
        )
    for name, kinds in _SERVED.items():
        if config.value(name):
            refuse(name, kinds, "Remove it.")
    if config.data.feature_selection_method == "bayesian_fisher":
        refuse("data.feature_selection_method: bayesian_fisher", ("binary",), "Use wilcoxon.")
    if general.fit not in ("auto", *target.fits):
        raise InputError(f"general.fit: {general.fit} does not suit {target.description}. Use {listing(target.fits)}.")
