"""Figures of a signature's features and population."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from gaforge.arrays import Array
from gaforge.report import history, performance, survival
from gaforge.report.drawing import (
    BLUE,
    GREY,
    RED,
    Drawn,
    bars,
    canvas,
    class_labels,
    colour,
    held_out_only,
    legend,
    name_rows,
    serves,
    split_words,
)
from gaforge.report.performance import MOST_POINTS
from gaforge.report.stored import StoredRun
from gaforge.runs.display import metric_name, shown
from gaforge.stats.ranks import midranks

_ROW_HEIGHT = 0.72
_LANGUAGES = ("bin", "pow2", "ratio", "ter")
_DASHES = {"raw": ":", "prev": "--", "log": "-", "zscore": "-."}


@serves("binary")
@held_out_only
def scores(run: StoredRun) -> Drawn | None:
    part = run.held_out()
    best = run.findings.best
    classes = run.summary.classes or []
    figure, axes = canvas()
    caption = split_words(run)
    if not run.summary.cv:
        values = part["score"]
        title = "Score"
        axes.axhline(best.threshold, color="black", linestyle="--", linewidth=0.9)
        if best.reject_from is not None:
            axes.axhspan(best.reject_from, best.reject_to, color=GREY, alpha=0.15, linewidth=0)
        caption += f" The dashed line is the threshold, {shown(best.threshold)}, set on the training samples."
    elif f"p_{classes[1]}" in part:
        values = part[f"p_{classes[1]}"]
        title = f"Probability of {class_labels(run)[1]}"
    else:
        values = np.empty(len(part["score"]))
        title = "Percentile of the score in its fold"
        for rows in (part["fold"] == fold for fold in np.unique(part["fold"])):
            values[rows] = 100 * (midranks(part["score"][rows]) - 0.5) / rows.sum()
        caption += " Each fold's model has its own scale."
    for code, name in enumerate(classes):
        if len(own := values[part["truth"] == name]):
            _box_with_points(axes, own, code)
    axes.set_xticks([0, 1], class_labels(run))
    axes.set(xlim=(-0.6, 1.6), ylabel=title)
    return Drawn("Scores by class", caption, figure)


def _box_with_points(axes: Any, values: Array, code: int) -> None:
    lines = {"medianprops": {"color": "black"}, "boxprops": {"color": GREY}, "whiskerprops": {"color": GREY}}
    axes.boxplot([values], positions=[code], widths=0.6, showfliers=False, showcaps=False, **lines)
    some = values[:: 1 + len(values) // MOST_POINTS]
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(some))
    axes.scatter(code + jitter, some, 10, colour(code), alpha=0.6, linewidths=0)


def family(run: StoredRun) -> Drawn | None:
    if "fbm" not in run.plots:
        return None
    fbm = run.plots["fbm"]
    figure, axes = canvas(rows=len(fbm["features"]) + 1)
    cells = (np.arange(len(fbm["ranks"]) + 1) - 0.5, np.arange(len(fbm["features"]) + 1) - 0.5)
    axes.pcolormesh(
        *cells,
        fbm["signs"],
        cmap=ListedColormap([BLUE, "#f3f3f3", RED]),
        vmin=-1,
        vmax=1,
        edgecolors="white",
        linewidth=0.3,
    )
    name_rows(axes, fbm["features"])
    ticks = np.unique(np.linspace(0, len(fbm["ranks"]) - 1, 5).astype(int))
    axes.set_xticks(ticks, [f"{fbm['ranks'][tick]:,}" for tick in ticks])
    axes.set(xlabel="Rank of the model", frame_on=False)
    legend(figure, [Patch(color=RED), Patch(color=BLUE)], ["Raises the score", "Lowers it"])
    caption = f"Its commonest features, in {len(fbm['ranks'])} of its {run.findings.fbm.size:,} models, evenly spaced by rank."
    return Drawn("Family of Best Models", caption, figure)


def frequency(run: StoredRun) -> Drawn:
    features = run.table("features.csv")
    resampled = "selection_frequency" in features
    shares = features["selection_frequency" if resampled else "fbm_prevalence"]
    top = np.argsort(-shares, kind="stable")[: min(25, int(np.count_nonzero(shares)))]
    axis = "Share of the resamples' signatures" if resampled else "Share of the Family of Best Models"
    confirmed = features.get("confirmed", np.zeros(len(shares)))[top]
    names = [
        f"{name} *" if is_confirmed else name
        for name, is_confirmed in zip(features["feature"][top], confirmed, strict=True)
    ]
    figure = bars(names, list(shares[top]), list(features["in_best"][top]), axis)
    figure.axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    return Drawn(
        "Selection frequency",
        "Blue features are in the best model." + " * marks the confirmed ones." * bool(confirmed.any()),
        figure,
    )


def abundance(run: StoredRun) -> Drawn | None:
    """Presence is drawn only for abundances, where a zero means that a feature was not found."""
    if not (found := run.plots.get("abundance")):
        return None
    has_presence = np.min(found.get("prevalence", 1)) < 1
    widths = [3, 2] if has_presence else [1]
    figure, panels = canvas(len(widths), len(found["features"]) + 2, sharey=True, width_ratios=widths, squeeze=False)
    level = panels[0, 0]
    presence = panels[0, -1]
    count = len(found["quartiles"])
    handles = []
    lowest = np.inf
    for code in range(count):
        low, middle, high = np.array([part or [np.nan] * 3 for part in found["quartiles"][code]]).T
        lowest = np.nanmin([lowest, *low])
        heights = np.arange(len(middle)) + _ROW_HEIGHT * ((code + 0.5) / count - 0.5)
        spans = [middle - low, high - middle]
        handles.append(
            level.errorbar(middle, heights, xerr=spans, fmt="o", color=colour(code), markersize=3, linewidth=1)
        )
        if has_presence:
            presence.barh(heights, found["prevalence"][code], _ROW_HEIGHT / count, color=colour(code))
    name_rows(level, found["features"])
    level.grid(axis="x")
    legend(figure, handles, class_labels(run))
    caption = "The model's features in the training samples, which chose them: median and quartiles"
    if "prevalence" not in found:
        level.set_xlabel("Standardised value")
        return Drawn("Values by class", f"{caption}.", figure)
    if 0 < lowest < np.inf:
        level.set_xscale("log")
        level.xaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())
    level.set_xlabel("Value where present")
    if has_presence:
        presence.set(xlabel="Present in", xlim=(0, 1), xticks=[0, 0.5, 1])
        presence.xaxis.set_major_formatter(PercentFormatter(1))
        presence.tick_params(axis="y", length=0)
    return Drawn(
        "Abundance by class", f"{caption} of the non-zero values{', and their share' * int(has_presence)}.", figure
    )


def by_size(run: StoredRun) -> Drawn | None:
    if not (sizes := run.findings.by_size):
        return None
    k, estimate, low, high = np.array([(size.k, size.estimate, size.low, size.high) for size in sizes], dtype=float).T
    metric = run.summary.leading(run.summary.cv)
    figure, axes = canvas()
    axes.fill_between(k, low, high, color=BLUE, alpha=0.15, linewidth=0)
    lines = {"Score card": axes.plot(k, estimate, "o-", color=BLUE, markersize=3)[0]}
    lines["Saved size"] = axes.axvline(run.findings.best.k, color=GREY, linestyle=":")
    if run.summary.jury and run.summary.jury.cv:
        lines["Jury"] = axes.axhline(run.summary.jury.cv[metric], color=RED, linestyle="--", linewidth=1)
    legend(figure, list(lines.values()), list(lines))
    axes.set(xlabel="Features on the card", ylabel=f"Out-of-fold {metric_name(metric)}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    caption = (
        "The same folds at each size, with 95% intervals. The figure of a size that you pick here is a little too high."
    )
    return Drawn("Held-out performance against size", caption, figure)


def fit_by_size(run: StoredRun) -> Drawn | None:
    if run.findings.best.card:
        return None
    results = run.table("results.csv")
    figure, axes = canvas()
    handles = []
    languages = sorted(set(results["language"]))
    for code, language in enumerate(languages):
        fit, k = (results[name][results["language"] == language] for name in ("fit", "k"))
        sizes, best = np.unique(k, return_index=True)
        handles += axes.plot(sizes, fit[best], "o-", color=colour(code), markersize=2.5, linewidth=1)
    handles.append(
        axes.scatter(results["k"][0], results["fit"][0], 90, facecolors="none", edgecolors="black", zorder=3)
    )
    legend(figure, handles, [*languages, "Best"], 5)
    axes.set(xlabel="Features in the model, k", ylabel="Fit")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return Drawn(
        "Fit against size",
        "Each language's best model of each size. Fit is the search's own score, not performance.",
        figure,
    )


def convergence(run: StoredRun) -> Drawn:
    table = run.table("history.csv")
    steps = table["generation"]
    figure, axes = canvas()
    lines = {}
    for name, values in table.items():
        language, _, data_type = name.partition("_")
        if language in _LANGUAGES:
            style = {"color": colour(_LANGUAGES.index(language)), "linestyle": _DASHES[data_type]}
            line = axes.plot(steps, values, linewidth=1.2, marker="." * (len(steps) == 1), **style)[0]
            lines[f"{language} × {data_type}"] = line
    for code, name in enumerate(name for name in table if name.startswith("chain_")):
        lines[name.replace("_", " ")] = axes.plot(steps, table[name], color=colour(code), linewidth=0.7)[0]
    if run.findings.mcmc:
        caption = "The chains of the best model's data type, after the burn-in. They should overlap."
        return history.progress(figure, lines, "Sweep", "Log posterior", caption)
    if not lines:
        lines["Best expert"] = axes.plot(steps, table["best_fit"], color=BLUE, marker=".")[0]
        caption = "The log likelihood per sample of the jury's best expert so far, on the samples that its resamples left out."
        return history.progress(figure, lines, "Boosting step", "Fit", caption)
    if run.config.general.algo == "stable":  # of formats 1 and 2
        caption = "Each niche's mean out-of-bag fit at the largest size."
        return history.progress(figure, lines, "Resamples done", "Fit", caption)
    return history.progress(figure, lines, "Generation", "Fit", history.OWN_SCORE)


FIGURES = [
    performance.roc,
    performance.class_roc,
    survival.kaplan_meier,
    performance.predicted,
    performance.calibration,
    performance.class_calibration,
    scores,
    serves("multiclass")(performance.confusion),
    by_size,
    abundance,
    frequency,
    family,
    fit_by_size,
    convergence,
]
