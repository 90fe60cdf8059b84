"""A summary in words, for the terminal and the report alike."""

from typing import NamedTuple

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import metric_name, shown
from gaforge.runs.summary import Findings, Summary
from gaforge.stats.metrics import Intervals, Metrics

_SIGNIFICANT = 0.05
_UNSTABLE = 0.4
"""Nogueira's index. Below this, agreement is usually called poor."""


def estimates(summary: Summary, findings: Findings, config: Config) -> list[str]:
    """What is known about performance on unseen samples, the headline first."""
    if summary.best.train is None:
        return ["No classifier was trained. A low overlap alone does not make a better one."]
    lines = [_estimate(held_out, summary) for held_out in _held_out(summary)]
    lines += _study_lines(summary) + _gain_lines(summary) + findings.verdict_lines()
    if test := summary.permutation:
        ending = "." if test.p_value <= _SIGNIFICANT else ": by this test the result cannot be told from chance."
        shuffles = f"{len(test.shuffled):,} shuffles of the labels"
        lines.append(f"Permutation test{' of the gain' * test.of_gain}: p = {test.p_value:.3g} over {shuffles}{ending}")
    if not lines:
        interrupted = "The cross-validation was interrupted; --resume finishes it."
        remedy = interrupted if config.general.cv else "Add --cv to get one."
        lines.append(f"No held-out estimate: training figures overstate performance. {remedy}")
    return lines + _hazard_lines(summary) + _rival_lines(summary, findings)


def worries(summary: Summary, findings: Findings, config: Config) -> list[str]:
    lines = ["The run was interrupted: this is the best found so far."] * summary.interrupted
    lines += [line for held_out in _held_out(summary) for line in _near_chance(held_out, summary)]
    for kind, metrics, _, _ in _held_out(summary):
        if (rejected := 1 - metrics.get("coverage", 1.0)) > 0:
            lines.append(f"{rejected:.0%} of the {kind.lower()} samples get no class, and only the AUC counts them.")
    lines += _winning_baselines(summary, findings) + _confounders(summary) + findings.cautions(summary)
    stability = summary.stability
    # Among few features, folds that choose nearly all of them agree no better than chance would.
    is_selective = stability and 2 * stability.mean_k <= summary.n_features
    if stability and is_selective and stability.index is not None and stability.index < _UNSTABLE:
        lines.append(
            f"Other samples would give other features: their stability across folds is {stability.index:.2f} of 1."
        )
    return lines


class _HeldOut(NamedTuple):
    kind: str
    metrics: Metrics
    intervals: Intervals
    basis: str


def _held_out(summary: Summary) -> list[_HeldOut]:
    found = []
    if summary.cv:
        found.append(_HeldOut("Out-of-fold", summary.cv, summary.cv_intervals, f"the mean of {_folds(summary)}"))
    if test := summary.best.test:
        found.append(_HeldOut("Test", test, summary.best.test_intervals, f"on {summary.n_test:,} held-out samples"))
    return found


def _rival_lines(summary: Summary, findings: Findings) -> list[str]:
    metric = summary.leading(summary.cv)
    rivals = {name: summary.baselines.get(name) for name in ("lasso", "random_forest")}
    rivals["the jury"] = summary.jury.cv if summary.jury else None
    figures = [
        f"{name.replace('_', ' ')} {shown(found[metric])}"
        for name, found in rivals.items()
        if found and metric in found
    ]
    return [f"On the same folds: {', '.join(figures)}."] if figures else []


def _folds(summary: Summary) -> str:
    unit = "studies" if summary.reading.get("study") else "folds"
    folds = f"{summary.cv_repeats} × " * (summary.cv_repeats > 1) + f"{summary.cv_folds} held-out {unit}"
    folds += ", each predicted from its past" * summary.cv_forward
    total = summary.cv_repeats * summary.cv_folds
    measured = summary.cv_folds_measured
    return f"the {measured} of {folds} that define it" if total > measured >= total / 2 else folds


def with_interval(estimate: float, low: float, high: float) -> str:
    return f"{shown(estimate)} (95% interval {shown(low)} to {shown(high)})"


def _estimate(held_out: _HeldOut, summary: Summary) -> str:
    kind, metrics, intervals, basis = held_out
    metric = summary.leading(metrics)
    figure = with_interval(metrics[metric], *intervals[metric]) if metric in intervals else shown(metrics[metric])
    return f"{kind} {metric_name(metric)} {figure}, {basis}."


def _near_chance(held_out: _HeldOut, summary: Summary) -> list[str]:
    metric = summary.leading(held_out.metrics)
    chance = summary.chance.get(metric)
    if chance is None or metric not in held_out.intervals:
        return []
    low, high = held_out.intervals[metric]
    subject = f"The {held_out.kind.lower()} {metric_name(metric)}"
    if high < chance:
        return [f"{subject} is no better than guessing, which would give {chance:.2g}: the whole interval lies below."]
    if low > chance:
        return []
    test = summary.permutation
    by_shuffles = held_out.kind != "Test" and test and test.p_value <= _SIGNIFICANT and not test.of_gain
    claim = "The interval includes chance" if by_shuffles else f"{subject} cannot be told from chance"
    return [f"{claim}: guessing would give {chance:.2g}."]


def _study_lines(summary: Summary) -> list[str]:
    if not summary.by_study:
        return []
    metric = summary.leading(summary.cv)
    figures = {name: metrics[metric] for name, metrics in summary.by_study.items() if metric in metrics}
    lines = []
    if len(figures) > 1:
        low, high = (
            f"{shown(figures[name])} in {shown(name)}"
            for name in (pick(figures, key=figures.__getitem__) for pick in (min, max))
        )
        lines.append(f"From {low} to {high}.")
    if undefined := [shown(name) for name in summary.by_study if name not in figures]:
        lines.append(
            f"No {metric_name(metric)} for {listing(undefined)}, where the target does not vary, as with one class only."
        )
    return lines


def _gain_lines(summary: Summary) -> list[str]:
    if not (adjusted := summary.adjusted) or adjusted.metric not in adjusted.covariates:
        return []
    metric = adjusted.metric
    gain = adjusted.gain
    columns = listing(map(shown, adjusted.columns))
    line = (
        f"{adjusted.split.capitalize()} {metric_name(metric)} of {columns} alone {shown(adjusted.covariates[metric])}, "
        f"and with the signature {shown(adjusted.combined[metric])}"
    )
    if gain is None:
        return [f"{line}. There are too few held-out samples to say whether the signature adds anything."]
    answer = (
        f"The signature adds to {columns}."
        if gain.low > 0
        else f"Nothing shows that the signature adds anything to {columns}."
    )
    if gain.low <= 0 and summary.permutation and summary.permutation.p_value <= _SIGNIFICANT:
        answer = f"Whether the signature adds to {columns} is open: the interval includes 0, though few shuffles gain as much."
    return [f"{line}: a gain of {with_interval(**vars(gain))}.", answer]


def _hazard_lines(summary: Summary) -> list[str]:
    breakdown = summary.breakdown
    if not breakdown or not breakdown.hazard_ratio or breakdown.split == "train":
        return []
    ratio = with_interval(**vars(breakdown.hazard_ratio))
    basis = ", within studies" * pools_studies(summary)
    basis += f", not adjusted for {listing(map(shown, summary.adjusted.columns))}" if summary.adjusted else ""
    return [f"{breakdown.split.capitalize()} hazard ratio of high to low risk{basis}: {ratio}."]


def pools_studies(summary: Summary) -> bool:
    return bool(summary.by_study and summary.breakdown and summary.breakdown.split == "out-of-fold")


def _beats_chance(baseline: str, summary: Summary) -> bool:
    """In the leading metric, by the baseline's own interval."""
    metric = summary.leading(summary.cv)
    interval = summary.baseline_intervals.get(baseline, {}).get(metric)
    return interval is not None and interval[0] > summary.chance.get(metric, 0.0)


def _winning_baselines(summary: Summary, findings: Findings) -> list[str]:
    if not (ours := summary.cv):
        return []
    lines = []
    baselines = {name: figures for name, figures in summary.baselines.items() if _beats_chance(name, summary)}
    for metric in findings.contested_metrics or (summary.leading(ours),):
        rivals = {name: figures[metric] for name, figures in baselines.items() if metric in figures}
        if rivals and metric in ours and round(max(rivals.values()), 3) > round(ours[metric], 3):
            name = max(rivals, key=rivals.__getitem__)
            figures = f"{shown(rivals[name])} against {shown(ours[metric])}"
            lines.append(f"A baseline wins on {metric_name(metric)}: {name.replace('_', ' ')}, {figures}.")
    return lines


def _confounders(summary: Summary) -> list[str]:
    lines = []
    if depth := summary.depth:
        total = "Read depth" if summary.reading["kind"] == "counts" else "A sample's total"
        lines.append(
            f"{total} alone separates the classes beyond chance, with a training AUC of {shown(depth.auc)} (higher in {shown(depth.higher_in)}). "
            "The signature may be measuring how the samples were processed."
        )
    metric = summary.leading(summary.cv)
    if metric in (annotations := summary.baselines.get("annotations", {})):
        line = f"The sample annotations alone give {metric_name(metric)} {shown(annotations[metric])}"
        if _beats_chance("annotations", summary):
            chance = summary.chance.get(metric, 0.0)
            alone = summary.annotation_columns
            lead = max(alone.values(), default=chance) - chance
            carriers = listing(
                f"{shown(name)} {shown(figure)}" for name, figure in alone.items() if figure - chance >= lead / 2
            )
            lines.append(f"{line}, so they may confound the signature. By themselves: {carriers}.")
        else:
            lines.append(f"{line}, which is not clearly above chance." if summary.baseline_intervals else f"{line}.")
    return lines


def notes(summary: Summary, findings: Findings) -> list[str]:
    lines = findings.notes(summary)
    if (stability := summary.stability) and stability.index is not None:
        lines.append(
            f"Feature stability across folds: {stability.index:.2f} (1 is identical, 0 random); "
            f"{stability.in_every_fold} features are in every fold's model."
        )
    lines.append(
        f"{summary.n_train:,} training samples; {summary.n_preselected:,} of {summary.n_features:,} features "
        f"searched; {summary.evaluations:,} candidates scored."
    )
    return lines
