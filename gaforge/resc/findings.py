"""What a resampling reports, and in which words."""

from dataclasses import dataclass, field
from typing import ClassVar

from gaforge.config import Config
from gaforge.runs.display import Grid, class_names, columns_grid, metric_name, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables
from gaforge.stats.metrics import Metrics
from gaforge.targets.breakdown import Estimate

SAVED_MODEL = "saved_model"
UNPAIRED = "unpaired"
"""The saved model's learners, trained on single rows."""
_LEARNER_WORDS = {"network": "neural network", "logistic": "logistic regression", "boosting": "boosted trees"}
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
    learners: dict[str, float] = field(default_factory=dict)
    """Each one's share of the saved model's weights."""


@dataclass(kw_only=True)
class ResamplingFindings(Findings):
    best: BestSet
    comparison: dict[str, Metrics]
    """Each method's mean of a metric, and its standard deviation as METRIC_sd."""
    pairing_gain: dict[str, Estimate] = field(default_factory=dict)
    """Metric -> the saved model's lead over the unpaired one."""
    compared_learner: str | None = None
    """That of the choices of Set_N and the resampling baselines."""

    contested_metrics: ClassVar[tuple[str, ...]] = ("auc", "average_precision", "balanced_accuracy", "f1")

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        lines = [
            f"Least overlap: {best.method}, {shown(best.overlap)}",
            f"Set_N has {best.k:,} rows, which gives {best.pairs:,} pairs.",
        ]
        if best.model:
            kind = "an ensemble over several sets" if best.model == "ensemble" else "one classifier on that set"
            shares = ", ".join(f"{learner} {share:.0%}" for learner, share in best.learners.items())
            kind += f" ({shares})" if shares else ""
            names = class_names(summary.classes, config)
            lines.append(
                f"Saved model: {kind}. It predicts {names[best.rare_class]} from a probability of {shown(best.threshold)}."
            )
            if not best.rare_class:
                lines.append(
                    f"Scores and metrics refer to {names[1]}, the common class. --positive-class changes that."
                )
        return lines

    def verdict_lines(self) -> list[str]:
        if not self.pairing_gain:
            return []
        gains = " and ".join(f"{metric_name(metric)} by {_change(gain)}" for metric, gain in self.pairing_gain.items())
        helps = any(gain.low > 0 for gain in self.pairing_gain.values())
        harms = any(gain.high < 0 for gain in self.pairing_gain.values())
        answer = (
            "Pairing does harm here" if harms else "Pairing helps here" if helps else "Nothing shows that pairing helps"
        )
        return [f"{answer}: against the same learners on single rows, it changed {gains}."]

    def brief_grid(self, summary: Summary, tables: Tables) -> Grid:
        if not self.comparison:
            return _sets(tables)
        metrics = [name for name in self.contested_metrics if name in self.comparison[SAVED_MODEL]]
        order = sorted(self.comparison, key=lambda name: (name != SAVED_MODEL, -self.comparison[name].get("auc", 0)))
        rows = [
            [name.replace("_", " "), *(shown(self.comparison[name].get(metric)) for metric in metrics)]
            for name in order
        ]
        return Grid("", ["on the same folds", *map(metric_name, metrics)], rows)

    def method_sentences(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        sentences = [
            "The classes were rebalanced by concatenating pairs of rows of one class (Re-SC; Shi et al., 2022)."
        ]
        learners = ", ".join(_LEARNER_WORDS[name] for name in best.learners or ["network"])
        if best.model == "ensemble":
            sentences.append(
                f"The classifier is an ensemble ({learners}) of members trained on pairs, each with its own sample of the "
                "majority, and on single rows; left-out rows weighed the members and calibrated the probability."
            )
        else:
            sentences.append(
                f"The {best.k:,} majority rows that are paired were chosen for least class overlap ({best.method})."
            )
            sentences += [f"One classifier ({learners}) was trained on those pairs."] * bool(best.model)
        if best.model:
            sentences.append(f"A sample is called rare from a probability of {shown(best.threshold)}.")
        if gain := self.pairing_gain.get("auc"):
            sentences.append(
                f"Against the same learners without pairs, the out-of-fold AUC changed by {_change(gain)}."
            )
        return sentences

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        return [_sets(tables), *self.report_grids(tables)]

    def report_grids(self, tables: Tables) -> list[Grid]:
        if not self.comparison:
            return []
        metrics = [name for name in self.comparison[SAVED_MODEL] if not name.endswith("_sd")]
        best_first = sorted(self.comparison.items(), key=lambda item: -item[1].get("balanced_accuracy", 0))
        rows = [
            [name.replace("_", " "), *(_with_spread(figures, metric) for metric in metrics)]
            for name, figures in best_first
        ]
        learner = self.compared_learner or "network"
        title = (
            f"On the same held-out folds, mean ± standard deviation; sets and resamplers train the {learner} learner"
        )
        return [Grid(title, ["method", *map(metric_name, metrics)], rows)]

    def own_baselines(self) -> list[str]:
        return list(self.comparison)


def _change(gain: Estimate) -> str:
    return f"{gain.estimate:+.3f} (95% interval {gain.low:+.3f} to {gain.high:+.3f})"


def _sets(tables: Tables) -> Grid:
    results = tables("results.csv") or {}
    sets = {name: results[name] for name in _SHOWN_COLUMNS if name in results}
    count = sum(fit is not None for fit in results["fit"])
    return columns_grid(sets, "Choices of Set_N; lower is better", count)


def _with_spread(figures: Metrics, metric: str) -> str:
    return " ± ".join(f"{figures[name]:.3f}" for name in (metric, f"{metric}_sd") if name in figures)
