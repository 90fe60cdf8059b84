"""What the folds of a cross-validation say together."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.io.writing import from_records
from gaforge.protocol import Folds
from gaforge.stats.metrics import Metrics, Prediction, mean_metrics, midranks
from gaforge.validation import intervals
from gaforge.validation.folds import ALONE, Fold, Result

_BASELINES = ("lasso", "random_forest", "annotations")


class Validation:
    def __init__(self, data: Dataset, folds: list[Fold], results: list[Result]) -> None:
        self.data, self.all = data, list(zip(folds, results, strict=True))
        self.folds = [fold for fold in folds if not fold.permutation]
        self.results = [result for fold, result in self.all if not fold.permutation]
        names = dict.fromkeys(name for result in self.results for name in result["metrics"])
        self.measured: dict[str, list[Metrics]] = {
            name: [result["metrics"].get(name, {}) for result in self.results] for name in names
        }

    def for_task(self) -> Folds:
        return Folds(self.measured, [result["share"] for result in self.results if result["share"]])

    def mean(self, model: str) -> Metrics:
        """Scores of different folds are on different scales, so metrics are averaged and scores never pooled."""
        return mean_metrics(self.measured.get(model, []))

    def intervals(self, model: str) -> intervals.Intervals:
        return intervals.of_folds(self.measured.get(model, []), self.n_folds, self._effective_sizes)

    @cached_property
    def _effective_sizes(self) -> Array:
        """How many independent samples each class, or a continuous target, is worth in one repeat."""
        first = [(fold, result) for fold, result in zip(self.folds, self.results, strict=True) if not fold.repeat]
        rows = np.concatenate([fold.held_out for fold, _ in first])
        ranks = np.concatenate(
            [midranks(np.asarray(result["score"])) / (len(fold.held_out) + 1) for fold, result in first]
        )
        classes = self.data.classes
        effect = intervals.design_effect(self.data.y[rows], ranks, self.data.design.take(rows), bool(classes))
        return np.bincount(self.data.strata[rows], minlength=len(classes or [""])) / effect

    @property
    def n_folds(self) -> int:
        return sum(not fold.repeat for fold in self.folds)

    def summary(self) -> dict[str, Any]:
        means = self.mean("best")
        leading = next(iter(means), "")
        return {
            "cv": means,
            "cv_intervals": self.intervals("best"),
            "cv_folds": self.n_folds,
            "cv_folds_measured": sum(leading in metrics for metrics in self.measured["best"]),
            "cv_repeats": self.folds[-1].repeat + 1,
            "cv_forward": self.data.design.times is not None,
            "baseline_intervals": {
                name: self.intervals(name)
                for name in self.measured
                if name not in ("best", "jury") and not name.startswith(ALONE)
            },
            "annotation_columns": self._carrying_annotations(),
            "permutation": self._permutation_test(),
            "stability": self._stability(),
        }

    def baselines(self) -> dict[str, Metrics]:
        return {name: self.mean(name) for name in _BASELINES if name in self.measured}

    def _carrying_annotations(self) -> dict[str, float]:
        """Each annotation's own held-out figure in the leading metric, best first."""
        metric = next(iter(self.mean("best")), "")
        means = {name.removeprefix(ALONE): self.mean(name) for name in self.measured if name.startswith(ALONE)}
        figures = {name: found[metric] for name, found in means.items() if metric in found}
        return dict(sorted(figures.items(), key=lambda item: -item[1]))

    def tables(self) -> dict[str, Columns]:
        shares = self._chosen().mean(axis=0)
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        folds = from_records(
            {"repeat": fold.repeat + 1, "fold": fold.number + 1, "model": model, "n_samples": len(fold.held_out)}
            | {"k": len(result["features"]) if model == "best" else None}
            | metrics
            for fold, result in zip(self.folds, self.results, strict=True)
            for model, metrics in result["metrics"].items()
            if not model.startswith(ALONE)
        )
        stability = {"feature": [self.data.features[place] for place in order], "share_of_folds": shares[order]}
        return {"folds.csv": folds, "stability.csv": stability}

    def out_of_fold(self) -> tuple[Dataset, Prediction]:
        """Each sample's prediction by the model that did not see it, repeat by repeat."""
        rows, sizes = (
            np.concatenate([fold.held_out for fold in self.folds]),
            [len(fold.held_out) for fold in self.folds],
        )
        repeat, number = np.repeat([(fold.repeat + 1, fold.number + 1) for fold in self.folds], sizes, axis=0).T
        order = np.lexsort((self.data.rows[rows], repeat))
        score, value = (np.concatenate([result[name] for result in self.results])[order] for name in ("score", "value"))
        # Without the features, which repeats would copy many times over.
        samples = replace(self.data, X=self.data.X[:, :0]).take(rows[order])
        return samples, Prediction(score, value, extra={"repeat": repeat[order], "fold": number[order]})

    def _permutation_test(self) -> dict[str, Any] | None:
        """A shuffle gets one cross-validation, so it is compared with the first repeat, not with the mean of all."""
        runs: dict[int, list[Metrics]] = {}
        for fold, result in self.all:
            if not fold.repeat:
                runs.setdefault(fold.permutation, []).append(result["metrics"]["best"])
        observed, *by_chance = (mean_metrics(measured) for measured in runs.values())
        if not by_chance:
            return None
        metric = next(iter(observed))
        null = np.array([run.get(metric, np.nan) for run in by_chance])
        beaten = null > observed[metric] + 1e-12 if metric == "rmse" else null < observed[metric] - 1e-12
        if metric == "r2" and observed[metric] <= 0:  # one way of doing worse than the mean is no better than another
            beaten[:] = False
        p_value = (1 + np.count_nonzero(~beaten)) / (1 + len(null))
        return {"metric": metric, "observed": observed[metric], "p_value": p_value, "shuffled": null}

    def _chosen(self) -> Array:
        """Folds x features."""
        chosen = np.zeros((len(self.results), len(self.data.features)), dtype=bool)
        for row, result in zip(chosen, self.results, strict=True):
            row[positions(result["features"], self.data.features)] = True
        return chosen

    def _stability(self) -> dict[str, Any]:
        """Nogueira's index: 1 if every fold chooses the same features, about 0 if they choose at random."""
        chosen = self._chosen()
        by_chance = chosen.mean() * (1 - chosen.mean())
        index = 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else None
        return {"index": index, "mean_k": chosen.sum(axis=1).mean(), "in_every_fold": int(chosen.all(axis=0).sum())}
