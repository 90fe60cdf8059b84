"""Figures of a signature's features and population."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter, PercentFormatter

from gaforge.results.report.drawing import BLUE, RED, Drawn, bars, canvas, class_labels, colour, legend, name_rows
from gaforge.results.report.stored import StoredRun


def family(run: StoredRun) -> Drawn:
    fbm, (figure, axes) = run.plots["fbm"], canvas(rows=len(run.plots["fbm"]["features"]) + 1)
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
    caption = f"Its commonest features, in {len(fbm['ranks'])} of its {run.summary['fbm']['size']:,} models, evenly spaced by rank."
    return Drawn("Family of Best Models", caption, figure)


def frequency(run: StoredRun) -> Drawn:
    features = run.table("features.csv")
    resampled = "selection_frequency" in features
    shares = features["selection_frequency" if resampled else "fbm_prevalence"]
    top = np.argsort(-shares, kind="stable")[: min(25, int(np.count_nonzero(shares)))]
    axis = "Share of the resamples' signatures" if resampled else "Share of the Family of Best Models"
    figure = bars(list(features["feature"][top]), list(shares[top]), list(features["in_best"][top]), axis)
    figure.axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    return Drawn("Selection frequency", "Blue features are in the best model.", figure)


def abundance(run: StoredRun) -> Drawn | None:
    if not (found := run.plots.get("abundance")):
        return None
    figure, (level, presence) = canvas(2, len(found["features"]) + 2, sharey=True, width_ratios=[3, 2])
    rows, handles, lowest = np.arange(len(found["features"])), [], np.inf
    for code in (0, 1):
        low, middle, high = np.array([part or [np.nan] * 3 for part in found["quartiles"][code]]).T
        offset, lowest = rows + 0.36 * code - 0.18, np.nanmin([lowest, *low])
        level.errorbar(
            middle, offset, xerr=[middle - low, high - middle], fmt="o", color=colour(code), markersize=3, linewidth=1
        )
        handles.append(presence.barh(offset, found["prevalence"][code], 0.36, color=colour(code)))
    if 0 < lowest < np.inf:
        level.set_xscale("log")
        level.xaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())
    name_rows(level, found["features"])
    level.set_xlabel("Value where present")
    level.grid(axis="x")
    presence.set(xlabel="Present in", xlim=(0, 1), xticks=[0, 0.5, 1])
    presence.xaxis.set_major_formatter(PercentFormatter(1))
    presence.tick_params(axis="y", length=0)
    legend(figure, handles, class_labels(run))
    return Drawn(
        "Abundance by class",
        "The best model's features in the training samples: median and quartiles of the non-zero values, and their share.",
        figure,
    )


def fit_by_size(run: StoredRun) -> Drawn:
    results, (figure, axes) = run.table("results.csv"), canvas()
    handles, languages = [], sorted(set(results["language"]))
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
