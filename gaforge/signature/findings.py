"""What a signature run reports, and in which words."""

from dataclasses import dataclass, field

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import Grid, columns_grid, cut_short, metric_name, results_grid, shown
from gaforge.runs.summary import Best, Findings, ReportRow, Summary, Tables, by_split
from gaforge.signature.output import wording
from gaforge.stats.metrics import Metrics

_IMPORTANCE_COLUMNS = ("feature", "importance", "spread", "measured_on", "fbm_prevalence", "direction")
_MOST_MEDIANS = 3
_LONGEST_FORMULA = 400
_MOST_STUDIES = 12
_SHOWN_SIZES = (1, 2, 3, 5, 10, 15, 20, 50, 100, 200)
_EXPERT_COLUMNS = ("rank", "fit", "k", "language", "data_type")


@dataclass
class CardRow:
    feature: str
    points: list[int]
    """In each score."""
    typical: float
    spread: float | None
    direction: str
    """What a high value speaks for."""
    medians: list[float]
    selection_frequency: float
    confirmed: bool
    substitutes: list[str]


@dataclass
class Card:
    rows: list[CardRow]
    scores: list[str]
    """Their names, if there are several."""
    contrasts: list[str]
    """The sets of samples that the medians are of."""
    floor: float | None
    value: str
    """How a cell becomes a value, in words."""
    lookup: dict[str, list[float]]
    """Some scores, and what they mean."""

    def grids(self) -> list[Grid]:
        rows = self.rows
        columns = {"feature": [row.feature for row in rows]}
        for place, name in enumerate(self.scores or [""]):
            columns[f"points {name}".strip()] = [f"{row.points[place]:+}".replace("+0", "0") for row in rows]
        columns["typical"] = [repr(row.typical) for row in rows]
        columns["spread"] = ["" if row.spread is None else repr(row.spread) for row in rows]
        columns["high in"] = [row.direction for row in rows]
        for place, name in enumerate(self.contrasts if len(self.contrasts) <= _MOST_MEDIANS else ()):
            columns[f"median {name}"] = [f"{row.medians[place]:g}" for row in rows]
        columns["chosen"] = [f"{row.selection_frequency:.0%}" for row in rows]
        columns["confirmed"] = ["yes" if row.confirmed else "no" for row in rows]
        grids = [columns_grid(columns)]
        if self.lookup:
            (_, scores), *meanings = self.lookup.items()
            header = ["score", *(f"{score:g}" for score in scores)]
            grids.append(Grid("", header, [[shown(title), *map(shown, values)] for title, values in meanings]))
        return grids


@dataclass
class Direction:
    feature: str
    sign: int
    """In the signature."""
    by_study: dict[str, float | None]
    """The correlation of its ranks with the target; None where either does not vary."""

    @property
    def agreeing(self) -> int:
        return sum((lean or 0) * self.sign > 0 for lean in self.by_study.values())


@dataclass
class SizeFigures:
    """Out of fold, in the leading metric."""

    k: int
    estimate: float
    low: float | None
    high: float | None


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
    card: Card | None = None
    confirmed: list[str] | None = None
    """All that pass the false discovery test, on the card or not."""
    combined: list[str] = field(default_factory=list)
    """The model with the covariates, in words."""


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
    directions: list[Direction] = field(default_factory=list)
    by_size: list[SizeFigures] = field(default_factory=list)

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        if best.card:
            combined = ["With the covariates, as predict uses it:", *map(shown, best.combined)] * bool(best.combined)
            total = "each class's score" if best.card.scores else "score"
            title = f"Score card: {best.k} features, {sum(row.confirmed for row in best.card.rows)} confirmed"
            return [title, f"{total} = the sum of points × value", best.card.value, *best.rule, *combined]
        return [f"Best model: {best.language} × {best.data_type}, {best.k} features", shown(best.formula), *best.rule]

    def brief_lines(self, summary: Summary, config: Config) -> list[str]:
        title, formula, *_ = self.model_lines(summary, config)
        if self.best.card:
            return [title]
        rest = f" … and more; details.txt has all {self.best.k} features" * (len(formula) > _LONGEST_FORMULA)
        return [title, formula[:_LONGEST_FORMULA].rpartition(" ")[0] + rest if rest else formula, *self.best.rule[:1]]

    def brief_grid(self, summary: Summary, tables: Tables) -> Grid | None:
        if not self.best.card:
            return None
        grid = self.best.card.grids()[0]
        titles = ["feature", *["points"] * ("points" in grid.header), "high in", "confirmed", "chosen"]
        places = [grid.header.index(title) for title in titles]
        confirmed_first = sorted(grid.rows, key=lambda row: row[grid.header.index("confirmed")] != "yes")
        return Grid("", titles, [[row[place] for place in places] for row in confirmed_first])

    def cautions(self, summary: Summary) -> list[str]:
        lines = []
        if (card := self.best.card) and (count := sum(not row.confirmed for row in card.rows)):
            lines.append(f"Unconfirmed features ({count}) only help the prediction: do not report them as markers.")
        if self.mcmc and not self.mcmc.converged:
            lines.append("The chains disagree, so there are no inclusion probabilities.")
        return lines

    def method_sentences(self, summary: Summary, config: Config) -> list[str]:
        return [*wording.preselection(self.preselection_fdr, summary, config), *self._search_sentences(summary, config)]

    def _search_sentences(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        if not best.card:
            return wording.formula(best.k, best.language, best.data_type, config)
        n_confirmed = sum(row.confirmed for row in best.card.rows)
        return wording.card(best.k, n_confirmed, best.card.floor, summary, config)

    def model_grids(self, summary: Summary) -> list[Grid]:
        grids = self.best.card.grids() if self.best.card else []
        if sizes := [size for size in self.by_size if size.k in (*_SHOWN_SIZES, self.best.k, self.by_size[-1].k)]:
            row = [metric_name(summary.leading(summary.cv)), *(shown(size.estimate) for size in sizes)]
            grids.append(
                Grid(
                    "Out-of-fold, by size; predict --size N serves each",
                    ["features", *(str(size.k) for size in sizes)],
                    [row],
                )
            )
        return grids + self._direction_grids()

    def _direction_grids(self) -> list[Grid]:
        if not self.directions:
            return []
        studies = list(self.directions[0].by_study)[:_MOST_STUDIES]
        rows = [
            [
                shown(found.feature),
                *map(_sign, (found.sign, *(found.by_study[name] for name in studies))),
                f"{found.agreeing} of {sum(lean is not None for lean in found.by_study.values())}",
            ]
            for found in self.directions
        ]
        header = ["feature", "signature", *(str(number) for number in range(1, len(studies) + 1)), "agree"]
        key = ", ".join(f"{number} {shown(name)}" for number, name in enumerate(studies, 1))
        return [Grid(f"Direction in each study: {key}", header, rows)]

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        grids = [] if self.best.card else [results_grid(tables("results.csv") or {}, "formula", config)]
        shows_all = config.voting.complete_display
        if importance := tables("importance.csv"):
            columns = {name: importance[name] for name in _IMPORTANCE_COLUMNS}
            grids.append(columns_grid(columns, "Importance", None if shows_all else 20))
        if shows_all and (experts := tables("jury.csv")) and "formula" in experts:
            columns = {name: experts[name] for name in _EXPERT_COLUMNS if name in experts}
            grids.append(columns_grid(columns | {"formula": list(map(cut_short, experts["formula"]))}, "Experts"))
        return grids

    def report_grids(self, tables: Tables) -> list[Grid]:
        return [columns_grid(tables("importance.csv") or {}, "Permutation importance", 30)]

    def notes(self, summary: Summary) -> list[str]:
        fbm = self.fbm
        commonest = ", ".join(f"{shown(name)} {share:.0%}" for name, share in list(fbm.features.items())[:8])
        lines = [f"FBM: {fbm.size:,} models ({fbm.method}, alpha {fbm.alpha:g}). Commonest: {commonest}."]
        if self.best.card:
            lines = _card_notes(self.best.card, self.best.confirmed or [])
        if self.jury and summary.jury:
            makeup = f"{self.jury.size:,} experts on {len(summary.jury.features):,} features"
            lines.append(f"Jury: {makeup}; use it with predict --model jury.")
        if (frequencies := self.best.selection_frequency) and not self.best.card:
            ordered = sorted(frequencies.items(), key=lambda item: -item[1])
            shares = listing((f"{shown(name)} {share:.0%}" for name, share in ordered), 20)
            lines.append(f"Chosen in this share of the resamples: {shares}.")
        if chains := self.mcmc:
            agree = "features.csv has the inclusion probabilities"
            ending = agree if chains.converged else "They disagree, so there are no inclusion probabilities"
            lines.append(f"R̂ over {chains.chains} chains: {shown(chains.r_hat)}. {ending}.")
        if (merge := self.cv_fbm) and not self.best.card:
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


def _card_notes(card: Card, confirmed: list[str]) -> list[str]:
    lines = ["No feature is confirmed at a false discovery rate of 0.1: those on the card only help the prediction."]
    if confirmed:
        lines = [
            "Confirmed: it passes a false discovery rate of 0.1, and no correlated feature explains it. Any others only help the prediction."
        ]
    if elsewhere := [name for name in confirmed if name not in {row.feature for row in card.rows}]:
        lines.append(f"Confirmed, but not on the card: {listing(map(shown, elsewhere))}.")
    if alike := [f"{shown(row.substitutes[0])} for {shown(row.feature)}" for row in card.rows if row.substitutes]:
        lines.append(f"Close substitutes: {listing(alike, 4)}; scorecard.csv has all.")
    return lines


def _sign(lean: float | None) -> str:
    return "." if not lean else "+" if lean > 0 else "-"
