"""A signature's part of the methods paragraph."""

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.runs.display import shown
from gaforge.runs.summary import Summary

_SEARCHES = {
    "stable": "distilling a boosted ensemble",
    "ga": "a genetic algorithm",
    "beam": "beam search",
    "sa": "simulated annealing",
    "ils": "iterated local search",
    "aco": "ant colony optimisation",
    "lasso": "rounding an elastic-net path",
    "mcmc": "Markov chain Monte Carlo",
}
_LANGUAGES = {
    "bin": "a sum",
    "ter": "a signed sum",
    "pow2": "a sum weighted by powers of two",
    "ratio": "a ratio of two sums",
}
_DATA_TYPES = {"raw": "values", "prev": "presence", "log": "logarithms", "zscore": "z-scores"}


def preselection(fdr: float | None, summary: Summary, config: Config) -> list[str]:
    settings = config.data
    filters = [f"a prevalence of {settings.feature_minimal_prevalence_pct:g}%"]
    if settings.feature_minimal_feature_value:
        filters.append(f"a mean of {settings.feature_minimal_feature_value:g}")
    if fdr is not None and fdr < 1:
        filters.append(f"a false discovery rate of {fdr:g} for association with the outcome")
    if summary.n_preselected == summary.n_features:
        return []
    return [f"Preselection, which required {' and '.join(filters)}, left {summary.n_preselected:,} features."]


def card(k: int, n_confirmed: int, floor: float | None, summary: Summary, config: Config) -> list[str]:
    values = "standardised" if floor is None else f"log-transformed (after adding {floor:g}) and standardised"
    model = (
        "a log contrast with whole weights"
        if "balance" in config.general.language
        else "a score with whole-number points"
    )
    sentences = [
        f"Values were {values}, and an ensemble of boosted linear models was fitted on {config.stable.resamples} resamples.",
        f"Forward selection reduced it to {model} on {k} features (at most {config.stable.k_max} were allowed).",
    ]
    if covariates := summary.reading.get("covariates"):
        sentences.append(f"Features were chosen for what they add to {listing(map(shown, covariates), 20)}.")
    if summary.reading.get("study"):
        sentences.append("Evidence was weighed within studies.")
    sentences.append(
        f"Of these features, {n_confirmed or 'none'} passed forward selection at a false discovery rate of 0.1 (Benjamini and Gavrilov, "
        "2009) and outweighed the features that correlate with them."
    )
    return sentences


def formula(k: int, language: str, data_type: str, config: Config) -> list[str]:
    general = config.general
    return [
        f"Formulas ({', '.join(general.language)}; on {', '.join(general.data_type)}) were searched by {_SEARCHES[general.algo]}.",
        f"The best is {_LANGUAGES[language]} of the {_DATA_TYPES[data_type]} of {k} features.",
    ]
