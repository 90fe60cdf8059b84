"""What a resampling reports, and in which words."""

from dataclasses import dataclass
from typing import ClassVar

from gaforge.config import Config
from gaforge.runs.display import Grid, class_names, columns_grid, metric_name, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables
from gaforge.stats.metrics import Metrics

_SHOWN_COLUMNS = ("method", "selection", "crossover", "overlap", "N1", "N3", "CM_minority")


@dataclass
class BestSet(Best):
    method: str
    overlap: float
    pairs: int
    model: str | None = None
    """ensemble or single, if a classifier was trained."""
    threshold: float | None = None
    rare_class: int = 1


@dataclass(kw_only=True)
class ResamplingFindings(Findings):
    best: BestSet
    comparison: dict[str, Metrics]
    """Each method's mean of a metric, and its standard deviation as METRIC_sd."""

    contested_metrics: ClassVar[tuple[str, ...]] = ("auc", "average_precision", "balanced_accuracy", "f1")

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        lines = [
            f"Least overlap: {best.method}, {shown(best.overlap)}",
            f"Set_N has {best.k:,} rows, which gives {best.pairs:,} pairs.",
        ]
        if best.model:
            kind = "an ensemble over several sets" if best.model == "ensemble" else "one network on that set"
            names = class_names(summary.classes, config)
            lines.append(
                f"Saved model: {kind}. It predicts {names[best.rare_class]} from a probability of {shown(best.threshold)}."
            )
            if not best.rare_class:
                lines.append(
                    f"Scores and metrics refer to {names[1]}, the common class. --positive-class changes that."
                )
        return lines

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        results = tables("results.csv") or {}
        sets = {name: results[name] for name in _SHOWN_COLUMNS if name in results}
        count = sum(fit is not None for fit in results["fit"])
        return [columns_grid(sets, "Choices of Set_N; lower is better", count), *self.report_grids(tables)]

    def report_grids(self, tables: Tables) -> list[Grid]:
        if not self.comparison:
            return []
        metrics = [name for name in self.comparison["saved_model"] if not name.endswith("_sd")]
        best_first = sorted(self.comparison.items(), key=lambda item: -item[1].get("balanced_accuracy", 0))
        rows = [
            [name.replace("_", " "), *(_with_spread(figures, metric) for metric in metrics)]
            for name, figures in best_first
        ]
        title = "One classifier on the same held-out folds: mean ± standard deviation"
        return [Grid(title, ["method", *map(metric_name, metrics)], rows)]

    def own_baselines(self) -> list[str]:
        return list(self.comparison)


def _with_spread(figures: Metrics, metric: str) -> str:
    return " ± ".join(f"{figures[name]:.3f}" for name in (metric, f"{metric}_sd") if name in figures)
