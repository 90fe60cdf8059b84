"""A summary in words and small tables, for the terminal and the report alike."""

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import Grid, class_names, metric_name, shown
from gaforge.runs.summary import Findings, Summary
from gaforge.stats.metrics import METRICS, Intervals, Metrics
from gaforge.targets.breakdown import Breakdown

_WIDEST_CONFUSION = 10
"""With more classes it is left to summary.json."""


def verdict(summary: Summary, findings: Findings, config: Config) -> list[str]:
    """What is known about performance on unseen samples."""
    best = summary.best
    if best.train is None:
        return ["No classifier was trained. A low overlap alone does not make a better one."]
    lines = []
    if summary.cv:
        lines += _estimate("Out-of-fold", summary.cv, summary.cv_intervals, f"the mean of {_folds(summary)}", summary)
    if best.test:
        lines += _estimate("Test", best.test, best.test_intervals, f"on {summary.n_test:,} held-out samples", summary)
    lines += _study_lines(summary) + _gain_lines(summary) + findings.verdict_lines()
    if test := summary.permutation:
        ending = "." if test.p_value <= 0.05 else ": by this test the result cannot be told from chance."
        lines.append(
            f"Permutation test{' of the gain' * test.of_gain}: p = {test.p_value:.3g} over {len(test.shuffled):,} shuffles of the labels{ending}"
        )
    if not lines:
        interrupted = "The cross-validation was interrupted; --resume finishes it."
        remedy = interrupted if config.general.cv else "Add --cv to get one."
        lines.append(f"No held-out estimate: training figures overstate performance. {remedy}")
    return lines + _hazard_lines(summary) + _winning_baselines(summary, findings) + _confounders(summary)


def _folds(summary: Summary) -> str:
    unit = "studies" if summary.reading.get("study") else "folds"
    folds = f"{summary.cv_repeats} × " * (summary.cv_repeats > 1) + f"{summary.cv_folds} held-out {unit}"
    folds += ", each predicted from its past" * summary.cv_forward
    total = summary.cv_repeats * summary.cv_folds
    measured = summary.cv_folds_measured
    return f"the {measured} of {folds} that define it" if total > measured >= total / 2 else folds


def with_interval(estimate: float, low: float, high: float) -> str:
    return f"{shown(estimate)} (95% interval {shown(low)} to {shown(high)})"


def _estimate(kind: str, metrics: Metrics, intervals: Intervals, basis: str, summary: Summary) -> list[str]:
    metric = summary.leading(metrics)
    if metric not in intervals:
        return [f"{kind} {metric_name(metric)} {shown(metrics[metric])}, {basis}."]
    low, high = intervals[metric]
    lines = [f"{kind} {metric_name(metric)} {with_interval(metrics[metric], low, high)}, {basis}."]
    chance = summary.chance.get(metric)
    if chance is not None and high < chance:
        lines.append(f"That is no better than guessing, which would give {chance:.2g}: the whole interval lies below.")
    elif chance is not None and low <= chance:
        by_shuffles = kind != "Test" and (test := summary.permutation) and test.p_value <= 0.05 and not test.of_gain
        claim = "The interval includes chance" if by_shuffles else "That cannot be told from chance"
        lines.append(f"{claim}: guessing would give {chance:.2g}.")
    return lines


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
    metric, gain, columns = adjusted.metric, adjusted.gain, listing(map(shown, adjusted.columns))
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
    if gain.low <= 0 and summary.permutation and summary.permutation.p_value <= 0.05:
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
            f"{total} alone separates the classes, with AUC {shown(depth.auc)} (higher in {shown(depth.higher_in)}). "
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


def performance_grids(summary: Summary, findings: Findings, config: Config) -> list[Grid]:
    if not summary.best.train:
        return []
    by_class = breakdown_grids(summary.breakdown, class_names(summary.classes, config), pools_studies(summary))
    return [_metric_grid(summary, findings), *by_class, *_study_grids(summary)]


def _metric_grid(summary: Summary, findings: Findings) -> Grid:
    columns = {"out-of-fold": summary.cv, "test": summary.best.test, "train": summary.best.train}
    if jury := summary.jury:
        columns |= {"jury out-of-fold": jury.cv, "jury test": jury.test, "jury train": jury.train}
    if adjusted := summary.adjusted:
        columns |= {"covariates alone": adjusted.covariates, "with covariates": adjusted.combined}
    others = [name for name in summary.baselines if name not in findings.own_baselines()]
    columns |= {name.replace("_", " "): summary.baselines[name] for name in others}
    measured = {title: metrics for title, metrics in columns.items() if metrics}
    rows = [
        [metric.label, *(shown(found.get(name)) for found in measured.values())]
        for name, metric in METRICS.items()
        if metric.in_overview and any(name in found for found in measured.values())
    ]
    return Grid("Performance", ["", *measured], rows)


def _study_grids(summary: Summary) -> list[Grid]:
    if not summary.by_study:
        return []
    metric = summary.leading(summary.cv)
    rows = []
    for name, metrics in summary.by_study.items():
        facts = summary.studies[name]
        interval = " to ".join(map(shown, facts.intervals.get(metric, ())))
        rows.append(
            [
                shown(name),
                shown(facts.samples),
                *map(shown, (facts.sizes or {}).values()),
                shown(metrics.get(metric)),
                interval,
            ]
        )
    header = ["held out", "samples", *map(shown, facts.sizes or ()), metric_name(metric), "95% interval"]
    grids = [Grid("By study", header, rows)]
    if matrix := summary.study_matrix:
        rows = [
            [f"{number} {shown(name)}", *(shown(found.get(other, {}).get(metric)) for other in matrix)]
            for number, (name, found) in enumerate(matrix.items(), 1)
        ]
        header = ["trained on", *(f"in {number}" for number in range(1, len(matrix) + 1))]
        grids.append(Grid(f"{metric_name(metric)} of one study's model in each other", header, rows))
    return grids


def breakdown_grids(breakdown: Breakdown | None, labels: list[str], is_pooled: bool = False) -> list[Grid]:
    """`is_pooled` says that the samples are of several studies, whose own survival would decide a median."""
    if breakdown is None:
        return []
    where = "training samples, which overstate performance" if breakdown.split == "train" else breakdown.split
    grids = []
    if breakdown.by_class and breakdown.confusion:
        rows = [
            [label, *map(shown, (figures.samples, figures.recall, figures.auc)), *(f"{count:.7g}" for count in counts)]
            for label, figures, counts in zip(labels, breakdown.by_class.values(), breakdown.confusion, strict=True)
        ]
        header = ["true class", "samples", "recall", "AUC", *(f"called {label}" for label in labels)]
        width = len(header) if len(labels) <= _WIDEST_CONFUSION else -len(labels)
        grids.append(Grid(f"By class ({where})", header[:width], [row[:width] for row in rows]))
    if breakdown.risk_groups:
        rows = [
            [name, shown(group.samples), shown(group.events), shown(group.median_survival) or "not reached"]
            for name, group in breakdown.risk_groups.items()
        ]
        header = ["", "samples", "events", *["median survival"] * (not is_pooled)]
        grids.append(Grid(f"Risk groups ({where})", header, [row[: len(header)] for row in rows]))
    return grids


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
    if summary.interrupted:
        lines.append("The run was interrupted: this is the best found so far.")
    return lines
