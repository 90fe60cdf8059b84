"""What a signature run reports, and in which words."""

from dataclasses import dataclass, field

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import Grid, columns_grid, cut_short, results_grid, shown
from gaforge.runs.summary import Best, Findings, ReportRow, Summary, Tables, by_split
from gaforge.stats.metrics import Metrics

_IMPORTANCE_COLUMNS = ("feature", "importance", "spread", "measured_on", "fbm_prevalence", "direction")
_EXPERT_COLUMNS = ("rank", "fit", "k", "language", "data_type")


@dataclass
class BestSignature(Best):
    language: str
    data_type: str
    formula: str
    rule: list[str]
    """From the score to a prediction, in words."""
    threshold: float | None = None
    reject_from: float | None = None
    reject_to: float | None = None
    slope: float | None = None
    intercept: float | None = None
    selection_frequency: dict[str, float] = field(default_factory=dict)


@dataclass
class Family:
    size: int
    method: str
    alpha: float
    features: dict[str, float]
    """The commonest, with their shares."""
    k: float | None = None
    """This and the following are means over its models, for report.csv."""
    fit: float | None = None
    train: Metrics | None = None
    test: Metrics | None = None


@dataclass
class MergedFamily:
    size: int
    best_fit_in_sample: float


@dataclass
class JuryMakeup:
    size: int
    method: str | None = None
    threshold: float | None = None
    window: float | None = None


@dataclass
class Convergence:
    chains: int
    r_hat: float | None
    r_hat_by_data_type: dict[str, float | None] = field(default_factory=dict)
    sweeps: int | None = None
    inclusion_gap: float | None = None
    converged: bool = True


@dataclass(kw_only=True)
class SignatureFindings(Findings):
    best: BestSignature
    fbm: Family
    preselection_fdr: float | None
    jury: JuryMakeup | None = None
    cv_fbm: MergedFamily | None = None
    mcmc: Convergence | None = None

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        return [f"Best model: {best.language} × {best.data_type}, {best.k} features", shown(best.formula), *best.rule]

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        grids = [results_grid(tables("results.csv") or {}, "formula", config)]
        shows_all = config.voting.complete_display
        if importance := tables("importance.csv"):
            columns = {name: importance[name] for name in _IMPORTANCE_COLUMNS}
            grids.append(columns_grid(columns, "Importance", None if shows_all else 20))
        if shows_all and (experts := tables("jury.csv")):
            columns = {name: experts[name] for name in _EXPERT_COLUMNS if name in experts}
            grids.append(columns_grid(columns | {"formula": list(map(cut_short, experts["formula"]))}, "Experts"))
        return grids

    def report_grids(self, tables: Tables) -> list[Grid]:
        return [columns_grid(tables("importance.csv") or {}, "Permutation importance", 30)]

    def notes(self, summary: Summary) -> list[str]:
        fbm = self.fbm
        commonest = ", ".join(f"{shown(name)} {share:.0%}" for name, share in list(fbm.features.items())[:8])
        lines = [f"FBM: {fbm.size:,} models ({fbm.method}, alpha {fbm.alpha:g}). Commonest: {commonest}."]
        if self.jury and summary.jury:
            makeup = f"{self.jury.size:,} experts on {len(summary.jury.features):,} features"
            lines.append(f"Jury: {makeup}; use it with predict --model jury.")
        if frequencies := self.best.selection_frequency:
            ordered = sorted(frequencies.items(), key=lambda item: -item[1])
            shares = listing((f"{shown(name)} {share:.0%}" for name, share in ordered), 20)
            lines.append(f"Chosen in this share of the resamples: {shares}.")
        if chains := self.mcmc:
            agree = "features.csv has the inclusion probabilities"
            ending = agree if chains.converged else "They disagree, so there are no inclusion probabilities"
            lines.append(f"R̂ over {chains.chains} chains: {shown(chains.r_hat)}. {ending}.")
        if merge := self.cv_fbm:
            lines.append(
                f"The folds' FBMs merge into {merge.size:,} models; their figures in cv_fbm.csv are in-sample."
            )
        return lines

    def report_rows(self, summary: Summary) -> dict[str, ReportRow]:
        fbm = self.fbm
        rows = super().report_rows(summary)
        rows["fbm"] = ReportRow(fbm.size, fbm.k, fbm.fit, {"train": fbm.train, "test": fbm.test})
        if self.jury and summary.jury:
            rows["jury"] = ReportRow(self.jury.size, None, None, by_split(summary.jury))
        return rows
