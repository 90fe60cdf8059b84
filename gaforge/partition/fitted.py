"""One fit of a partition: tuning, search, calibration, and the tables that describe it."""

from typing import Literal

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config.tabular import Partition
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.partition.calibration import calibrate, closeness
from gaforge.partition.cells import DISTANCES
from gaforge.partition.findings import BestPartition, PartitionFindings
from gaforge.partition.fitness import class_distances
from gaforge.partition.model import Prototypes
from gaforge.partition.plots import plot_data
from gaforge.partition.problem import Problem
from gaforge.partition.search import PartitionSearch, Toolkit
from gaforge.partition.tuning import HeldOut, tune
from gaforge.protocol import Description, Fitted, Folds
from gaforge.stats import thresholds
from gaforge.stats.logistic import softmax
from gaforge.targets.base import as_labels


class FittedPartition(Fitted):
    def __init__(
        self,
        train: Dataset,
        encoder: Encoder,
        problem: Problem,
        settings: Partition,
        context: Context,
        case: Literal[0, 1],
    ) -> None:
        self.case = case
        self.train = train
        self.encoder = encoder
        self.settings = settings
        tuned = tune(problem, settings, context)
        self.problem = tuned.problem
        self.by_size = {"k": list(tuned.brier_by_size), "brier": list(tuned.brier_by_size.values())}
        self.distance = tuned.recipe.distance
        capped = settings.model_copy(update={"max_centroids": tuned.most_centroids})
        self.toolkit = Toolkit(self.problem, capped, context.rng("fitness folds"))
        search = PartitionSearch(self.toolkit, tuned.recipe, capped, context.threads)
        self.evolved = evolve(search, Stopping(settings.generations, settings.patience or None), context)
        self.population = self.evolved.state.population

        self.weights = self.population.weights[0]
        self.centroids, self.labels, self.cells = self._in_reading_order()
        self.model = self._calibrated(tuned.held_out)
        self.models = {"best": self.model}
        if self.problem.has_class_weights:  # they give up accuracy on purpose
            self.leading_metrics = ("auc",)

    def _in_reading_order(self) -> tuple[Array, Array, Array]:
        """The best partition's centroids, their classes, and the rows' cells: by class and size, unless that moves ties."""
        used = slice(self.population.k[0])
        centroids = self.population.centroids[0, used]
        labels = self.population.labels[0, used]
        cells = self.problem.rows.nearest(centroids, self.weights, self.distance).cells
        order = np.lexsort((-np.bincount(cells, minlength=len(labels)), labels))
        ordered_cells = self.problem.rows.nearest(centroids[order], self.weights, self.distance).cells
        if (order[ordered_cells] == cells).all():
            return centroids[order], labels[order], ordered_cells
        return centroids, labels, cells

    def _calibrated(self, held_out: HeldOut | None) -> Prototypes:
        """A model's own rows would make it too sure, so the slope is that of the held-out ones."""
        sharpness = self.population.sharpness[0]
        own = HeldOut(
            self.problem, closeness(class_distances(self.problem, self.population, 0, self.distance), sharpness)
        )
        rows, unseen_closeness = held_out or own
        unseen = calibrate(rows, unseen_closeness)
        calibration = calibrate(*own, unseen.slope)

        threshold = None
        if self.settings.false_negative_cost:
            threshold = thresholds.for_cost(self.settings.false_negative_cost)
        elif self.settings.min_recall:
            rows, unseen_closeness = (rows, unseen_closeness) if self.case in rows.y else own
            is_case = rows.y == self.case
            scores = softmax(unseen.logits(unseen_closeness), axis=0)[self.case, is_case]
            threshold = thresholds.for_recall(scores, self.settings.min_recall, rows.row_weights[is_case])
        matters = self.weights > 0
        return Prototypes(
            encoder=self.encoder.only(matters),
            distance=DISTANCES[self.distance],
            weights=self.weights[matters].tolist(),
            centroids=self.centroids[:, matters].tolist(),
            labels=self.labels.tolist(),
            sharpness=sharpness,
            slope=calibration.slope,
            intercepts=calibration.intercepts.tolist(),
            threshold=threshold,
            case=self.case,
        )

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        population = self.population
        counts = self.toolkit.fitness.counts(population, self.distance).sum(axis=2)
        hits = np.take_along_axis(counts, population.labels[:, :, None], axis=2).sum(axis=(1, 2))
        results = {
            "rank": np.arange(1, len(population) + 1),
            "fit": population.fit,
            "n_samples": np.full(len(population), len(self.train)),
            "k": population.k,
            "train_accuracy": hits / counts.sum(axis=(1, 2)),
        }
        model = self.model
        best = BestPartition(population.fit[0], len(self.labels), model.distance, model.threshold)
        best.slope = model.slope * model.sharpness
        best.intercepts = model.intercepts
        return Description(
            results,
            self.evolved.history,
            PartitionFindings(best=best),
            self.evolved.evaluations,
            {"centroids.csv": self.centroid_table(), "features.csv": self.feature_table()},
            plots=plot_data(self.model, self.problem.X[:, self.weights > 0], self.problem.y)
            | {"by_size": self.by_size},
        )

    def feature_table(self) -> Columns:
        order = np.argsort(-self.weights, kind="stable")
        columns = [self.encoder.columns[place] for place in order]
        return {
            "feature": [column.name for column in columns],
            "weight": self.weights[order],
            "scale": [None if column.levels else column.spread for column in columns],
            "if_missing": [None if column.levels else column.fill for column in columns],
        }

    def centroid_table(self) -> Columns:
        problem = self.problem
        cells = self.cells
        count = len(self.labels)
        counts = self.train.target.counts
        sizes = np.bincount(cells, counts, count)
        of_own_class = np.bincount(cells, counts * (problem.y == self.labels[cells]), count)
        gaps = problem.rows.nearest(self.centroids, self.weights, self.distance).by_class[0]
        columns: Columns = {
            "cell": np.arange(1, count + 1),
            "class": as_labels(self.labels, self.train.classes),
            "size": _whole_if_possible(sizes),
            "purity": of_own_class / np.where(sizes > 0, sizes, 1),
            "nearest_row": [
                self.train.samples[np.where(cells == cell, gaps, np.inf).argmin()] for cell in range(count)
            ],
        }
        # A column without weight only describes the cell.
        typical = problem.space.middles(problem.X, cells, count)
        for cell in np.unique(cells):
            medians = np.percentile(problem.X[cells == cell], 50, axis=0, method="lower")
            typical[cell] = np.where(problem.space.is_text, typical[cell], medians)
        typical = problem.space.possible(typical)
        shown = np.where(self.weights > 0, self.centroids, typical)
        for column, values in zip(self.encoder.columns, shown.T, strict=True):
            title = f"{column.name}_feature" if column.name in columns else column.name
            columns[title] = as_labels(values, column.levels) if column.levels else _whole_if_possible(values)
        return columns


def _whole_if_possible(values: Array) -> Array:
    are_whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if are_whole else values
