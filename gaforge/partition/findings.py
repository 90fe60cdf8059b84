"""What a partition reports, and in which words."""

from dataclasses import dataclass

from gaforge.config import Config
from gaforge.runs.display import Grid, class_names, columns_grid, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables

_OWN_COLUMNS = 5
"""Of centroids.csv, before those of the features."""
_SHOWN_FEATURES = 4


@dataclass
class BestPartition(Best):
    distance: str
    threshold: float | None = None
    """The probability from which the positive class is predicted, if the nearest prototype does not decide."""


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

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        return [_prototypes(tables, "Prototypes, with the columns that weigh most", _SHOWN_FEATURES)]

    def report_grids(self, tables: Tables) -> list[Grid]:
        return [_prototypes(tables, "Prototypes, on the columns that have a weight", None)]


def _prototypes(tables: Tables, title: str, most_features: int | None) -> Grid:
    features = tables("features.csv") or {}
    centroids = tables("centroids.csv") or {}
    own = list(centroids)[:_OWN_COLUMNS]
    weighted = [str(name) for name, weight in zip(features["feature"], features["weight"], strict=True) if weight > 0]
    # Runs of 0.1.0 list each level of a text column, as COLUMN=LEVEL.
    names = dict.fromkeys(name if name in centroids else name.partition("=")[0] for name in weighted)
    titles = [f"{name}_feature" if name in own else name for name in names][:most_features]
    return columns_grid({name: centroids[name] for name in [*own, *titles] if name in centroids}, title)
