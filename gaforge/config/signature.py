"""The sections that only signatures read. Names and defaults are Gpredomics'."""

from typing import Annotated, Literal

from pydantic import Field

from gaforge.config.section import Count, IntervalMethod, Percent, Positive, PositiveCount, Settings, Share, Weight, key

ModelCount = Annotated[int, Field(ge=1, le=1_000_000)]


class SizeLimits(Settings):
    k_min: Count = key(1, "Fewest features in a model.")
    k_max: Count = key(200, "Most features in a model; 0 is no limit.")


class Ga(SizeLimits):
    population_size: ModelCount = key(5000, "Models in a generation.", ge=2)
    max_epochs: Count = key(200, "Most generations.")
    min_epochs: Count = key(10, "Fewest generations.")
    max_age_best_model: Count = key(10, "Stop once the best model has led for this many generations.")
    select_elite_pct: Percent = key(2.0, "Best models that become parents.")
    select_niche_pct: Percent = key(0.0, "Further parents: the best of each language and data type.")
    select_random_pct: Percent = key(2.0, "Further parents: drawn at random from each language and data type.")
    mutated_children_pct: Percent = key(80.0, "Children that mutate.")
    mutated_features_pct: Percent = key(20.0, "Preselected features that a mutation touches.")
    mutation_non_null_chance_pct: Percent = key(20.0, "Chance that a touched feature ends up in the model.")
    forced_diversity_pct: Percent = key(0.0, "Least signed Jaccard distance between parents; 0 is off.")
    forced_diversity_epochs: Count = key(0, "Generations between applications of that filter; 0 is every generation.")
    random_sampling_pct: Percent = key(0.0, "Measure the fit on this share of the samples; 0 uses all.")
    random_sampling_epochs: Count = key(1, "Generations between draws of that share; 0 is never.")


class Beam(Settings):
    method: Literal["LimitedExhaustive", "ParallelForward"] = key(
        "LimitedExhaustive", "Combine the best models' features anew, or extend each best model by one."
    )
    k_start: Count = key(1, "First size; all its combinations are scored.")
    k_stop: Count = key(200, "Last size; 0 is no limit.")
    best_models_criterion: Percent = key(
        10.0, "Models kept at each size: the FBM's alpha if up to 1, else a percentage."
    )
    fbm_ci_method: IntervalMethod = key("wilson", "Interval of that FBM.")
    max_nb_of_models: Count = key(10000, "Most combinations at a size, and most models returned; 0 is no limit.")


class Stable(Settings):
    k_max: int = key(20, "Most features in the signature.", ge=1, le=200)
    resamples: int = key(10, "Resamples, each without a fifth of the samples.", ge=2, le=1000)
    searches: int = key(30, "Boosting steps in each of a resample's three chains.", ge=1, le=1000)
    search_size: int = key(10, "Most features that a step of the sparsest chain moves.", ge=2, le=100)
    false_negative_cost: Positive | None = key(
        None, "Cost of missing a case, in false alarms. Unset: the classes' ratio, which balances the two error rates."
    )
    min_recall: float | None = key(None, "Set the threshold to find this share of the cases instead.", gt=0, le=1)


class Importance(Settings):
    compute_importance: bool = key(False, "Write importance.csv: the AUC lost when a feature is shuffled.")
    n_permutations_mda: int = key(100, "Shuffles per feature.", ge=1, le=100_000)
    scaled_importance: bool = key(False, "Multiply by the share of the models that use the feature.")
    importance_aggregation: Literal["mean", "median"] = key("mean", "How the models' values are combined.")
    max_models: Count = key(100, "Best models of the FBM in which features are shuffled; 0 is all.")


class Voting(Settings):
    vote: bool = key(False, "Also build a jury of models.")
    use_fbm: bool = key(True, "Draw experts from the FBM, not from the whole population.")
    fbm_ci_alpha: float = key(0.05, "Alpha of that FBM; outside (0, 1) takes the whole population.")
    fbm_ci_method: IntervalMethod = key("wilson", "Interval of that FBM.")
    prune_before_voting: bool = key(False, "Drop from each expert the features whose shuffling raises its AUC.")
    min_perf: Share = key(0.5, "Least training sensitivity and specificity of an expert.")
    min_diversity: Percent = key(5.0, "Least signed Jaccard distance between experts, in percent.")
    min_experts: Count = key(0, "Warn when there are fewer experts.")
    max_experts: Count = key(0, "Most experts; 0 is no limit.")
    method: Literal["Majority", "Consensus"] = key(
        "Majority", "Consensus rejects a sample unless one side is large enough."
    )
    method_threshold: Share = key(0.5, "Share of votes needed; with Majority, 0 picks it on the training samples.")
    threshold_windows_pct: Percent = key(0.0, "Majority rejects a sample whose vote is this close to the threshold.")
    specialized: bool = key(False, "Count only the votes that an expert is good at.")
    specialized_sensitivity_threshold: Share = key(0.7, "Sensitivity from which an expert's positive votes count.")
    specialized_specificity_threshold: Share = key(0.7, "Specificity from which an expert's negative votes count.")
    complete_display: bool = key(False, "Show every expert and feature on a terminal; the files always hold all.")


class Mcmc(Settings):
    method: str = key("gibbs", "gibbs; any other word means sbs, backward selection.")
    n_iter: int = key(1000, "Sweeps per chain.", ge=1, le=1_000_000)
    max_iter: int = key(16_000, "The chains go on, up to this many sweeps, until they agree.", ge=1, le=100_000_000)
    n_burn: Count = key(500, "First sweeps, which are discarded.")
    lambda_: Weight = key(0.001, "The coefficients' log prior is −lambda times their sum of squares.", alias="lambda")
    nmin: Count = key(10, "sbs stops at this many features; 0 eliminates none.")
    p0: float = key(0.1, "gibbs: prior probability that a feature is in the model.", gt=0, lt=1)
    n_chains: int = key(1, "Chains; at least 2 are run, for the convergence diagnostic.", ge=0, le=1000)


class Aco(SizeLimits):
    n_ants: ModelCount = key(100, "Models built per iteration.")
    max_iterations: PositiveCount = key(200, "Most iterations.")
    min_iterations: Count = key(10, "Fewest iterations.")
    alpha: Weight = key(1.0, "Exponent of the pheromone.")
    beta: Weight = key(2.0, "Exponent of the preselection's evidence.")
    rho: Share = key(0.1, "Share of the pheromone that evaporates per iteration.")
    tau_min: Weight = key(0.01, "Least pheromone.")
    tau_max: Positive = key(1.0, "Most, and first, pheromone.")
    elite_weight: Weight = key(2.0, "Weight of the best model's deposit.")
    max_age_best_model: Count = key(10, "Stop after this many iterations without a better model.")


class Sa(SizeLimits):
    initial_temperature: Positive = key(1.0, "First temperature.")
    cooling_rate: float = key(0.995, "Factor on the temperature per step.", gt=0, le=1)
    min_temperature: Weight = key(0.001, "Stop below this temperature.")
    max_iterations: PositiveCount = key(10000, "Most steps.")
    snapshot_interval: Count = key(100, "Steps per row of history.csv.")


class Ils(SizeLimits):
    max_iterations: PositiveCount = key(100, "Most perturbations.")
    perturbation_size: Count = key(3, "Random moves in a perturbation.")
    local_search_steps: Count = key(50, "Most improving moves after each.")
    max_no_improve: Count = key(20, "Stop after this many perturbations without a better model.")


class Lasso(Settings):
    alpha_min: Positive = key(0.001, "Weakest penalty.")
    alpha_max: Positive = key(1.0, "Strongest penalty.")
    n_alphas: int = key(100, "Penalties on the path.", ge=1, le=100_000)
    max_iter: PositiveCount = key(1000, "Most passes per penalty.")
    tolerance: Weight = key(1e-4, "Convergence tolerance.")
    l1_ratio: Share = key(1.0, "1 is the lasso; less mixes in a ridge penalty.")
