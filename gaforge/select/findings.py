"""What a selection reports, and in which words."""

from dataclasses import dataclass

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import Grid, results_grid, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables

_CRITERIA = {"r2": "R²", "r2_penalized": "penalised R²", "aic": "AIC", "bic": "BIC"}


@dataclass
class BestSubset(Best):
    scoring: str
    r2: float | None = None
    r2_penalized: float | None = None
    aic: float | None = None
    bic: float | None = None
    cv_score: float | None = None
    cv_score_penalized: float | None = None
    formula: str | None = None


@dataclass
class Inclusion:
    subsets: int
    features: dict[str, float]
    """Each one's share of the best subsets."""


@dataclass(kw_only=True)
class SelectionFindings(Findings):
    best: BestSubset
    inclusion: Inclusion

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        figures = {title: getattr(self.best, name) for name, title in _CRITERIA.items()}
        figures[self.best.scoring] = self.best.cv_score
        criteria = ", ".join(f"{title} {shown(value)}" for title, value in figures.items() if value is not None)
        return [
            f"Selected {self.best.k} of {summary.n_features:,} features",
            ", ".join(map(shown, summary.best.features)),
            f"Search criteria, from the rows that chose them: {criteria}",
        ]

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        return [results_grid(tables("results.csv") or {}, "features", config)]

    def notes(self, summary: Summary) -> list[str]:
        shares = listing((f"{shown(name)} {share:.0%}" for name, share in self.inclusion.features.items()), 20)
        return [f"Among the best {self.inclusion.subsets} subsets: {shares}."]
