"""A summary in words and small tables, for the terminal and the report alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Columns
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


def columns_grid(columns: Columns, title: str = "", most: int | None = None) -> Grid:
    """The first rows of a table, without its empty columns."""

    def text(name: str, cell: object) -> str:
        whole = shown(cell)
        return whole[:59] + "…" if name in ("formula", "features") and len(whole) > 60 else whole

    cells = {
        name: [text(name, cell) for cell in np.asarray(column[:most], dtype=object)] for name, column in columns.items()
    }
    cells = {shown(name): column for name, column in cells.items() if any(column) or name == "prediction"}
    return Grid(title, list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def class_name(summary: Summary, config: Config, code: int) -> str:
    label, names = summary["classes"][code], config.data.classes
    return shown(f"{names[int(label)]} ({label})" if label in ("0", "1") and int(label) < len(names) else label)


def verdict(summary: Summary, config: Config) -> list[str]:
    """What is known about performance on unseen samples."""
    best, lines = summary["best"], []
    if best["train"] is None:
        return ["No classifier was trained. A low overlap alone does not make a better one."]
    if summary["cv"]:
        folds = f"{summary['cv_repeats']} × " * (summary["cv_repeats"] > 1) + f"{summary['cv_folds']} held-out folds"
        folds += ", each predicted from its past" * summary.get("cv_forward", False)
        total, measured = summary["cv_repeats"] * summary["cv_folds"], summary["cv_folds_measured"]
        folds = f"the {measured} of {folds} that define it" if total > measured >= total / 2 else folds
        lines += _estimate("Out-of-fold", summary["cv"], summary["cv_intervals"], f"the mean of {folds}", summary)
    if best["test"]:
        lines += _estimate(
            "Test", best["test"], best["test_intervals"], f"on {summary['n_test']:,} held-out samples", summary
        )
    if test := summary.get("permutation"):
        ending = "." if test["p_value"] <= 0.05 else ": by this test the result cannot be told from chance."
        lines.append(
            f"Permutation test: p = {test['p_value']:.3g} over {len(test['shuffled']):,} shuffles of the labels{ending}"
        )
    if not lines:
        remedy = (
            "The cross-validation was interrupted; --resume finishes it."
            if config.general.cv
            else "Add --cv to get one."
        )
        lines.append(f"No held-out estimate: training figures overstate performance. {remedy}")
    return lines + _winning_baselines(summary) + _confounders(summary)


def _chance(metric: str, summary: Summary) -> float | None:
    levels = {"auc": 0.5, "balanced_accuracy": 0.5, "r2": 0.0, "pearson": 0.0, "spearman": 0.0}
    return summary["commonest_class_share"] if metric == "accuracy" else levels.get(metric)


def _estimate(
    kind: str, metrics: dict[str, float], intervals: dict[str, Any], basis: str, summary: Summary
) -> list[str]:
    metric = next(iter(metrics))
    if metric not in intervals:
        return [f"{kind} {metric_name(metric)} {shown(metrics[metric])}, {basis}."]
    low, high = intervals[metric]
    lines = [
        f"{kind} {metric_name(metric)} {shown(metrics[metric])} (95% interval {shown(low)} to {shown(high)}), {basis}."
    ]
    chance = _chance(metric, summary)
    if chance is not None and high < chance:
        lines.append(f"That is no better than guessing, which would give {chance:.2g}: the whole interval lies below.")
    elif chance is not None and low <= chance:
        by_shuffles = kind != "Test" and (summary.get("permutation") or {}).get("p_value", 1) <= 0.05
        claim = "The interval includes chance" if by_shuffles else "That cannot be told from chance"
        lines.append(f"{claim}: guessing would give {chance:.2g}.")
    return lines


def _beats_chance(baseline: str, summary: Summary) -> bool:
    """In the leading metric, by the baseline's own interval."""
    metric = next(iter(summary["cv"]))
    interval = summary.get("baseline_intervals", {}).get(baseline, {}).get(metric)
    return interval is not None and interval[0] > (_chance(metric, summary) or 0.0)


def _winning_baselines(summary: Summary) -> list[str]:
    if not summary["cv"]:
        return []
    lines, ours = [], summary["cv"]
    baselines = {name: figures for name, figures in summary["baselines"].items() if _beats_chance(name, summary)}
    for metric in (
        ("auc", "average_precision", "balanced_accuracy", "f1") if summary["task"] == "resc" else list(ours)[:1]
    ):
        rivals = {name: figures[metric] for name, figures in baselines.items() if metric in figures}
        if rivals and metric in ours and round(max(rivals.values()), 3) > round(ours[metric], 3):
            name = max(rivals, key=rivals.__getitem__)
            figures = f"{shown(rivals[name])} against {shown(ours[metric])}"
            lines.append(f"A baseline wins on {metric_name(metric)}: {name.replace('_', ' ')}, {figures}.")
    return lines


def _confounders(summary: Summary) -> list[str]:
    lines = []
    if depth := summary.get("depth"):
        total = "Read depth" if summary["reading"]["kind"] == "counts" else "A sample's total"
        lines.append(
            f"{total} alone separates the classes, with AUC {shown(depth['auc'])} (higher in {shown(depth['higher_in'])}). "
            "The signature may be measuring how the samples were processed."
        )
    metric = next(iter(summary["cv"] or {}), "")
    if metric in (annotations := summary["baselines"].get("annotations", {})):
        line = f"The sample annotations alone give {metric_name(metric)} {shown(annotations[metric])}"
        if _beats_chance("annotations", summary):
            chance, alone = _chance(metric, summary) or 0.0, summary["annotation_columns"]
            lead = max(alone.values(), default=chance) - chance
            carriers = listing(
                f"{shown(name)} {shown(figure)}" for name, figure in alone.items() if figure - chance >= lead / 2
            )
            lines.append(f"{line}, so they may confound the signature. By themselves: {carriers}.")
        else:
            lines.append(
                f"{line}, which is not clearly above chance." if "baseline_intervals" in summary else f"{line}."
            )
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
        if not best["rare_class"]:
            lines.append(
                f"Scores and metrics refer to {class_name(summary, config, 1)}, the common class. --positive-class changes that."
            )
    return lines


def _signature_lines(summary: Summary, config: Config) -> list[str]:
    best = summary["best"]
    lines = [f"Best model: {best['language']} × {best['data_type']}, {best['k']} features", shown(best["formula"])]
    if not summary["classes"]:
        return [
            *lines,
            f"{shown(summary['target'] or 'prediction')} = {float(best['slope'])!r} × score + {float(best['intercept'])!r}",
        ]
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
    columns |= {
        name.replace("_", " "): figures
        for name, figures in summary["baselines"].items()
        if name not in summary.get("comparison", ())
    }
    columns = {title: metrics for title, metrics in columns.items() if metrics}
    metrics = [name for name in _SHOWN_METRICS if any(name in found for found in columns.values())]
    rows = [[metric_name(name), *(shown(found.get(name)) for found in columns.values())] for name in metrics]
    return Grid("Performance", ["", *columns], rows)


def _with_spread(figures: dict[str, Any], metric: str) -> str:
    return " ± ".join(f"{figures[name]:.3f}" for name in (metric, f"{metric}_sd") if figures.get(name) is not None)


def comparison_grid(summary: Summary) -> Grid:
    compared = summary["comparison"]
    metrics = [name for name in compared["saved_model"] if not name.endswith("_sd")]
    rows = [
        [name.replace("_", " "), *(_with_spread(figures, metric) for metric in metrics)]
        for name, figures in sorted(compared.items(), key=lambda item: -item[1].get("balanced_accuracy", 0))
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
    if frequencies := summary["best"].get("selection_frequency"):
        ordered = sorted(frequencies.items(), key=lambda item: -item[1])
        lines.append(
            f"Chosen in this share of the resamples: {listing((f'{shown(name)} {share:.0%}' for name, share in ordered), 20)}."
        )
    if (stability := summary.get("stability")) and stability["index"] is not None:
        lines.append(
            f"Feature stability across folds: {stability['index']:.2f} (1 is identical, 0 random); "
            f"{stability['in_every_fold']} features are in every fold's model."
        )
    if chains := summary.get("mcmc"):
        ending = (
            "features.csv has the inclusion probabilities"
            if chains.get("converged", True)
            else "They disagree, so there are no inclusion probabilities"
        )
        lines.append(f"R̂ over {chains['chains']} chains: {shown(chains['r_hat'])}. {ending}.")
    if merge := summary.get("cv_fbm"):
        lines.append(f"The folds' FBMs merge into {merge['size']:,} models; their figures in cv_fbm.csv are in-sample.")
    lines.append(
        f"{summary['n_train']:,} training samples; {summary['n_preselected']:,} of {summary['n_features']:,} features "
        f"searched; {summary['evaluations']:,} candidates scored."
    )
    if summary["interrupted"]:
        lines.append("The run was interrupted: this is the best found so far.")
    return lines
