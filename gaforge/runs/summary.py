"""summary.json: what every run reports, and the place of a task's own findings in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.config.common import TaskName
from gaforge.runs.display import Grid
from gaforge.stats.metrics import Intervals, Metrics, leading
from gaforge.targets import OutcomeKind
from gaforge.targets.breakdown import Breakdown, Estimate


@dataclass
class Assessment:
    """Of one saved model."""

    features: list[str]
    train: Metrics | None = None
    test: Metrics | None = None
    test_intervals: Intervals = field(default_factory=dict)
    cv: Metrics | None = None
    cv_intervals: Intervals = field(default_factory=dict)


@dataclass
class PermutationTest:
    metric: str
    observed: float
    p_value: float
    shuffled: list[float | None]
    of_gain: bool = False
    """Whether the figures are the gain over the covariates."""


@dataclass
class Stability:
    index: float | None
    mean_k: float
    in_every_fold: int


@dataclass
class DepthSignal:
    auc: float
    higher_in: str


@dataclass
class Adjusted:
    """What a signature adds to the covariates, on held-out samples."""

    columns: list[str]
    split: str
    covariates: Metrics
    combined: Metrics
    metric: str
    gain: Estimate | None


@dataclass
class StudyFacts:
    samples: int
    sizes: dict[str, int] | None
    """Of its classes, or its events and censored samples."""
    intervals: Intervals


@dataclass(kw_only=True)
class Summary:
    format_version: int
    versions: dict[str, str]
    task: TaskName
    seed: int
    target: str
    outcome: OutcomeKind
    classes: list[str] | None
    n_train: int
    n_test: int
    n_unlabelled: int = 0
    """Samples that were only predicted: without a usable label, weight or values."""
    n_imputed: int = 0
    """Missing numbers of the training samples."""
    n_features: int
    n_preselected: int
    evaluations: int
    leading_metrics: list[str]
    """The first that some samples define is their headline."""
    chance: Metrics
    """What guessing would give."""
    best: Assessment
    jury: Assessment | None = None
    breakdown: Breakdown | None = None

    cv: Metrics | None = None
    cv_intervals: Intervals = field(default_factory=dict)
    cv_folds: int = 0
    cv_folds_measured: int = 0
    cv_repeats: int = 0
    cv_forward: bool = False
    baselines: dict[str, Metrics] = field(default_factory=dict)
    baseline_intervals: dict[str, Intervals] = field(default_factory=dict)
    annotation_columns: dict[str, float] = field(default_factory=dict)
    """Each annotation's own held-out figure in the leading metric, best first."""
    permutation: PermutationTest | None = None
    stability: Stability | None = None
    depth: DepthSignal | None = None
    adjusted: Adjusted | None = None
    by_study: dict[str, Metrics] = field(default_factory=dict)
    studies: dict[str, StudyFacts] = field(default_factory=dict)
    study_matrix: dict[str, dict[str, Metrics]] = field(default_factory=dict)
    """The study that was learned from -> the one that was tested -> its metrics."""

    reading: dict[str, Any] = field(default_factory=dict)
    """What `inspect` prints."""
    namesakes: dict[str, str] = field(default_factory=dict)
    fingerprint: str = ""
    interrupted: bool = False
    seconds: float = 0.0

    def leading(self, metrics: Metrics | None) -> str:
        return leading(metrics or {}, self.leading_metrics)


@dataclass
class Best:
    fit: float | None
    k: int


@dataclass
class ReportRow:
    n_models: int
    k: float | None
    fit: float | None
    by_split: dict[str, Metrics | None]


Tables = Callable[[str], Columns | None]
"""A file's name -> its table, if the run has it."""


@dataclass(kw_only=True)
class Findings(ABC):
    """What only one task reports, with its own words for it. In the file its fields stand among the summary's."""

    best: Best

    contested_metrics: ClassVar[tuple[str, ...]] = ()
    """Those on which a baseline's win is said, if not just the leading one."""

    @abstractmethod
    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        """A title, then the model."""

    @abstractmethod
    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        """The results, for details.txt."""

    @abstractmethod
    def method_sentences(self, summary: Summary, config: Config) -> list[str]:
        """How the model was found and what it is, for a paper."""

    def brief_lines(self, summary: Summary, config: Config) -> list[str]:
        """As `model_lines`, for one screen."""
        return self.model_lines(summary, config)

    def brief_grid(self, summary: Summary, tables: Tables) -> Grid | None:
        """With the rows and columns that matter most first, since a screen may cut off the rest."""
        return None

    def cautions(self, summary: Summary) -> list[str]:
        """What a reader of the model should worry about."""
        return []

    def later_command(self) -> str:
        """The one that takes a new table."""
        return "predict"

    def verdict_lines(self) -> list[str]:
        """What else the held-out samples showed."""
        return []

    def model_grids(self, summary: Summary) -> list[Grid]:
        """Those that belong with the model's lines."""
        return []

    def report_grids(self, tables: Tables) -> list[Grid]:
        return []

    def notes(self, summary: Summary) -> list[str]:
        return []

    def own_baselines(self) -> list[str]:
        """Those that its own grids show."""
        return []

    def report_rows(self, summary: Summary) -> dict[str, ReportRow]:
        """For report.csv."""
        return {"best_model": ReportRow(1, self.best.k, self.best.fit, by_split(summary.best))}


def by_split(model: Assessment) -> dict[str, Metrics | None]:
    return {"train": model.train, "test": model.test, "cv": model.cv}


def as_plain(summary: Summary, findings: Findings) -> dict[str, Any]:
    plain = asdict(summary)
    for name, value in asdict(findings).items():
        plain[name] = plain[name] | value if plain.get(name) else value
    return plain
