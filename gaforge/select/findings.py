"""What a selection reports, and in which words."""

import math
from dataclasses import dataclass, fields

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import Grid, class_names, results_grid, shown
from gaforge.runs.summary import Best, Findings, Summary, Tables
from gaforge.select.coefficients import OVERDISPERSED, Coefficient, Inference
from gaforge.select.likelihood import PRIOR_SPREAD

_CRITERIA = {"r2": "R²", "r2_penalized": "penalised R²", "aic": "AIC", "bic": "BIC", "ebic": "extended BIC"}
_EVENTS_PER_COEFFICIENT = 10


@dataclass
class BestSubset(Best):
    scoring: str
    r2: float | None = None
    r2_penalized: float | None = None
    aic: float | None = None
    bic: float | None = None
    ebic: float | None = None
    log_likelihood: float | None = None
    cv_score: float | None = None
    cv_score_penalized: float | None = None
    formula: str | None = None
    model: str = ""
    threshold: float | None = None
    is_proven: bool = False
    """Whether no subset within the constraints has a better fit."""


@dataclass
class Inclusion:
    subsets: int
    features: dict[str, float]
    """Each one's share of the best subsets."""


@dataclass(kw_only=True)
class SelectionFindings(Findings):
    best: BestSubset
    inclusion: Inclusion
    inference: Inference | None = None

    def model_lines(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        figures = {title: getattr(best, name) for name, title in _CRITERIA.items()}
        figures[best.scoring] = best.cv_score
        criteria = ", ".join(f"{title} {shown(value)}" for title, value in figures.items() if value is not None)
        model = f" for a {best.model} model" if best.model else ""
        lines = [
            f"Selected {best.k} of {summary.n_features:,} features{model}",
            ", ".join(map(shown, summary.best.features)),
            f"Search criteria, from the rows that chose them: {criteria}",
        ]
        if best.model == "poisson":
            exposure = f"{shown(config.select.exposure)} × " if config.select.exposure else ""
            lines.append(f"Expected count = {exposure}exp(the sum of estimate × term)")
        if best.threshold is not None:
            negative, positive = class_names(summary.classes, config)
            lines.append(f"{positive} from a score of {best.threshold:.6g}, else {negative}")
        return lines

    def model_grids(self, summary: Summary) -> list[Grid]:
        if not self.inference:
            return []
        rows = self.inference.coefficients
        ratio = self.inference.ratio_name
        reference = self.inference.reference_class
        columns = {
            "term": [shown(row.term) for row in rows],
            "class": [shown(row.outcome) for row in rows],
            "against": [shown(row.reference) for row in rows],
            "estimate": [_figure(row.estimate) for row in rows],
            "standard error": [_figure(row.standard_error) for row in rows],
            ratio: [_figure(row.ratio) for row in rows],
            "95% interval": [
                _span(row.ratio_low, row.ratio_high) if ratio else _span(row.low, row.high) for row in rows
            ],
            "Akaike weight": ["" if row.akaike_weight is None else f"{row.akaike_weight:.2f}" for row in rows],
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        title = "Coefficients" + (f", against class {shown(reference)}" if reference else "")
        return [Grid(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)])]

    def brief_lines(self, summary: Summary, config: Config) -> list[str]:
        title, _features, _criteria, *rule = self.model_lines(summary, config)
        return [title, *rule] if self.inference else [title, listing(map(shown, summary.best.features), 20), *rule]

    def brief_grid(self, summary: Summary, tables: Tables) -> Grid | None:
        if not self.inference:
            return None
        grid = self.model_grids(summary)[0]
        kept = [place for place, title in enumerate(grid.header) if title not in ("standard error", "Akaike weight")]
        return Grid("", [grid.header[place] for place in kept], [[row[place] for place in kept] for row in grid.rows])

    def cautions(self, summary: Summary) -> list[str]:
        return _cautions(self.inference) if self.inference else []

    def later_command(self) -> str:
        return "predict" if self.inference else "transform"

    def method_sentences(self, summary: Summary, config: Config) -> list[str]:
        best = self.best
        criterion = f"a penalised, {config.select.folds}-fold cross-validated score ({best.scoring})"
        for name in ("ebic", "bic", "aic"):
            if (value := getattr(best, name)) is not None and best.fit is not None and math.isclose(-value, best.fit):
                criterion = f"the {_CRITERIA[name]}"
                break
        search = "an exact search" if best.is_proven else "a heuristic search built on a genetic algorithm"
        model = (best.model or "linear").replace("_", " ").replace("cox", "Cox").replace("poisson", "Poisson")
        sentences = [f"Predictors for a {model} model were selected by {criterion}, with {search}; {best.k} were kept."]
        settings = config.select
        limits = [f"at most {settings.max_features} predictors were allowed"] * bool(settings.max_features)
        limits += [f"at least {settings.min_features} were required"] * (settings.min_features > 1)
        limits += [f"{listing(map(shown, settings.keep), 20)} had to stay in"] * bool(settings.keep)
        if limits:
            sentences.append(f"In that search {', and '.join(limits)}.")
        if settings.exposure:
            sentences.append(f"The logarithm of {shown(settings.exposure)} was an offset.")
        if self.inference and any(row.standard_error is not None for row in self.inference.coefficients):
            sentences.append("The coefficients' intervals do not account for that selection.")
        return sentences

    def closing_grids(self, tables: Tables, config: Config) -> list[Grid]:
        return [results_grid(tables("results.csv") or {}, "features", config)]

    def notes(self, summary: Summary) -> list[str]:
        shares = listing((f"{shown(name)} {share:.0%}" for name, share in self.inclusion.features.items()), 20)
        notes = [f"Among the best {self.inclusion.subsets} subsets: {shares}."]
        return notes + ["No other subset has a better fit."] * self.best.is_proven


def coefficient_table(inference: Inference) -> Columns:
    """Without the columns that this model has no use for."""
    ratio = inference.ratio_name.replace(" ", "_")
    titles = {"outcome": "class", "ratio": ratio}
    optional = ("outcome", "ratio", "ratio_low", "ratio_high")
    table: Columns = {}
    for name in (part.name for part in fields(Coefficient)):
        cells = [getattr(row, name) for row in inference.coefficients]
        if name not in optional or any(cell is not None for cell in cells):
            table[titles.get(name, name)] = cells
    return table


def _cautions(inference: Inference) -> list[str]:
    notes = []
    if any(row.standard_error is not None for row in inference.coefficients):
        notes.append("The same rows chose these features, so the intervals are too narrow and the estimates too large.")
    if inference.separated:
        notes.append(
            f"Separation: {listing(map(shown, inference.separated))} predicts some outcomes perfectly, so its best "
            f"coefficient is infinite. All coefficients are therefore shrunk by a normal prior with a standard deviation "
            f"of {PRIOR_SPREAD}; the criteria are those of the unshrunk limit."
        )
    if (inference.dispersion or 0) > OVERDISPERSED:
        intervals = "widened to match (quasi-Poisson), but not the standard errors"
        intervals = intervals if inference.is_quasi_poisson else "narrower still"
        notes.append(
            f"The counts vary {inference.dispersion:.1f} times as much as a Poisson model assumes, so the intervals are "
            f"{intervals}, and AIC and BIC keep too many features. --fitness cv does not rest on that assumption."
        )
    slopes = sum(row.feature is not None for row in inference.coefficients)
    if inference.events is not None and inference.events < _EVENTS_PER_COEFFICIENT * slopes:
        notes.append(f"There are only {inference.events:.0f} events for {slopes} coefficients, so these are unsteady.")
    return notes


def _figure(value: float | None) -> str:
    """A ratio near 1 keeps two digits of its distance from 1."""
    if value is None:
        return ""
    return f"{value:.{min(max(4, 2 - math.floor(math.log10(abs(value - 1) or 1))), 10)}g}"


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{_figure(low)} to {_figure(high)}"
