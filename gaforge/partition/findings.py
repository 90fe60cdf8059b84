"""What a partition reports, and in which words."""

import itertools
from dataclasses import dataclass

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.runs.display import Grid, class_names, columns_grid, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables

_OWN_COLUMNS = 5
"""Of centroids.csv, before those of the features."""


@dataclass
class BestPartition(Best):
    distance: str
    threshold: float | None = None
    """The probability from which the positive class is predicted, if the nearest prototype does not decide."""
    slope: float | None = None
    intercepts: list[float] | None = None
    """A class's probability goes with exp(its intercept − slope × its distance)."""


@dataclass(kw_only=True)
class PartitionFindings(Findings):
    best: BestPartition

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        distance = f"weighted {self.best.distance.capitalize()} distance"
        rule = f"A row gets the class of the nearest, by {distance}."
        if self.best.threshold is not None:
            positive = class_names(summary.classes, config)[1]
            rule = f"A row is called {positive} from a probability of {shown(self.best.threshold)}, which follows from its {distance} to them."
        return [f"{self.best.k} prototypes on {len(summary.best.features)} of {summary.n_features} columns", rule]

    def brief_grid(self, summary: Summary, tables: Tables) -> Grid:
        """The largest cell of each class first, then the second largest of each."""
        grid = _prototypes(tables)
        rows_by_class: dict[str, list[list[str]]] = {}
        for row in grid.rows:
            rows_by_class.setdefault(row[1], []).append(row)
        rows = [row for rank in itertools.zip_longest(*rows_by_class.values()) for row in rank if row]
        header, *rows = ([*row[: _OWN_COLUMNS - 1], *row[_OWN_COLUMNS:]] for row in [grid.header, *rows])
        return Grid("", header, rows)

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        return [_prototypes(tables)]

    def method_sentences(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        search = "a genetic search"
        if config.partition.refine:
            search += " with gradient refinement, whose settings were tuned on rows held out inside the fit"
        decision = "the class of the nearest prototype"
        if best.threshold is not None:
            decision = f"the positive class from a distance-based probability of {shown(best.threshold)}"
        return [
            f"A nearest-prototype classifier of at most {config.partition.max_centroids} prototypes was found by {search}.",
            f"It has {best.k} prototypes on {len(summary.best.features)} columns, with a weighted "
            f"{best.distance.capitalize()} distance, and gives a sample {decision}.",
        ]

    def report_grids(self, tables: Tables) -> list[Grid]:
        return [_prototypes(tables)]


def _prototypes(tables: Tables) -> Grid:
    features = tables("features.csv") or {}
    centroids = tables("centroids.csv") or {}
    own = list(centroids)[:_OWN_COLUMNS]
    weighted = [str(name) for name, weight in zip(features["feature"], features["weight"], strict=True) if weight > 0]
    if "scale" in features:
        weighted.sort(key=lambda name: -_separation(name, features, centroids))
    # Runs of 0.1.0 list each level of a text column, as COLUMN=LEVEL.
    names = dict.fromkeys(name if name in centroids else name.partition("=")[0] for name in weighted)
    titles = [f"{name}_feature" if name in own else name for name in names]
    columns = {name: centroids[name] for name in own}
    columns |= {
        name: [cell if isinstance(cell, str) else f"{cell:.7g}" for cell in centroids[name]]
        for name in titles
        if name in centroids
    }
    return columns_grid(
        columns, "Prototypes, on the columns that have a weight; those that tell them apart most come first"
    )


def _separation(name: str, features: Columns, centroids: Columns) -> float:
    """The most that a column adds to the distance between two prototypes."""
    row = [str(feature) for feature in features["feature"]].index(name)
    values = centroids[f"{name}_feature" if name in list(centroids)[:_OWN_COLUMNS] else name]
    scale = features["scale"][row]
    is_text = scale is None or scale != scale
    return features["weight"][row] * (len(set(values)) > 1 if is_text else (max(values) - min(values)) / scale)
