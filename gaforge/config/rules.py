"""Rules that span several keys."""

from collections.abc import Iterator

from gaforge.config.schema import Config

Finding = tuple[str, str]
"""A dotted key, and what is wrong with it."""

_ORDERED = [
    *((f"{section}.k_min", f"{section}.k_max") for section in ("ga", "sa", "ils", "aco")),
    ("select.min_features", "select.max_features"),
    ("partition.min_centroids", "partition.max_centroids"),
]


def conflicts(config: Config) -> Iterator[Finding]:
    general = config.general
    data = config.data
    for low, high in _ORDERED:
        if 0 < config.value(high) < config.value(low):
            yield low, f"{config.value(low)} is above {high}, {config.value(high)}. Lower the one or raise the other."
    if data.ytest and not data.Xtest:
        yield "data.ytest", "there are test labels but no test table. Set data.Xtest too."
    if data.positive_class and str(data.positive_class).casefold() == str(data.negative_class).casefold():
        yield "data.negative_class", "it is the same as data.positive_class. Name two different labels."
    if general.task in ("partition", "resc") and config.has_time:
        yield "data.time", f"{general.task} does not serve survival. Use `gaforge signature` or `gaforge select`."
    if general.task == "select":
        yield from _select_conflicts(config)
    if general.task == "resc" and not config.resc.classifier and (general.cv or data.Xtest or data.holdout_ratio):
        yield (
            "resc.classifier",
            "without a classifier nothing can be tested. Turn it on, or drop general.cv and the test set.",
        )
    if config.cv.leave_one_group_out and config.cv.group_by.casefold() in ("", "none"):
        yield "cv.leave_one_group_out", "it needs groups. Name their column in cv.group_by."
    if config.cv.leave_one_group_out and config.cv.order_by.casefold() not in ("", "none"):
        yield "cv.order_by", "it and cv.leave_one_group_out both choose the folds. Keep one."
    if config.cv.leave_one_group_out and config.cv.repeats > 1:
        yield "cv.repeats", "with cv.leave_one_group_out every repeat would have the same folds. Set it to 1."
    for name in ("cv.permutations", "cv.baselines", "cv.leave_one_group_out", "cv.study_matrix"):
        if config.value(name) and not general.cv:
            yield name, "it needs cross-validation. Set general.cv to true."
    for section in ("stable", "select", "partition", "resc"):
        if config.value(f"{section}.min_recall") and config.value(f"{section}.false_negative_cost"):
            yield f"{section}.min_recall", f"it and {section}.false_negative_cost both set the threshold. Keep one."
    if config.partition.max_features and not (config.partition.refine and config.partition.feature_weights):
        yield "partition.max_features", "columns are dropped by their weights, so it needs refine and feature_weights."
    if config.partition.fitness == "brier" and (config.partition.fitness_folds or not config.partition.refine):
        yield (
            "partition.fitness",
            "brier judges the distances that refinement scales, so it needs refine and no fitness_folds.",
        )
    yield from _study_conflicts(config)
    if data.adjust and not (general.task == "signature" and general.card_language):
        yield (
            "data.adjust",
            "only a score card can be chosen for what it adds to covariates. Use `gaforge signature` with stable and its own languages.",
        )
    if general.task == "signature":
        yield from _signature_conflicts(config)


def _select_conflicts(config: Config) -> Iterator[Finding]:
    select = config.select
    has_time = config.has_time
    if has_time and select.model not in (None, "cox"):
        yield "data.time", f"{select.model} does not serve survival. Use --model cox."
    if select.exposure and (has_time or select.model not in (None, "poisson")):
        yield "select.exposure", "it is for counts. Use --model poisson, without --time."
    if (has_time or select.exposure or select.model in ("poisson", "cox")) and (select.scoring or select.model_params):
        name = "select.scoring" if select.scoring else "select.model_params"
        yield name, "poisson and cox are fitted and judged by their likelihood. Remove it."


def _study_conflicts(config: Config) -> Iterator[Finding]:
    cv = config.cv
    data = config.data
    if data.more_labels and len(data.more_labels) != len(data.more_tables):
        yield "data.y", "give one label file for all tables, or one for each."
    if cv.study_matrix and not config.has_studies:
        yield "cv.study_matrix", "it needs studies. Name their column with --study, or give several tables."
    if not config.has_studies:
        return
    if cv.leave_one_group_out or cv.order_by.casefold() not in ("", "none"):
        yield "cv.study", "the studies are the folds, so cv.order_by and cv.leave_one_group_out cannot choose them too."
    if cv.repeats > 1:
        yield "cv.repeats", "each study is a fold, so every repeat would have the same folds. Set it to 1."


def _signature_conflicts(config: Config) -> Iterator[Finding]:
    general = config.general
    ga = config.ga
    yield from _card_conflicts(config)
    if config.data.feature_selection_method == "bayesian_fisher" and (
        config.has_studies or config.data.adjust or config.data.weight
    ):
        yield "data.feature_selection_method", "Fisher's test knows no studies, covariates or weights. Use wilcoxon."
    if general.algo == "mcmc" and config.mcmc.n_burn >= config.mcmc.n_iter:
        yield "mcmc.n_burn", "it leaves no sweep to keep. Set it below mcmc.n_iter."
    if general.threshold_ci_n_bootstrap and not general.threshold_ci_frac_bootstrap:
        yield "general.threshold_ci_frac_bootstrap", "a resample needs samples. Set it above 0."
    if general.algo == "stable" and (config.voting.vote or config.cv.overfit_penalty):
        name = "voting.vote" if config.voting.vote else "cv.overfit_penalty"
        yield (
            name,
            "general.algo: stable builds its own jury and judges on out-of-bag samples. Turn this off, or use ga or beam.",
        )
    if general.algo == "ga" and ga.random_sampling_pct and config.cv.overfit_penalty:
        yield "ga.random_sampling_pct", "it and cv.overfit_penalty both choose the samples of the fit. Set one to 0."
    if general.algo == "ga" and ga.select_elite_pct + ga.select_niche_pct + ga.select_random_pct >= 100:
        yield "ga.select_elite_pct", "the three select_*_pct keys leave no room for children. Keep their sum under 100."


def _card_conflicts(config: Config) -> Iterator[Finding]:
    general = config.general
    stable = config.stable
    card = general.card_language
    if card and (general.algo != "stable" or len(general.language) > 1):
        yield "general.language", f"{card} stands alone, and needs general.algo: stable."
    if card and general.data_type:
        yield "general.data_type", f"{card} takes the values in its own way. Remove it, or name another language."
    if not card and not general.data_type:
        yield "general.data_type", "it is empty. Name at least one, or remove it."
    if card == "balance" and stable.k_max < 2:
        yield "stable.k_max", "a balance needs at least 2 features."
    for name in ("stable.min_recall", "stable.false_negative_cost"):
        if config.value(name) and (not card or general.threshold_ci_n_bootstrap):
            yield (
                name,
                "it needs a score card: general.algo stable, language points or balance, and no threshold interval.",
            )


def cautions(config: Config) -> Iterator[Finding]:
    """Valid settings that seldom do what their author expects."""
    general = config.general
    if general.scheduler and not general.cv:
        yield "general.scheduler", "only the folds of a cross-validation go to a cluster, and general.cv is off."
    if general.task != "signature":
        return
    if config.has_studies and general.algo != "stable":
        yield (
            "general.algo",
            f"{general.algo} preselects within studies, but searches across them. stable does both within.",
        )
    if general.fit in ("sensitivity", "specificity") and not general.fr_penalty:
        yield (
            "general.fit",
            f"any model reaches a {general.fit} of 1 by calling all samples alike. Set general.fr_penalty.",
        )
    if general.fit in ("ppv", "npv") and not general.bias_penalty:
        yield "general.fit", f"one well-placed sample gives a {general.fit} of 1. Set general.bias_penalty."
    if "ratio" in general.language and "zscore" in general.data_type:
        yield "general.data_type", "a ratio of z-scores has a denominator that changes sign, so it is unstable."
    if general.algo == "mcmc" and config.mcmc.method.casefold() not in ("gibbs", "sbs"):
        yield "mcmc.method", f"'{config.mcmc.method}' is read as sbs, as Gpredomics does."
    if config.cv.overfit_penalty and config.cv.inner_folds < 2:
        yield "cv.inner_folds", f"at least 2 are needed, so {config.cv.inner_fold_count} are used."
    if 0 < general.threshold_ci_n_bootstrap < 200:
        yield "general.threshold_ci_n_bootstrap", "so few resamples give an unsteady interval. Use 1000 or more."
    if config.voting.vote and config.voting.method == "Consensus" and config.voting.method_threshold <= 0.5:
        yield "voting.method_threshold", "Consensus rejects no sample unless this is above 0.5."
