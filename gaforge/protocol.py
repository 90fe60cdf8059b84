"""What a task offers to the rest of gaforge."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.evolution.context import Context
from gaforge.runs.model import Model
from gaforge.runs.summary import Findings
from gaforge.stats.metrics import Intervals, Metrics, mean_metrics
from gaforge.targets import Prediction
from gaforge.targets.breakdown import Estimate

UNLISTED = "unlisted "
"""Starts the name of a rival whose figures are for its task alone."""


@dataclass
class Description:
    """A task's part of the run folder."""

    results: Columns
    history: list[dict[str, Any]]
    findings: Findings
    evaluations: int
    tables: dict[str, Columns] = field(default_factory=dict)
    streams: dict[str, Iterator[str]] = field(default_factory=dict)
    """Files too large to hold in memory."""
    plots: dict[str, Any] = field(default_factory=dict)
    """What the report draws that no table holds."""
    baselines: dict[str, Metrics] = field(default_factory=dict)
    """The task's own."""
    n_preselected: int | None = None


@dataclass
class Folds:
    """What a cross-validation found; empty if there was none."""

    metrics: dict[str, list[Metrics]] = field(default_factory=dict)
    """Each model's and rival's held-out metrics, fold by fold."""
    shares: list[dict[str, Any]] = field(default_factory=list)
    leading: str = ""
    """The metric to judge by."""
    intervals: Callable[[str], Intervals] = lambda model: {}
    lead: Callable[[str, str], Estimate | None] = lambda rival, metric: None
    """The best model's over a rival, fold by fold."""

    def mean(self, model: str) -> Metrics:
        return mean_metrics(self.metrics.get(model, []))


class Predictor(Protocol):
    """A model that is measured, and need not be saved."""

    def predict(self, data: Dataset) -> Prediction: ...


class Fitted(ABC):
    """The outcome of a task's fit: all learning has happened."""

    models: dict[str, Model]
    """`best`; `jury` where there is one; and with covariates `covariates` for them alone, and `combined`."""
    leading_metrics: tuple[str, ...] = ()
    """Those that suit this model, before the task's own."""
    holds_gil = True
    """Whether such fits spend much of their time in Python, and so gain from processes over threads."""

    @abstractmethod
    def describe(self, test: Dataset | None, folds: Folds) -> Description: ...

    def rivals(self) -> Mapping[str, Predictor]:
        """In a fold: further models to measure on the same held-out samples."""
        return {}

    def fold_share(self, held_out: Dataset) -> dict[str, Any]:
        """In a fold: plain data for the whole run's `describe`. It has no bearing on the estimate."""
        return {}


class Task(Protocol):
    """The module `gaforge.<task>.task`. Beside it, `figures` has the list FIGURES for the report."""

    FINDINGS: type[Findings]

    def target_kind(self, config: Config) -> TargetKind: ...

    def leading_metrics(self, config: Config) -> tuple[str, ...]:
        """Those to lead with where the target has them, before its own choice."""

    def check(self, train: Dataset, test: Dataset | None, config: Config) -> None:
        """Refuse unusable data, before any search."""

    def fit(self, train: Dataset, config: Config, context: Context) -> Fitted: ...

    def load_model(self, plain: Any) -> Model: ...


def task_named(name: str) -> Task:
    # Imported on demand: start-up is a large part of a run.
    return cast(Task, importlib.import_module(f"gaforge.{name}.task"))
