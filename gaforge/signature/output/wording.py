"""A signature's part of the methods paragraph."""

from gaforge.config import Config
from gaforge.errors import listing
from gaforge.matrices import dense_width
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
_TESTS = {"wilcoxon": "a rank test", "studentt": "a parametric test", "bayesian_fisher": "Fisher's test"}
_LIKELIHOODS = {"binary": "logistic", "multiclass": "multinomial logistic", "continuous": "linear", "survival": "Cox"}
_DATA_TYPES = {"raw": "values", "prev": "presence", "log": "logarithms", "zscore": "z-scores"}


def preselection(fdr: float | None, summary: Summary, config: Config) -> list[str]:
    settings = config.data
    if summary.n_preselected == summary.n_features:
        return []
    test = _TESTS[settings.feature_selection_method]
    filters = [f"a prevalence of {settings.feature_minimal_prevalence_pct:g}%"]
    if settings.feature_minimal_feature_value:
        filters.append(f"a mean of {settings.feature_minimal_feature_value:g}")
    if settings.feature_selection_method == "bayesian_fisher":
        filters.append(f"a |log10 Bayes factor| of {settings.feature_minimal_log_abs_bayes_factor:g} in {test}")
    elif fdr is None:
        filters.append(f"one of the smallest p-values in {test}")
    else:
        filters.append(f"a false discovery rate of {fdr:g} in {test}" if fdr < 1 else f"a p-value under 1 in {test}")
    is_capped = settings.max_features_per_class or summary.n_preselected == dense_width(summary.n_train)
    kept = f"the strongest {summary.n_preselected:,}" if is_capped else f"{summary.n_preselected:,}"
    return [f"Preselection required {' and '.join(filters)}, and kept {kept} features."]


def card(k: int, n_confirmed: int, floor: float | None, summary: Summary, config: Config) -> list[str]:
    values = "standardised values" if floor is None else f"standardised values of ln(x + {floor:g})"
    model = f"whole-number points on {k} of those values, each kept within ±2 standard deviations"
    if "balance" in config.general.language:
        values = "standardised values"
        model = (
            f"a log contrast of {k} features with whole weights that sum to zero, in which a zero counts as {floor:g} "
            "times the sample's level"
        )
    likelihood = _LIKELIHOODS[summary.outcome]
    sentences = [
        f"An ensemble of boosted {likelihood} models was fitted on {config.stable.resamples} resamples of the {values}.",
        f"Forward selection, with a limit of {config.stable.k_max} features, reduced it to {model}.",
    ]
    if covariates := summary.reading.get("covariates"):
        sentences.append(f"Features were chosen for what they add to {listing(map(shown, covariates), 20)}.")
    if summary.reading.get("study"):
        sentences.append("Evidence was weighed within studies.")
    sentences.append(
        f"Of these features, {n_confirmed or 'none'} passed forward selection at a false discovery rate of 0.1 (Benjamini "
        "and Gavrilov, 2009) and outweighed the features that correlate with them."
    )
    return sentences


def formula(k: int, language: str, data_type: str, config: Config) -> list[str]:
    general = config.general
    return [
        f"Formulas ({', '.join(general.language)}; on {', '.join(general.data_type)}) were searched by {_SEARCHES[general.algo]}.",
        f"The best is {_LANGUAGES[language]} of the {_DATA_TYPES[data_type]} of {k} features.",
    ]
