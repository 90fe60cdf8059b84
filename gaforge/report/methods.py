"""What a run did, as a paragraph for a paper."""

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.report import verdict
from gaforge.runs.display import class_names, metric_name, shown
from gaforge.runs.summary import Findings, Summary

_KINDS = {"counts": "read counts", "relative": "relative abundances", "intensities": "intensities"}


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
