"""One command per task. Each builds the configuration that a parameter file would."""

import os.path
from typing import Any

import click

from gaforge.cli.options import key_option, reading_options, run_options, stack, table_argument

table_options = stack(
    table_argument,
    reading_options,
    key_option("--test", "data.Xtest", "Test table.", metavar="FILE"),
    key_option("--test-sheet", "data.test_sheet", "Its sheet.", metavar="NAME"),
    key_option("--test-labels", "data.ytest", "Its label file.", metavar="FILE"),
)


def _execute(task: str, options: dict[str, Any]) -> int:
    from gaforge.cli.execute import execute

    return execute(None, general__task=task, **options)


@click.command(epilog="Example: gaforge signature X.tsv --labels y.tsv --cv")
@table_options
@key_option("--algo", "general.algo", "stable (the default), ga, beam, sa, ils, aco, lasso or mcmc.")
@key_option(
    "--language",
    "general.language",
    "points (the default of stable), balance, or any of bin,ter,ratio,pow2.",
    multiple=True,
)
@key_option("--data-type", "general.data_type", "Any of raw,prev,log,zscore.", multiple=True)
@key_option("--fit", "general.fit", "What the search maximises.")
@key_option("--size", "stable.k_max", "Most features in the signature of stable.", metavar="N")
@key_option("--cost", "stable.false_negative_cost", "Cost of missing a case, in false alarms.")
@key_option("--recall", "stable.min_recall", "Share of the cases to find.")
@run_options
def signature(**options: Any) -> int:
    """Find a few features that tell classes apart, or predict a number or the time to an event."""
    if options["stable__k_max"] and (options["general__algo"] or "stable").casefold() != "stable":
        raise click.UsageError("--size is for --algo stable. Other searches have their own keys, such as ga.k_max.")
    return _execute("signature", options | {"general__algo": options["general__algo"] or "stable"})


@click.command(epilog="Example: gaforge select houses.csv --target price --fitness-function bic --cv")
@table_options
@key_option("--model", "select.model", "linear, logistic, poisson, cox, lasso, random_forest_classifier, ...")
@key_option("--exposure", "select.exposure", "poisson: column that each count is per.", metavar="COLUMN")
@key_option("--fitness-function --fitness", "select.fitness_function", "cv (or r2), aic, bic or ebic.")
@key_option("--scoring", "select.scoring", "A scikit-learn scorer.")
@key_option("--penalty", "select.penalty", "Score lost by selecting every feature.")
@key_option("--min-features", "select.min_features", "Fewest features.", metavar="N")
@key_option("--max-features", "select.max_features", "Most features.", metavar="N")
@key_option("--keep", "select.keep", "Features that must stay; repeatable.", metavar="NAMES", multiple=True)
@key_option("--cost", "select.false_negative_cost", "Cost of missing a case, in false alarms.")
@key_option("--recall", "select.min_recall", "Share of the cases to find.")
@key_option("--pop-size", "select.pop_size", "Subsets in a generation.", metavar="N")
@key_option("--generations --n-gen", "select.n_gen", "Most generations.", metavar="N")
@run_options
def select(**options: Any) -> int:
    """Choose the predictors that a regression or classifier should keep."""
    return _execute("select", options)


class _WithVariantList(click.Command):
    """Lets --variants take several words, which click's options cannot."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        joined: list[str] = []
        for word in arguments:
            listing = joined[-2:-1] == ["--variants"] or "".join(joined[-1:]).startswith("--variants=")
            if listing and word.isalnum() and not os.path.exists(word):
                joined[-1] += f",{word}"
            else:
                joined.append(word)
        return super().parse_args(context, joined)


@click.command(cls=_WithVariantList, epilog="Example: gaforge resc loans.csv --target default --variants GA1 GA4")
@table_options
@key_option("--variants", "resc.variants", "Any of GA1 to GA6; the default is all.", metavar="NAME...", multiple=True)
@key_option("--pop-size", "resc.pop_size", "Sets in a generation.", metavar="N")
@key_option("--generations", "resc.generations", "Most generations.", metavar="N")
@key_option("--mutation-rate", "resc.mutation_rate", "Chance that a row of a set is replaced.")
@key_option("--classifier/--no-classifier", "resc.classifier", "Train, compare and save classifiers.", is_flag=True)
@key_option("--learner", "resc.learner", "auto, network, logistic or boosting.")
@key_option("--cost", "resc.false_negative_cost", "Cost of missing a rare case, in false alarms.")
@key_option("--recall", "resc.min_recall", "Share of the rare cases to find.")
@key_option("--export", "resc.export", "Write the resampled table.", is_flag=True)
@run_options
def resc(**options: Any) -> int:
    """Rebalance rare cases by pairing real rows, and train a classifier on the pairs."""
    return _execute("resc", options)


@click.command(epilog="Example: gaforge partition wines.csv --target cultivar --max-centroids 10 --cv")
@table_options
@key_option("--min-centroids", "partition.min_centroids", "Fewest prototypes.", metavar="N")
@key_option("--max-centroids", "partition.max_centroids", "Most prototypes.", metavar="N")
@key_option("--max-features", "partition.max_features", "Most columns with a weight.", metavar="N")
@key_option("--distance", "partition.distance", "auto, manhattan, euclidean or chebyshev.")
@key_option("--fitness", "partition.fitness", "brier (the default), gini, information_gain, accuracy or auc.")
@key_option("--class-weight", "partition.class_weight", "auto, none or balanced.")
@key_option("--cost", "partition.false_negative_cost", "Cost of missing a case, in false alarms.")
@key_option("--recall", "partition.min_recall", "Share of the cases to find.")
@key_option("--pop-size", "partition.pop_size", "Partitions in a generation.", metavar="N")
@key_option("--generations", "partition.generations", "Most generations.", metavar="N")
@run_options
def partition(**options: Any) -> int:
    """Classify rows by the nearest of a few prototypes."""
    return _execute("partition", options)
