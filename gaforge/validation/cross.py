"""Cross-validation of a task's whole fit."""

from dataclasses import dataclass, replace

import numpy as np

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.protocol import Folds
from gaforge.stats.metrics import Metrics, Prediction, mean_metrics
from gaforge.tables.dataset import Dataset
from gaforge.tables.writing import from_records
from gaforge.validation.folds import Fold, Result, run_fold


@dataclass
class Validation:
    data: Dataset
    folds: list[Fold]
    results: list[Result]

    def for_task(self) -> Folds:
        names = dict.fromkeys(name for result in self.results for name in result["metrics"])
        shares = [
            result["share"]
            for fold, result in zip(self.folds, self.results, strict=True)
            if result["share"] and not fold.repeat
        ]
        return Folds({name: self.measured(name) for name in names}, shares)

    def measured(self, model: str) -> list[Metrics]:
        return [result["metrics"].get(model, {}) for result in self.results]

    def mean(self, model: str) -> Metrics:
        """Scores of different folds are on different scales, so metrics are averaged and scores never pooled."""
        return mean_metrics(self.measured(model))

    def fold_table(self) -> Columns:
        return from_records(
            {"repeat": fold.repeat + 1, "fold": fold.number + 1, "model": model, "n_samples": len(fold.held_out)}
            | metrics
            for fold, result in zip(self.folds, self.results, strict=True)
            for model, metrics in result["metrics"].items()
        )

    def out_of_fold(self) -> tuple[Dataset, Prediction]:
        """Each sample's prediction by the model that did not see it, repeat by repeat."""
        rows, sizes = (
            np.concatenate([fold.held_out for fold in self.folds]),
            [len(fold.held_out) for fold in self.folds],
        )
        repeat, number = np.repeat([(fold.repeat + 1, fold.number + 1) for fold in self.folds], sizes, axis=0).T
        order = np.lexsort((rows, repeat))
        score, value = (np.concatenate([result[name] for result in self.results])[order] for name in ("score", "value"))
        # Without the features, which repeats would copy many times over.
        samples = replace(self.data, X=self.data.X[:, :0]).take(rows[order])
        return samples, Prediction(score, value, extra={"repeat": repeat[order], "fold": number[order]})


def cross_validate(data: Dataset, folds: list[Fold], config: Config, context: Context) -> Validation | None:
    """None if it was interrupted: unfinished folds estimate nothing."""
    finished = []

    def run(fold: Fold) -> Result:
        result = {} if context.stop.is_set() else run_fold(data, config, fold, context.alone())
        finished.append(fold)
        context.report("Fold", len(finished), len(folds))
        return result

    results = map_threads(run, folds, context.threads)
    return None if context.stop.is_set() else Validation(data, folds, results)
