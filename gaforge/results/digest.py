"""A summary in words and small tables, for the terminal and the report alike."""

from dataclasses import dataclass
from typing import Any

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.results.display import metric_name, shown

Summary = dict[str, Any]
_SHOWN_METRICS = (
    *("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "mcc", "coverage"),
    *("average_precision", "brier"),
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
    lines = []
    if cv := summary["cv"]:
        metric = next(iter(cv))
        lines.append(f"Out-of-fold {metric_name(metric)} {shown(cv[metric])}, the mean over the held-out folds.")
    if test := summary["best"]["test"]:
        metric = next(iter(test))
        lines.append(f"Test {metric_name(metric)} {shown(test[metric])}, on {summary['n_test']:,} held-out samples.")
    if summary["best"]["train"] is None:
        return ["No classifier was trained. A low overlap alone does not make a better one."]
    return lines + _winning_baselines(summary) or [
        "No held-out estimate: training figures overstate performance. Add --cv to get one."
    ]


def _winning_baselines(summary: Summary) -> list[str]:
    lines, ours, baselines = [], summary["cv"] or {}, summary.get("baselines") or {}
    for metric in (
        ("auc", "average_precision", "balanced_accuracy", "f1") if summary["task"] == "resc" else list(ours)[:1]
    ):
        rivals = {name: figures[metric] for name, figures in baselines.items() if metric in figures}
        if rivals and round(max(rivals.values()), 3) > round(ours[metric], 3):
            name = max(rivals, key=rivals.__getitem__)
            figures = f"{shown(rivals[name])} against {shown(ours[metric])}"
            lines.append(f"A baseline wins on {metric_name(metric)}: {name.replace('_', ' ')}, {figures}.")
    return lines


def model_lines(summary: Summary, config: Config) -> list[str]:
    """A title, then the model."""
    return {
        "signature": _signature_lines,
        "select": _selection_lines,
        "partition": _partition_lines,
        "resc": _resampling_lines,
    }[summary["task"]](summary, config)


def _selection_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    lines = [f"Selected {best['k']} of {summary['n_features']:,} features", ", ".join(map(shown, best["features"]))]
    criteria = [
        f"{metric_name(name)} {shown(best[name])}"
        for name in ("r2", "r2_penalized", "aic", "bic")
        if best[name] is not None
    ]
    if "cv_score" in best:
        criteria.append(f"{best['scoring']} {shown(best['cv_score'])}")
    return [*lines, f"Search criteria, from the rows that chose them: {', '.join(criteria)}"]


def _partition_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    return [
        f"{best['k']} prototypes",
        f"A row gets the class of the nearest, by weighted {best['distance'].capitalize()} distance.",
    ]


def _resampling_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    lines = [
        f"Least overlap: {best['method']}, {shown(best['overlap'])}",
        f"Set_N has {best['k']:,} rows, which gives {best['pairs']:,} pairs.",
    ]
    if "model" in best:
        kind = "an ensemble over several sets" if best["model"] == "ensemble" else "one network on that set"
        rare = class_name(summary, config, best["rare_class"])
        lines.append(f"Saved model: {kind}. It predicts {rare} from a probability of {shown(best['threshold'])}.")
    return lines


def _signature_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    lines = [f"Best model: {best['language']} × {best['data_type']}, {best['k']} features", shown(best["formula"])]
    lines.append(
        f"{class_name(summary, config, 1)} if score >= {float(best['threshold'])!r}, else {class_name(summary, config, 0)}"
    )
    if best.get("reject_from") is not None:
        low, high = float(best["reject_from"]), float(best["reject_to"])
        lines[-1] = (
            f"{class_name(summary, config, 1)} if score > {high!r}, {class_name(summary, config, 0)} if score < {low!r}, else rejected"
        )
    return lines


def metric_grid(summary: Summary) -> Grid:
    best, jury = summary["best"], summary["jury"] or {}
    columns = {"out-of-fold": summary["cv"], "test": best["test"], "train": best["train"]}
    columns |= {"jury out-of-fold": jury.get("cv"), "jury test": jury.get("test"), "jury train": jury.get("train")}
    columns = {title: metrics for title, metrics in columns.items() if metrics}
    metrics = [name for name in _SHOWN_METRICS if any(name in found for found in columns.values())]
    rows = [[metric_name(name), *(shown(found.get(name)) for found in columns.values())] for name in metrics]
    return Grid("Performance", ["", *columns], rows)


def comparison_grid(summary: Summary) -> Grid:
    compared = summary["comparison"]
    metrics = [name for name in compared["saved_model"] if not name.endswith("_sd")]
    rows = [
        [name.replace("_", " "), *(f"{figures[metric]:.3f} ± {figures[f'{metric}_sd']:.3f}" for metric in metrics)]
        for name, figures in sorted(compared.items(), key=lambda item: -item[1]["balanced_accuracy"])
    ]
    return Grid(
        "One classifier on the same held-out folds: mean ± standard deviation",
        ["method", *map(metric_name, metrics)],
        rows,
    )


def notes(summary: Summary, config: Config) -> list[str]:
    lines = []
    if fbm := summary["fbm"]:
        commonest = ", ".join(
            f"{shown(name)} {share:.0%}" for name, share in list(fbm["features"].items())[:8] if share
        )
        lines.append(f"FBM: {fbm['size']:,} models ({fbm['method']}, alpha {fbm['alpha']:g}). Commonest: {commonest}.")
    if inclusion := summary.get("inclusion"):
        shares = listing((f"{shown(name)} {share:.0%}" for name, share in inclusion["features"].items()), 20)
        lines.append(f"Among the best {inclusion['subsets']} subsets: {shares}.")
    if jury := summary["jury"]:
        lines.append(
            f"Jury: {jury['size']:,} experts on {len(jury['features']):,} features; use it with predict --model jury."
        )
    if merge := summary.get("cv_fbm"):
        lines.append(f"The folds' FBMs merge into {merge['size']:,} models; their figures in cv_fbm.csv are in-sample.")
    lines.append(
        f"{summary['n_train']:,} training samples; {summary['n_preselected']:,} of {summary['n_features']:,} features "
        f"searched; {summary['evaluations']:,} candidates scored."
    )
    if summary["interrupted"]:
        lines.append("The run was interrupted: this is the best found so far.")
    return lines
