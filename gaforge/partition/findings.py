"""What a partition reports, and in which words."""

from dataclasses import dataclass

from gaforge.config import Config
from gaforge.runs.display import Grid, columns_grid
from gaforge.runs.summary import Best, Findings, Summary, Tables

_OWN_COLUMNS = 5
"""Of centroids.csv, before those of the features."""
_SHOWN_FEATURES = 4


@dataclass
class BestPartition(Best):
    distance: str


@dataclass(kw_only=True)
class PartitionFindings(Findings):
    best: BestPartition

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        return [
            f"{self.best.k} prototypes",
            f"A row gets the class of the nearest, by weighted {self.best.distance.capitalize()} distance.",
        ]

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        by_weight = (tables("features.csv") or {})["feature"]
        weightiest = {name.partition("=")[0] for name in by_weight[:_SHOWN_FEATURES]}
        columns = enumerate((tables("centroids.csv") or {}).items())
        prototypes = {name: cells for place, (name, cells) in columns if place < _OWN_COLUMNS or name in weightiest}
        return [columns_grid(prototypes, "Prototypes, with the columns that weigh most")]

    def report_grids(self, tables: Tables) -> list[Grid]:
        return [columns_grid(tables("centroids.csv") or {}, "Prototypes")]
