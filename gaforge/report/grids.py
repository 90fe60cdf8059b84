"""A summary's small tables, for details.txt and the report alike."""

from gaforge.config import Config
from gaforge.report.verdict import pools_studies
from gaforge.runs.display import Grid, class_names, metric_name, shown
from gaforge.runs.summary import Findings, Summary
from gaforge.stats.metrics import METRICS
from gaforge.targets.breakdown import Breakdown

_WIDEST_CONFUSION = 10
"""With more classes it is left to summary.json."""


def performance_grids(summary: Summary, findings: Findings, config: Config, with_training: bool = True) -> list[Grid]:
    """Without `with_training`, training figures are shown only where there are no others."""
    if not summary.best.train:
        return []
    by_class = breakdown_grids(summary.breakdown, class_names(summary.classes, config), pools_studies(summary))
    return [_metric_grid(summary, findings, with_training), *by_class, *_study_grids(summary)]


def _metric_grid(summary: Summary, findings: Findings, with_training: bool) -> Grid:
    columns = {"out-of-fold": summary.cv, "test": summary.best.test, "train": summary.best.train}
    if jury := summary.jury:
        columns |= {"jury out-of-fold": jury.cv, "jury test": jury.test, "jury train": jury.train}
    if adjusted := summary.adjusted:
        columns |= {"covariates alone": adjusted.covariates, "with covariates": adjusted.combined}
    others = [name for name in summary.baselines if name not in findings.own_baselines()]
    columns |= {name.replace("_", " "): summary.baselines[name] for name in others}
    measured = {title: metrics for title, metrics in columns.items() if metrics}
    held_out = {title: metrics for title, metrics in measured.items() if not title.endswith("train")}
    measured = measured if with_training or not held_out else held_out
    rows = [
        [metric.label, *(shown(found.get(name)) for found in measured.values())]
        for name, metric in METRICS.items()
        if metric.in_overview and any(name in found for found in measured.values())
    ]
    return Grid(
        "Performance" if held_out else "On the training samples, which overstate performance", ["", *measured], rows
    )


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
