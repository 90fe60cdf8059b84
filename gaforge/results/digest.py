"""A summary in words and small tables, for the terminal and the report alike."""

from dataclasses import dataclass
from typing import Any

from gaforge.config import Config
from gaforge.results.display import metric_name, shown

Summary = dict[str, Any]
_SHOWN_METRICS = (
    *("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "mcc", "coverage"),
    *("r2", "rmse", "mae", "pearson", "spearman"),
)


@dataclass
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]


def class_name(summary: Summary, config: Config, code: int) -> str:
    label, names = summary["classes"][code], config.data.classes
    return shown(f"{names[int(label)]} ({label})" if label in ("0", "1") and int(label) < len(names) else label)


def verdict(summary: Summary) -> list[str]:
    """What is known about performance on unseen samples."""
    test = summary["best"]["test"]
    if not test:
        return ["No held-out estimate: the figures below are from the training samples and overstate performance."]
    metric = next(iter(test))
    return [f"Test {metric_name(metric)} {shown(test[metric])}, on {summary['n_test']:,} held-out samples."]


def model_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    lines = [f"Best model: {best['language']} × {best['data_type']}, {best['k']} features", shown(best["formula"])]
    lines.append(
        f"{class_name(summary, config, 1)} if score >= {float(best['threshold'])!r}, else {class_name(summary, config, 0)}"
    )
    return lines


def metric_grid(summary: Summary) -> Grid:
    columns = {"test": summary["best"]["test"], "train": summary["best"]["train"]}
    columns = {title: metrics for title, metrics in columns.items() if metrics}
    metrics = [name for name in _SHOWN_METRICS if any(name in found for found in columns.values())]
    rows = [[metric_name(name), *(shown(found.get(name)) for found in columns.values())] for name in metrics]
    return Grid("Performance", ["", *columns], rows)


def notes(summary: Summary, config: Config) -> list[str]:
    lines = []
    if fbm := summary["fbm"]:
        commonest = ", ".join(
            f"{shown(name)} {share:.0%}" for name, share in list(fbm["features"].items())[:8] if share
        )
        lines.append(f"FBM: {fbm['size']:,} models ({fbm['method']}, alpha {fbm['alpha']:g}). Commonest: {commonest}.")
    lines.append(
        f"{summary['n_train']:,} training samples; {summary['n_preselected']:,} of {summary['n_features']:,} features "
        f"searched; {summary['evaluations']:,} candidates scored."
    )
    if summary["interrupted"]:
        lines.append("The run was interrupted: this is the best found so far.")
    return lines
