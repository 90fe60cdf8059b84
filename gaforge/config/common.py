"""The sections that every task reads: general, data and cv."""

from collections.abc import Callable
from typing import Annotated, Literal, get_args

from pydantic import Field

from gaforge.config.section import (
    Alpha,
    Count,
    Folds,
    IntervalMethod,
    Names,
    Percent,
    Section,
    Share,
    Weight,
    key,
    signature_key,
)

TaskName = Literal["signature", "select", "partition", "resc"]
Language = Literal["bin", "ter", "ratio", "pow2"]
CardLanguage = Literal["points", "balance"]
DataType = Literal["raw", "prev", "log", "zscore"]
ClassFit = Literal["auc", "sensitivity", "specificity", "mcc", "f1_score", "npv", "ppv", "g_mean"]
RegressionFit = Literal["spearman", "pearson", "rmse", "mutual_information"]
Rank = Literal["kingdom", "phylum", "class", "order", "family", "genus", "species", "strain", "all"]
Kind = Literal["counts", "relative", "intensities", "values"]
Parents = Literal["hold_children", "apart"]
"""Whether the row of a taxon includes the rows below it, or only the reads that got no further."""


def correlation_of(fit: str) -> str:
    """The one by which a continuous signature is judged."""
    return "spearman" if fit in ("spearman", "mutual_information") else "pearson"


class General(Section):
    task: TaskName = key("signature", "What to build. A file without it is read as a Gpredomics file.")
    seed: int = key(4815162342, "Seed of every random choice.", ge=0, lt=2**64)
    thread_number: int = key(0, "Threads; 0 uses every core. Results do not depend on it.", ge=0, le=1024)
    cv: bool = key(
        False,
        "Estimate performance on unseen samples by cross-validation. On for resc with a classifier, and when a cv key asks for it.",
    )
    scheduler: str = key("", "Address of a Dask scheduler that runs the folds, such as tcp://node1:8786.")
    report: bool = key(False, "Also write report.html, and its figures as SVG files.")
    log_level: Literal["trace", "debug", "info", "warn", "error", "off"] = key(
        "info", "Least serious message shown. An error that ends the run always is."
    )
    log_base: str = key("", "If set, messages are also kept in the run folder, in a file of this name.")
    log_suffix: str = key("log", "Extension of that file.", pattern=r"^[\w.-]*$")
    n_model_to_display: Count = key(
        10, "Rows of the results in details.txt and, if it is set, on a terminal; 0 shows all."
    )
    display_colorful: bool = key(True, "Use colour on a terminal.")
    save_exp: str = key("", "Name for the folder under runs/. Every run is saved, with or without it.")
    csv_report: bool = key(False, "Also write report.csv: one row each for the best model, the FBM and the jury.")
    algo: Literal["stable", "ga", "beam", "mcmc", "aco", "sa", "ils", "lasso"] = signature_key(
        "ga", "the search. `gaforge signature` defaults to stable."
    )
    language: list[Language | CardLanguage] = signature_key(
        ["bin", "ter", "ratio", "pow2"],
        "kinds of formula. points and balance give a score card, need stable and stand alone; points is stable's default unless data_type is set.",
        min_length=1,
    )
    data_type: list[DataType] = signature_key(
        ["raw", "prev", "log"], "how values enter the other languages. Unset, and with negative values: raw and zscore."
    )
    data_type_epsilon: Annotated[float, Field(ge=1e-100, le=1e100)] | Literal["auto"] = signature_key(
        1e-5,
        "ε, the detection limit of prev and log, ratio's guard and a score card's floor. auto, the default of stable, reads it from the data.",
    )
    fit: Literal["auto"] | ClassFit | RegressionFit | Literal["concordance"] = signature_key(
        "auto",
        "what the search maximises. auto is auc, pearson or concordance, as the target suggests. "
        "spearman, pearson, rmse and mutual_information make it continuous.",
    )
    k_penalty: Weight = signature_key(0.0, "fit lost per feature.")
    fr_penalty: Weight = signature_key(0.0, "weight of the other rate when fit is sensitivity or specificity.")
    bias_penalty: Weight = signature_key(
        0.0, "weight of 1 − sensitivity or 1 − specificity, where either is under 0.5."
    )
    user_penalties_weight: Weight = signature_key(0.0, "weight of the feature annotations' feature_penalty.")
    threshold_ci_n_bootstrap: int = signature_key(
        0,
        "resamples for the threshold's interval, inside which samples are rejected; 0 is off.",
        ge=0,
        le=100_000,
    )
    threshold_ci_alpha: Alpha = signature_key(0.05, "1 − confidence of that interval.")
    threshold_ci_frac_bootstrap: Share = signature_key(1.0, "1 bootstraps; less subsamples without replacement.")
    threshold_ci_penalty: Weight = signature_key(0.5, "weight of the rejection rate.")
    fbm_n: Literal["samples", "models"] = signature_key("samples", "what n counts in the FBM's interval.")
    keep_trace: bool = signature_key(True, "beam returns models of every size, not only of the last.")

    @property
    def card_language(self) -> str | None:
        return next((name for name in self.language if name in get_args(CardLanguage)), None)


class Data(Section):
    X: str = key("", "The table; - is standard input. A list names several, each a study.")
    y: str = key("", "Label file: sample ids and their labels. Not needed when the table holds the target.")
    more_tables: list[str] = key([], "Further tables, joined to X by feature name. Each table is then a study.")
    more_labels: list[str] = key([], "Their label files, in the same order. Unset: y serves all.")
    Xtest: str = key("", "Test table, scored once after the search.")
    ytest: str = key("", "Label file of the test table. Not needed when that holds the target.")
    test_sheet: str = key("", "Sheet of Xtest, if that is a workbook.")
    target: str = key("", "Name of the target. Unset: the one named target, class, label or y.")
    time: str = key(
        "", "Column of follow-up times, which makes the target an event; or none. For signature and select."
    )
    adjust: Names = signature_key(
        [], "covariates, such as age and sex. Features are chosen for what they add to these."
    )
    weight: str = key("", "Column of sample weights, for fitting and for metrics. A weight of 2 counts a sample twice.")
    sheet: str = key("", "Sheet of a workbook. Unset: its only visible sheet with content.")
    id: str = key("", "Column of sample ids. Unset: found by its name and content.")
    ignore: Names = key([], "Columns, features or samples to leave out.")
    use: Names = key([], "Columns that are features, whatever they resemble. A date then counts in days.")
    categorical: Names = key([], "Columns whose numbers are codes for categories.")
    missing_marks: Names = key([], "Further cells that mean a gap, such as - or -999.")
    decimal: Literal["auto", "point", "comma"] = key("auto", "Decimal mark, for files where 1,234 could mean either.")
    dates: Literal["auto", "day_first", "month_first"] = key("auto", "For files where 01/02/2024 could mean either.")
    letter_case: Literal["auto", "ignore", "keep"] = key(
        "auto", "Whether Aa and aa are two categories. auto keeps alleles apart, and short codes whose targets differ."
    )
    features_in_rows: bool | None = key(
        None, "Orientation. Unset: follow the sample ids, else true for a signature and false for the other tasks."
    )
    holdout_ratio: float = key(
        0.0,
        "Share of samples set aside as a test set when there is no Xtest.",
        ge=0,
        lt=1,
    )
    positive_class: str | list[str] = key("", "Labels of the cases, or of the event. Alone: those against the rest.")
    negative_class: str | list[str] = key("", "Labels of the controls. With both keys, any other label is unknown.")
    gpredomics_labels: bool = key(
        False,
        "Take a label file's first column unasked, and a 2 beside 0 and 1 as unknown. On if the file names no task.",
    )
    inverse_classes: bool = key(False, "Swap the negative and the positive class.")
    classes: Names = key([], "Display names of the labels 0, 1 and 2.")
    sample_annotations: str = key("", "File of sample ids and further columns, such as study, subject or age.")
    taxonomy: str = signature_key("", "file of feature ids and their lineages, such as taxonomy.qza.")
    feature_annotations: str = signature_key("", "file of features with prior_weight, feature_penalty and tags.")
    kind: Kind | None = signature_key(None, "what the table holds. Unset: what its totals and numbers show.")
    missing: Literal["auto", "refuse", "zero", "median", "low"] = signature_key(
        "auto", "what an empty cell becomes. auto: refuse for abundances, low for intensities, else median."
    )
    normalize: bool | None = signature_key(
        None,
        "divide each sample by its total. Unset: counts are, but not in a Gpredomics file's own searches.",
    )
    taxonomic_rank: Rank | None = signature_key(
        None, "the rank to sum lineages to. Unset: species, if taxa include those below them."
    )
    parents: Parents | None = signature_key(
        None, "whether a taxon's row includes the rows below it. Unset: what the sums show."
    )
    absent_features: Literal["refuse", "zero"] = signature_key(
        "refuse", "zero treats features that Xtest lacks as undetected."
    )
    units: Literal["fractions", "percentages", "per_million", "counts", "same"] | None = key(
        None, "Units of Xtest, where its totals do not tell them; same accepts values far off those of training."
    )
    unknown_categories: Literal["refuse", "allow"] = key("refuse", "allow goes on past a category that only Xtest has.")
    empty_columns: Literal["refuse", "impute"] = key("refuse", "impute goes on past a wholly empty column of Xtest.")
    feature_selection_method: Literal["wilcoxon", "studentt", "bayesian_fisher"] = signature_key(
        "wilcoxon", "test that preselects features and gives their direction."
    )
    feature_minimal_prevalence_pct: Percent = signature_key(
        10.0, "least share of non-zero values, in either class. 2 for stable."
    )
    feature_minimal_feature_value: float = signature_key(0.0, "least mean, in either class; 0 is no filter.")
    feature_maximal_adj_pvalue: Share = signature_key(
        0.5, "false discovery rate (Benjamini-Hochberg); 1, the default of stable, keeps all with a p-value under 1."
    )
    feature_fdr_strict: bool = signature_key(False, "never relax that rate, even if under 10 features pass.")
    feature_minimal_log_abs_bayes_factor: Weight = signature_key(2.0, "least |log10 B| for bayesian_fisher.")
    max_features_per_class: Count = signature_key(0, "most preselected features per class; 0 keeps all.")

    def paths(self) -> list[str]:
        """Of every file that is read."""
        return [path for name in FILE_KEYS for path in (self.listed(name))]

    def listed(self, name: str) -> list[str]:
        value = getattr(self, name)
        return value if isinstance(value, list) else [value]

    def with_paths(self, change: Callable[[str], str]) -> "Data":
        changed = {name: list(map(change, self.listed(name))) for name in FILE_KEYS}
        return self.model_copy(
            update={name: paths if name.startswith("more_") else paths[0] for name, paths in changed.items()}
        )

    def for_later_tables(self) -> "Data":
        """The settings that describe the training table reach later ones through its reading."""
        kept = {
            "absent_features",
            "units",
            "unknown_categories",
            "empty_columns",
            "gpredomics_labels",
            "sample_annotations",
            "taxonomy",
        }
        return Data(**self.model_dump(include=kept), sheet=self.test_sheet)


class Cv(Section):
    outer_folds: Folds = key(5, "Folds of the cross-validation.")
    repeats: int = key(1, "Cross-validations, each on other folds. 2 for resc.", ge=1, le=1000)
    stratify_by: str = key("", "Sample annotation whose levels the holdout and the folds also balance.")
    group_by: str = key(
        "",
        "Column or annotation whose samples are never split, such as the subject. Unset: found; none turns that off.",
    )
    order_by: str = key(
        "", "Column or annotation of dates or numbers: train on the past, test on what follows. Unset: found; or none."
    )
    study: str = key(
        "",
        "Column or annotation that names each sample's study. Each is a fold, and a signature weighs its evidence within them.",
    )
    study_matrix: bool = key(False, "Also train on each study alone, and test on each other.")
    leave_one_group_out: bool = key(False, "Make each group, such as a study or hospital, a fold of its own.")
    permutations: int = key(
        0, "Shuffles of the labels, each cross-validated, for a p-value of the whole procedure.", ge=0, le=100_000
    )
    baselines: bool = key(
        False, "Also measure a lasso, a random forest and, for a signature, the sample annotations alone."
    )
    inner_folds: int = signature_key(5, "folds inside the fit, used when overfit_penalty is set.", ge=0, le=1000)
    overfit_penalty: Weight = signature_key(0.0, "weight of the gap between inner training and validation fit.")
    resampling_inner_folds_epochs: Count = signature_key(0, "generations between new inner folds; 0 is never.")
    fit_on_valid: bool = signature_key(False, "rank each fold's models on its held-out part before merging FBMs.")
    cv_best_models_ci_alpha: Alpha = signature_key(0.05, "alpha of the FBM, of the run and of each fold.")
    cv_fbm_ci_method: IntervalMethod = signature_key("wilson", "interval of that FBM.")

    @property
    def inner_fold_count(self) -> int:
        return self.inner_folds if self.inner_folds > 1 else 5


INCIDENTAL_KEYS = (
    *("general.thread_number", "general.scheduler", "general.log_level", "general.log_base", "general.log_suffix"),
    *(
        "general.n_model_to_display",
        "general.display_colorful",
        "general.save_exp",
        "general.report",
        "select.n_workers",
    ),
)
"""No result depends on these."""
FILE_KEYS = (
    "X",
    "y",
    "more_tables",
    "more_labels",
    "Xtest",
    "ytest",
    "taxonomy",
    "feature_annotations",
    "sample_annotations",
)
