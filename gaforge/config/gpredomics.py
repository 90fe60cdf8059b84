"""What a Gpredomics file means in gaforge's terms. Nothing past the loading of a file knows of this."""

from collections.abc import Iterator, Mapping
from typing import Any

from gaforge.config.section import folded

DEFAULTS: dict[str, Any] = {
    "general.language": ["bin"],
    "general.data_type": ["raw"],
    "data.holdout_ratio": 0.2,
    "data.gpredomics_labels": True,
}
"""Of a file that names no task, where they differ from gaforge's."""

RENAMED = {
    "general.epsilon": "data_type_epsilon",
    "general.datatype_epsilon": "data_type_epsilon",
    "general.user_feature_penalties_weight": "user_penalties_weight",
    "data.pvalue_method": "feature_selection_method",
    **{f"{section}.k{end}": f"k_{end}" for section in ("ga", "sa", "ils", "aco") for end in ("min", "max")},
    "beam.kmin": "k_start",
    "beam.kmax": "k_stop",
    "beam.best_models_ci_alpha": "best_models_criterion",
    "importance.n_permutations_oob": "n_permutations_mda",
}
"""Its other spellings -> the key in the same section."""

UNUSED_THERE = (
    "data.n_validation_samples",
    "ga.n_epochs_before_global",
    "ga.kpenalty",
    "ga.feature_importance_permutations",
    "ga.keep_all_generations",
    "mcmc.save_trace_outdir",
)
UNUSED_HERE = (
    "general.gpu",
    "gpu.fallback_to_cpu",
    "gpu.memory_policy",
    "gpu.max_total_memory_mb",
    "gpu.max_buffer_size_mb",
    "ils.snapshot_interval",
)
INERT = (*UNUSED_THERE, *UNUSED_HERE)
SECTIONS = ("gpu", "experimental")
"""Those without a key that has any effect."""

_TRUE = ("true", "yes", "on", "1", "t", "y")


def inert_key(section: str, name: str) -> str | None:
    return next((dotted for dotted in INERT if folded(dotted) == folded(f"{section}.{name}")), None)


def inert_names(section: str) -> Iterator[str]:
    return (dotted.partition(".")[2] for dotted in INERT if dotted.startswith(f"{section}."))


def is_on(inert: Mapping[str, Any], dotted: str, default: bool = False) -> bool:
    return default if inert.get(dotted) is None else folded(str(inert[dotted])) in _TRUE


def without_inert(sections: Mapping[str, Any]) -> dict[str, Any]:
    """For a stored parameter file, in which earlier releases listed them."""
    return {
        section: {name: value for name, value in keys.items() if f"{section}.{name}" not in INERT}
        for section, keys in sections.items()
        if section not in SECTIONS
    }
