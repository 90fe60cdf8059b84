"""What a run did, as a paragraph for a paper, and the parameters that had a part in it."""

from pathlib import PurePath
from typing import Any

from gaforge.config import Config
from gaforge.config.common import FILE_KEYS, INCIDENTAL_KEYS
from gaforge.config.schema import fields_of
from gaforge.errors import listing, printable
from gaforge.report import verdict
from gaforge.runs.display import class_names, metric_name, shown
from gaforge.runs.summary import Findings, Summary

_KINDS = {"counts": "read counts", "relative": "relative abundances", "intensities": "intensities"}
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


def methods_paragraph(summary: Summary, findings: Findings, config: Config) -> str:
    opening = f"The analysis was done with gaforge {summary.versions.get('gaforge', '')} (seed {summary.seed})."
    sentences = [opening, *_data(summary, config), *findings.method_sentences(summary, config)]
    sentences += _threshold(config) + _validation(summary, config)
    return " ".join(sentences)


def _data(summary: Summary, config: Config) -> list[str]:
    reading = summary.reading
    kind = _KINDS.get(reading.get("kind") or "")
    rank = reading.get("rank")
    described = ", ".join(filter(None, [kind, rank and rank != "all" and f"at the rank of {rank}"]))
    features = f"{summary.n_features:,} features" + f" ({described})" * bool(described)
    outcome = shown(summary.target) or "a number"
    if names := class_names(summary.classes, config):
        outcome = f"the class ({listing(names, 20)})"
    elif reading.get("time"):
        outcome = "the right-censored time to an event"
    sentences = [f"The training data had {summary.n_train:,} samples and {features}, and the outcome was {outcome}."]
    if summary.n_unlabelled:
        sentences.append(
            f"A further {summary.n_unlabelled:,} samples had no usable label, weight or values, and were left out."
        )
    if summary.n_imputed:
        value = "a value below the feature's lowest" if config.data.missing == "low" else "the feature's median"
        sentences.append(f"{summary.n_imputed:,} missing values were imputed by {value} in the training samples.")
    if reading.get("divided_by_totals"):
        sentences.append("Each sample was divided by its total.")
    if weight := reading.get("weight"):
        sentences.append(f"Samples were weighted by {shown(weight)}.")
    return sentences


def _threshold(config: Config) -> list[str]:
    section = "stable" if config.general.task == "signature" else config.general.task
    if recall := config.value(f"{section}.min_recall"):
        return [f"The threshold was set, within the training data, to find {recall:.0%} of the cases."]
    if cost := config.value(f"{section}.false_negative_cost"):
        return [f"The threshold counts a missed case as {cost:g} false alarms."]
    return []


def _validation(summary: Summary, config: Config) -> list[str]:
    if summary.best.train is None:
        return []
    if not (summary.cv or summary.best.test):
        return ["Performance on unseen samples was not estimated."]
    sentences = _cross_validation(summary, config) if summary.cv else []
    if summary.reading.get("groups"):
        column = shown(summary.reading.get("group_by"))
        together = f"Samples with the same {column}" if column else "Duplicated rows"
        sentences.append(f"{together} were never split between training and evaluation.")
    if test := summary.best.test:
        metric = summary.leading(test)
        figure = _figure(test[metric], summary.best.test_intervals.get(metric))
        source = "from a separate table" if config.data.Xtest else "that were set aside beforehand"
        sentences.append(f"On {summary.n_test:,} test samples {source}, the {metric_name(metric)} was {figure}.")
    if (adjusted := summary.adjusted) and adjusted.gain:
        gain = verdict.with_interval(**vars(adjusted.gain))
        columns = listing(map(shown, adjusted.columns), 20)
        sentences.append(
            f"Over {columns} alone, the {adjusted.split} gain in {metric_name(adjusted.metric)} was {gain}."
        )
    if permutation := summary.permutation:
        shuffles = len(permutation.shuffled)
        sentences.append(
            f"A permutation test of the whole procedure ({shuffles:,} shuffles) gave p = {permutation.p_value:.3g}."
        )
    return sentences


def _cross_validation(summary: Summary, config: Config) -> list[str]:
    assert summary.cv
    if summary.by_study:
        design = (
            f"leaving out each of {summary.cv_folds} {'studies' if summary.reading.get('study') else 'groups'} in turn"
        )
    elif summary.cv_forward:
        design = f"forward validation, in which each of {summary.cv_folds} periods was predicted from its past"
    else:
        design = f"{summary.cv_folds}-fold cross-validation" + f", repeated {summary.cv_repeats} times" * (
            summary.cv_repeats > 1
        )
    metric = summary.leading(summary.cv)
    figure = _figure(summary.cv[metric], summary.cv_intervals.get(metric))
    sentences = [
        f"Performance was estimated by {design}, with all preprocessing, selection and fitting redone inside each fold.",
        f"The mean out-of-fold {metric_name(metric)} was {figure}.",
    ]
    if metric in summary.cv_intervals:
        sentences.append(
            "The interval is Student's with the correction of Nadeau and Bengio (2003), and at least as wide as that of one "
            "test set of all samples."
        )
    rivals = [
        f"{name.replace('_', ' ')} {shown(found[metric])}"
        for name, found in summary.baselines.items()
        if metric in found
    ]
    if rivals:
        sentences.append(f"On the same folds the baselines reached: {', '.join(rivals)}.")
    return sentences


def _figure(estimate: float, interval: tuple[float, float] | None) -> str:
    return verdict.with_interval(estimate, *interval) if interval else shown(estimate)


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
