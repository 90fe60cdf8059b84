"""The parameters that had a part in a run."""

from pathlib import PurePath
from typing import Any

from gaforge.config import Config
from gaforge.config.common import FILE_KEYS, INCIDENTAL_KEYS
from gaforge.config.schema import fields_of
from gaforge.errors import printable
from gaforge.runs.summary import Summary

_GROUPING_KEYS = ("group_by", "order_by", "study", "stratify_by")
_INNER_FOLD_KEYS = ("inner_folds", "overfit_penalty", "resampling_inner_folds_epochs")
_FAMILY_KEYS = ("cv_best_models_ci_alpha", "cv_fbm_ci_method")
_BY_CROSS_VALIDATION = ("select.fitness_function", (None, "cv", "r2"))
_DEPENDENT_KEYS: dict[str, tuple[str, tuple[Any, ...]]] = {
    "select.penalty": _BY_CROSS_VALIDATION,
    "select.folds": _BY_CROSS_VALIDATION,
    "select.shuffle": _BY_CROSS_VALIDATION,
    "select.tournament_size": ("select.selection_method", ("tournament",)),
    "select.rank_based": ("select.selection_method", ("proportional", "hybrid")),
    "select.inheritance_prob": ("select.crossover_method", ("uniform",)),
    "select.switch_prob": ("select.crossover_method", ("correlated",)),
    "partition.smoothing": ("partition.fitness_folds", ()),
    "resc.model": ("resc.classifier", ()),
    "resc.learner": ("resc.classifier", ()),
    "resc.ensemble_size": ("resc.classifier", ()),
    "ga.forced_diversity_epochs": ("ga.forced_diversity_pct", ()),
    "ga.random_sampling_epochs": ("ga.random_sampling_pct", ()),
    "general.user_penalties_weight": ("data.feature_annotations", ()),
    "data.feature_minimal_log_abs_bayes_factor": ("data.feature_selection_method", ("bayesian_fisher",)),
    "voting.specialized_sensitivity_threshold": ("voting.specialized", ()),
    "voting.specialized_specificity_threshold": ("voting.specialized", ()),
}
"""Key -> the one that switches it on, and the values that do. Without any, all but 0, false and empty do."""


def used_parameters(summary: Summary, config: Config) -> dict[str, list[str]]:
    """The method's own keys, and those of the common sections that it read and that were changed. Files go by name."""
    found = {name: summary.reading.get(name) or getattr(config.cv, name) for name in ("group_by", "order_by")}
    found["outer_folds"] = summary.cv_folds or config.cv.outer_folds
    config = config.model_copy(update={"cv": config.cv.model_copy(update=found)})
    general = config.general
    own: list[str] = [general.task]
    stated = {"general.task", "general.seed", "cv.outer_folds", "cv.repeats"}
    if general.task == "signature":
        own = [general.algo, *["voting"] * config.voting.vote, *["importance"] * config.importance.compute_importance]
        stated |= {"general.algo", "general.language", "general.data_type"}
        stated |= {
            f"data.feature_{name}" for name in ("minimal_prevalence_pct", "selection_method", "maximal_adj_pvalue")
        }

    used: dict[str, list[str]] = {}
    for section, values in config.plain().items():
        for name, value in values.items():
            dotted = f"{section}.{name}"
            is_changed = section in ("general", "data", "cv") and value != fields_of(section)[name].default
            if (section in own or dotted in stated or is_changed) and _had_a_part(dotted, value, config):
                used.setdefault(section, []).append(printable(f"{name}: {_spelled(dotted, value)}"))
    return used


def _had_a_part(dotted: str, value: Any, config: Config) -> bool:
    section, name = dotted.split(".")
    if dotted in INCIDENTAL_KEYS or value in (None, "", [], {}):
        return False
    if section == "cv" and name in _INNER_FOLD_KEYS:
        return bool(config.cv.overfit_penalty)
    if section == "cv" and name not in (*_GROUPING_KEYS, *_FAMILY_KEYS):
        return config.general.cv
    if dotted in _DEPENDENT_KEYS:
        switch, values = _DEPENDENT_KEYS[dotted]
        return config.value(switch) in values if values else bool(config.value(switch))
    if dotted == "data.holdout_ratio":
        return not config.data.Xtest
    return not name.startswith("threshold_ci") or bool(config.general.threshold_ci_n_bootstrap)


def _spelled(dotted: str, value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={part}" for name, part in value.items())
    parts = value if isinstance(value, list) else [value]
    if dotted.removeprefix("data.") in FILE_KEYS:
        parts = [PurePath(path).name for path in parts]
    return ", ".join(str(part).lower() if isinstance(part, bool) else str(part) for part in parts)
