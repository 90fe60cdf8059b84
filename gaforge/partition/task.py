"""The partition task."""

import logging
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.data.categories import level_codes
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.labels import TargetKind
from gaforge.data.weights import collapsed
from gaforge.errors import InputError, listing, suggestion
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.partition.cells import DISTANCES
from gaforge.partition.findings import BestPartition, PartitionFindings
from gaforge.partition.fitness import cell_probabilities, quality
from gaforge.partition.model import Prototypes
from gaforge.partition.plots import plot_data
from gaforge.partition.search import PartitionSearch, Workshop
from gaforge.partition.tuning import tune
from gaforge.protocol import Description, Fitted, Folds
from gaforge.runs.model import Model
from gaforge.targets.base import spelled

log = logging.getLogger(__name__)

MAX_COORDINATES = 50_000_000
FINDINGS = PartitionFindings


def target_kind(config: Config) -> TargetKind:
    return "classes"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return ()


def load_model(plain: Any) -> Model:
    return Prototypes.model_validate(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    settings, classes = config.partition, train.classes or []
    sizes = np.bincount(train.codes, minlength=len(classes))
    if len(classes) > max(20, len(train) // 2):
        raise InputError(
            f"The target has {len(classes)} labels in {len(train)} rows. If it is continuous, use `gaforge select`."
        )
    if scarce := [f"'{label}'" for label, size in zip(classes, sizes, strict=True) if size < settings.min_cell_rows]:
        log.warning(
            f"Classes with fewer rows than partition.min_cell_rows will hardly be predicted: {listing(scarce)}."
        )
    if len(classes) > settings.max_centroids:
        log.warning(
            f"{settings.max_centroids} centroids cannot predict {len(classes)} classes. Raise partition.max_centroids."
        )


def fit(train: Dataset, config: Config, context: Context) -> "FittedPartition":
    settings = config.partition
    train = collapsed(train)
    if len(train) < settings.min_centroids * settings.min_cell_rows:
        raise InputError(
            f"Too few rows: {settings.min_centroids} cells of {settings.min_cell_rows} rows need more than {len(train)} "
            "samples. Lower partition.min_centroids or partition.min_cell_rows."
        )
    encoder = Encoder.learn(train, settings.scale)
    if settings.pop_size * settings.max_centroids * encoder.width > MAX_COORDINATES:
        raise InputError(
            f"The population would be past the limit of {MAX_COORDINATES:,} coordinates. "
            "Lower partition.pop_size or partition.max_centroids, or use fewer columns."
        )
    return FittedPartition(train, encoder, config, context)


class FittedPartition(Fitted):
    def __init__(self, train: Dataset, encoder: Encoder, config: Config, context: Context) -> None:
        self.train, X, class_weights = train, encoder.transform(train), _class_weights(train, config)
        # With a mean of 1, so that the bounds and penalties that count rows keep their meaning.
        row_weights = train.target.counts / train.target.counts.mean()
        recipe, most = tune(X, train.codes, row_weights, train.design, class_weights, config.partition, context)
        settings = config.partition.model_copy(update={"max_centroids": most})
        workshop = Workshop(
            X, train.codes, class_weights, settings, context.rng("fitness folds"), train.design, row_weights
        )
        search = PartitionSearch(workshop, recipe, settings, context.threads)
        self.evolved = evolve(search, Stopping(settings.generations, settings.patience or None), context)
        self.X, self.fitness, population = X, workshop.fitness, self.evolved.state.population
        self.counts = self.fitness.counts(population, recipe.distance, context.threads).sum(axis=2)
        counts = self.counts[0, : population.k[0]]
        probabilities = cell_probabilities(counts * class_weights, self.fitness.prior, settings.smoothing)
        order = np.lexsort((-counts.sum(axis=1), probabilities.argmax(axis=1)))
        self.model = Prototypes(
            encoder=encoder,
            distance=DISTANCES[recipe.distance],
            weights=population.weights[0].tolist(),
            centroids=population.centroids[0, order].tolist(),
            probabilities=probabilities[order].tolist(),
        )
        self.models = {"best": self.model}

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        population, model = self.evolved.state.population, self.model
        shares = cell_probabilities(self.counts * self.fitness.class_weights, self.fitness.prior, 0.0)
        results = {
            "rank": np.arange(1, len(population) + 1),
            "fit": population.fit,
            "n_samples": np.full(len(population), len(self.train)),
            "k": population.k,
            "train_accuracy": quality(self.counts, shares, self.fitness.prior, "accuracy"),
        }
        best = BestPartition(population.fit[0], len(model.centroids), model.distance)
        weights = np.array(model.weights) / max(model.weights)
        order = np.argsort(-weights, kind="stable")
        tables = {
            "centroids.csv": self.centroid_table(),
            "features.csv": {"feature": np.array(model.encoder.names, dtype=object)[order], "weight": weights[order]},
        }
        return Description(
            results,
            self.evolved.history,
            PartitionFindings(best=best),
            self.evolved.evaluations,
            tables,
            plots=plot_data(model, self.X, self.train.codes),
        )

    def centroid_table(self) -> Columns:
        model, train, rows = self.model, self.train, self.fitness.rows
        centroids, (cells, gaps) = np.array(model.centroids), model.cells(rows)
        classes = np.argmax(model.probabilities, axis=1)
        counts = train.target.counts
        sizes = np.bincount(cells, counts, len(centroids))
        sizes = sizes.astype(np.int64) if (sizes % 1 == 0).all() else sizes
        columns: Columns = {
            "cell": np.arange(1, len(centroids) + 1),
            "class": spelled(classes, train.classes),
            "size": sizes,
            "purity": np.bincount(cells, counts * (train.codes == classes[cells]), len(centroids))
            / np.where(sizes > 0, sizes, 1),
            "nearest_row": [
                train.samples[np.where(cells == cell, gaps, np.inf).argmin()] for cell in range(len(centroids))
            ],
        }
        for name, values in model.encoder.original_units(centroids).items():
            columns[f"{name}_feature" if name in columns else name] = values
        return columns


def _class_weights(train: Dataset, config: Config) -> Array:
    """With a mean of 1 over the rows."""
    setting, classes = config.partition.class_weight, train.classes or []
    sizes = np.bincount(train.codes, train.target.counts / train.target.counts.mean(), len(classes))
    weights = np.ones(len(classes))
    if setting == "balanced":
        weights = 1 / np.where(sizes > 0, sizes, 1)
    for label, weight in setting.items() if isinstance(setting, dict) else ():
        if np.isnan(code := level_codes([label], classes)[0]):
            raise InputError(f"partition.class_weight: there is no class '{label}'. {suggestion(label, classes)}")
        weights[int(code)] = weight
    return weights * len(train) / (weights @ sizes)
