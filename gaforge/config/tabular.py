"""The sections of the three tasks that read ordinary tables."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from gaforge.config.section import Count, Folds, Names, Positive, PositiveCount, Settings, Share, Weight, key

PopulationSize = Annotated[int, Field(ge=2, le=100_000)]
EstimatorName = Literal[
    "linear", "ridge", "lasso", "elastic_net", "knn_regressor", "svr", "tree_regressor", "random_forest_regressor",
    "gradient_boosting_regressor", "logistic", "lda", "naive_bayes", "knn_classifier", "svc", "tree_classifier",
    "random_forest_classifier", "gradient_boosting_classifier", "poisson", "cox",
]  # fmt: skip


class Select(Settings):
    model: EstimatorName | None = key(
        None, "Whose predictors are chosen. Unset: logistic for text or two values, cox with data.time, else linear."
    )
    model_params: dict[str, Any] = key({}, "Its scikit-learn parameters, such as {alpha: 10}.")
    exposure: str = key("", "poisson: column of the time or population that each count comes from.")
    fitness_function: Literal["r2", "cv", "aic", "bic", "ebic"] | None = key(
        None,
        "cv, or r2, is the penalised cross-validated score. Unset: that, or ebic for a likelihood model with more features than rows.",
    )
    scoring: str = key(
        "",
        "A scikit-learn scorer for that score. Unset: r2, the deviance explained, or a classifier's roc_auc or accuracy.",
    )
    penalty: Weight = key(0.02, "Score lost by selecting every feature; a subset loses its share of it.")
    false_negative_cost: Positive | None = key(None, "Two classes: cost of missing a case, in false alarms. Unset: 1.")
    min_recall: float | None = key(None, "Set the threshold to find this share of the cases instead.", gt=0, le=1)
    folds: Folds = key(10, "Folds behind the score. cv.group_by keeps a group in one of them.")
    shuffle: bool = key(True, "Shuffle the rows before cutting those folds.")
    min_features: Count = key(1, "Fewest features selected.")
    max_features: Count = key(
        0, "Most features selected; 0 is all or, for a linear or likelihood model, up to half the rows or events."
    )
    keep: Names = key([], "Features that are always selected.")
    pop_size: PopulationSize | None = key(
        None, "Subsets in a generation. Unset: twice the features; at most 200 for a likelihood model."
    )
    n_gen: Count = key(100, "Most generations.")
    patience: Count = key(30, "Stop after this many generations without improvement; 0 never stops early.")
    selection_method: Literal["tournament", "proportional", "hybrid"] = key(
        "tournament", "How parents are chosen; hybrid takes one by fitness and one at random."
    )
    tournament_size: int = key(2, "Subsets in a tournament.", ge=1, le=1000)
    rank_based: bool = key(True, "proportional and hybrid weigh subsets by rank, not by their lead over the worst.")
    crossover_method: Literal["single", "two_point", "uniform", "correlated"] = key("two_point", "How parents mix.")
    inheritance_prob: Share = key(0.5, "uniform: chance that a feature follows the first parent.")
    switch_prob: Share = key(0.2, "correlated: chance of changing parent from one feature to the next.")
    mutation_method: Literal["flip", "swap"] = key("flip", "swap keeps a subset's size.")
    mutation_rate: Share = key(0.01, "Expected flips, or swaps, per candidate feature.")
    elitism: bool = key(True, "The best subset always survives.")
    generation_gap: float = key(1.0, "Share of the population replaced per generation.", gt=0, le=1)
    local_search: bool | None = key(
        None, "Finish with add, drop and swap moves. Unset: for linear, ridge and likelihood models."
    )
    n_workers: int = key(0, "Subsets scored at once; 0 follows general.thread_number.", ge=0, le=1024)
    n_results: int = key(20, "Best distinct subsets listed in results.csv.", ge=1, le=100_000)

    @property
    def is_for_counts(self) -> bool:
        return self.model == "poisson" or bool(self.exposure)


Variant = Literal["GA1", "GA2", "GA3", "GA4", "GA5", "GA6"]
LearnerName = Literal["network", "logistic", "boosting"]


class Resc(Settings):
    variants: list[Variant] = key(
        list(get_args(Variant)),
        "GA1 to GA3 choose parents by tournament, GA4 to GA6 by roulette; each three cross by gene pool, one point, two points.",
        min_length=1,
    )
    pop_size: int = key(20, "Sets in a generation.", ge=2, le=10_000)
    generations: Count = key(50, "Most generations; a search also stops at an overlap of 0.")
    mutation_rate: Share = key(0.05, "Chance that a row of a set is replaced.")
    tournament_size: int = key(3, "Sets in a tournament.", ge=1, le=1000)
    scale: Literal["standard", "minmax", "none"] = key("standard", "Scaling of numeric columns for distances.")
    complexity_sample: int = key(800, "Pairs on which the complexity measures are taken; 0 skips them.", ge=0, le=5000)
    classifier: bool = key(True, "Train and save a classifier, and compare methods by cross-validation.")
    model: Literal["ensemble", "single"] = key(
        "ensemble", "What is saved: classifiers on many different sets, or one on the set of least overlap."
    )
    learner: LearnerName | Literal["auto"] = key(
        "auto", "auto lets left-out rows weigh all three in the ensemble; a single model is then a network."
    )
    ensemble_size: int = key(
        15,
        "Every 15 give the ensemble a member for each kind and fold. Also the size of balanced bagging.",
        ge=2,
        le=1000,
    )
    false_negative_cost: Positive | None = key(
        None,
        "Cost of missing a rare case, in false alarms. Unset: the classes' ratio, which balances the two error rates.",
    )
    min_recall: float | None = key(None, "Set the threshold to find this share of the rare cases instead.", gt=0, le=1)
    export: bool = key(False, "Write resampled.csv: all pairs for the set of least overlap.")


Distance = Literal["manhattan", "euclidean", "chebyshev"]
Label = Annotated[str, BeforeValidator(str)]
"""Of any type that a class may have, such as True."""
Centroids = Annotated[int, Field(ge=1, le=200)]


class Partition(Settings):
    min_centroids: Centroids = key(2, "Fewest prototypes.")
    max_centroids: Centroids = key(20, "Most prototypes.")
    distance: Distance | Literal["auto"] = key(
        "auto", "auto picks manhattan or euclidean on rows held out inside the fit."
    )
    generation: Literal["mixed", "random", "kmeans", "class_kmeans", "rows"] = key(
        "mixed", "How new partitions are made; mixed uses all four ways."
    )
    fitness: Literal["auto", "brier", "gini", "information_gain", "accuracy", "auc"] = key(
        "auto", "What the search maximises. auto is brier, or gini with refine: 0 or fitness_folds."
    )
    fitness_folds: int = key(0, "Cross-validate the cells' class shares in this many folds; 0 is off.", ge=0, le=100)
    min_cell_rows: PositiveCount = key(3, "A centroid with fewer rows in its cell is removed.")
    centroid_penalty: Weight | None = key(
        None, "Fit lost per centroid. Unset: 1 / rows, and rows held out inside the fit cap the size."
    )
    pop_size: int = key(40, "Partitions in a generation.", ge=2, le=10_000)
    generations: Count = key(15, "Most generations.")
    patience: Count = key(6, "Stop after this many generations without improvement; 0 never stops early.")
    survival_rate: Share = key(0.1, "Share of a generation that is the best of the last.")
    alien_rate: Share = key(0.1, "Share of a generation that is made anew.")
    split: Literal["hyperplane", "random"] = key(
        "hyperplane", "How a parent's centroids are split in two for breeding."
    )
    mutation_probability: Share = key(0.05, "Chance that a coordinate moves.")
    mutation_strength: Weight = key(0.3, "Size of a move, in standard deviations of the column.")
    refine: Count = key(4, "Best new partitions refined by gradient descent per generation; 0 is the plain GA.")
    feature_weights: bool = key(
        True, "Refinement also learns how much each column counts in the distance, and drops most."
    )
    max_features: Count = key(0, "Most columns that keep a weight; 0 leaves that to the held-out rows.")
    scale: Literal["standard", "minmax", "none"] = key("standard", "Scaling of numeric columns.")
    class_weight: Literal["auto", "none", "balanced"] | dict[Label, Positive] = key(
        "auto",
        "auto counts a class as at least a third of the commonest, or all alike if a class is then neglected; balanced counts all alike; a mapping gives labels their weights.",
    )
    false_negative_cost: Positive | None = key(
        None, "Two classes: cost of missing a case, in false alarms. Unset: the nearest prototype decides."
    )
    min_recall: float | None = key(None, "Set a threshold to find this share of the cases instead.", gt=0, le=1)
    smoothing: Weight = key(1.0, "With fitness_folds: rows, in the overall class shares, that are added to each cell.")

    @property
    def criterion(self) -> str:
        if self.fitness != "auto":
            return self.fitness
        return "brier" if self.refine and not self.fitness_folds else "gini"
