"""Held-out results by class or by risk group."""

from dataclasses import dataclass


@dataclass
class ClassFigures:
    samples: int
    recall: float | None
    auc: float | None
    """Against all other classes."""


@dataclass
class RiskGroup:
    samples: int
    events: int
    median_survival: float | None
    """None if over half outlive the follow-up."""


@dataclass
class Estimate:
    """With its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass
class Breakdown:
    split: str
    """out-of-fold, test or train."""
    by_class: dict[str, ClassFigures] | None = None
    confusion: list[list[float]] | None = None
    """A row for each true class, and a column for each predicted one."""
    risk_groups: dict[str, RiskGroup] | None = None
    hazard_ratio: Estimate | None = None
    """Of the high-risk group to the low-risk one."""

    def figures(self) -> dict[str, float | None]:
        """As named metrics."""
        found: dict[str, float | None] = {}
        for label, figures in (self.by_class or {}).items():
            found[f"recall_{label}"] = figures.recall
            found[f"auc_{label}"] = figures.auc
        if self.hazard_ratio:
            found["hazard_ratio"] = self.hazard_ratio.estimate
        return found
