"""What the folds of a cross-validation say together."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.io.writing import from_records
from gaforge.protocol import UNLISTED, Folds
from gaforge.runs.summary import Adjusted, PermutationTest, Stability, StudyFacts, Summary
from gaforge.stats.metrics import METRICS, Intervals, Metrics, leading, mean_metrics
from gaforge.stats.ranks import midranks
from gaforge.targets import Prediction
from gaforge.targets.breakdown import Breakdown, Estimate
from gaforge.validation import intervals, studies
from gaforge.validation.folds import ALONE, Fold, Result

_BASELINES = ("lasso", "random_forest", "annotations")


class Validation:
    def __init__(self, data: Dataset, folds: list[Fold], results: list[Result]) -> None:
        self.data = data
        self.all = list(zip(folds, results, strict=True))
        self.folds = [fold for fold in folds if fold.estimates]
        self.results = [result for fold, result in self.all if fold.estimates]
        self.predictions = [result.prediction for result in self.results if result.prediction]
        names = dict.fromkeys(name for result in self.results for name in result.metrics)
        self.measured: dict[str, list[Metrics]] = {name: [result.of(name) for result in self.results] for name in names}

    def for_task(self, preferred: list[str]) -> Folds:
        shares = [result.share for result in self.results if result.share]
        return Folds(self.measured, shares, leading(self.mean("best"), preferred), self.intervals, self.lead)

    def lead(self, rival: str, metric: str) -> Estimate | None:
        return intervals.gain_of_folds(_gains(self.results, metric, rival, "best"), self.n_folds)

    def mean(self, model: str) -> Metrics:
        """Scores of different folds are on different scales, so metrics are averaged and scores never pooled."""
        return mean_metrics(self.measured.get(model, []))

    def intervals(self, model: str) -> Intervals:
        # A forward validation never tests its first period.
        tested = self.data.target.take(self._first_rows)
        sizes = tested.stratum_sizes / self._design_effect
        return intervals.of_folds(tested, self.measured.get(model, []), self.n_folds, sizes)

    @cached_property
    def n_folds(self) -> int:
        """Of one repeat. The first repeat's come first."""
        return sum(not fold.repeat for fold in self.folds)

    @cached_property
    def _first_rows(self) -> Array:
        return np.concatenate([fold.held_out for fold in self.folds[: self.n_folds]])

    @cached_property
    def _design_effect(self) -> float:
        rows = self._first_rows
        ranks = [midranks(found.score) / (len(found.score) + 1) for found in self.predictions[: self.n_folds]]
        return intervals.design_effect(self.data.target.take(rows), np.concatenate(ranks), self.data.design.take(rows))

    def fill_in(self, summary: Summary) -> None:
        for name, model in (("best", summary.best), ("jury", summary.jury)):
            if model:
                model.cv = self.mean(name)
                model.cv_intervals = self.intervals(name)
        summary.cv = summary.best.cv
        summary.cv_intervals = summary.best.cv_intervals
        metric = summary.leading(summary.cv)
        summary.cv_folds = self.n_folds
        summary.cv_folds_measured = sum(metric in metrics for metrics in self.measured["best"])
        summary.cv_repeats = self.folds[-1].repeat + 1
        summary.cv_forward = self.data.design.times is not None
        summary.baselines |= {name: self.mean(name) for name in _BASELINES if name in self.measured}
        rivals = [
            name
            for name in self.measured
            if name not in ("best", "jury", "covariates", "combined") and not name.startswith(UNLISTED)
        ]
        summary.baseline_intervals = {name: self.intervals(name) for name in rivals}
        summary.annotation_columns = self._carrying_annotations(metric)
        summary.permutation = self._permutation_test(summary)
        summary.stability = self._stability()
        summary.breakdown = self._breakdown()
        if self.data.covariates is not None:
            errors = [result.gain_errors[metric] for result in self.results if metric in result.gain_errors]
            gain = intervals.gain_of_folds(_gains(self.results, metric), self.n_folds, errors)
            covariates, combined = (
                mean_metrics([result.of(name) for result in self.results]) for name in ("covariates", "combined")
            )
            summary.adjusted = Adjusted(
                self.data.covariates.features, "out-of-fold", covariates, combined, metric, gain
            )
        self._fill_in_studies(summary)

    def _fill_in_studies(self, summary: Summary) -> None:
        for fold, result, prediction in zip(self.folds, self.results, self.predictions, strict=True):
            if fold.study:
                target = self.data.target.take(fold.held_out)
                metrics = summary.by_study[fold.study] = result.metrics["best"]
                design = self.data.design.take(fold.held_out)
                found = intervals.of_test_set(target, prediction, metrics, np.random.default_rng(0), design)
                summary.studies[fold.study] = StudyFacts(len(target), target.sizes(), found)
        summary.study_matrix = {
            fold.source: studies.transfers(self.data, fold, result) for fold, result in self.all if fold.source
        }

    def _breakdown(self) -> Breakdown | None:
        """Of the first repeat, which has each sample once."""
        first = zip(self.folds[: self.n_folds], self.predictions, strict=False)
        parts = [(self.data.target.take(fold.held_out), prediction) for fold, prediction in first]
        overlap = 1 + self.n_folds / max(self.n_folds - 1, 1)  # Nadeau and Bengio's factor
        return self.data.target.breakdown("out-of-fold", parts, overlap * self._design_effect)

    def _carrying_annotations(self, metric: str) -> dict[str, float]:
        means = {name.removeprefix(ALONE): self.mean(name) for name in self.measured if name.startswith(ALONE)}
        figures = {name: found[metric] for name, found in means.items() if metric in found}
        return dict(sorted(figures.items(), key=lambda item: -item[1]))

    def mean_curves(self) -> dict[str, Array]:
        """The ROC curve of each model but the best, over the folds that have one."""
        names = dict.fromkeys(name for result in self.results for name in result.curves)
        curves = {name: [result.curves[name] for result in self.results if name in result.curves] for name in names}
        return {name: np.mean(own, axis=0).round(4) for name, own in curves.items()}

    def tables(self) -> dict[str, Columns]:
        shares = self._chosen().mean(axis=0)
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        folds = from_records(
            {"repeat": fold.repeat + 1, "fold": fold.number + 1, "model": model, "n_samples": len(fold.held_out)}
            | ({"study": fold.study} if fold.study else {})
            | {"k": len(result.features) if model == "best" else None}
            | metrics
            for fold, result in zip(self.folds, self.results, strict=True)
            for model, metrics in result.metrics.items()
            if not model.startswith(UNLISTED)
        )
        stability = {"feature": [self.data.features[place] for place in order], "share_of_folds": shares[order]}
        matrix = [
            {"trained_on": fold.source, "tested_on": name} | metrics
            for fold, result in self.all
            if fold.source
            for name, metrics in studies.transfers(self.data, fold, result).items()
        ]
        return {"folds.csv": folds, "stability.csv": stability} | (
            {"study_matrix.csv": from_records(matrix)} if matrix else {}
        )

    def out_of_fold(self) -> tuple[Dataset, Prediction]:
        """Each sample's prediction by the model that did not see it, repeat by repeat."""
        rows = np.concatenate([fold.held_out for fold in self.folds])
        sizes = [len(fold.held_out) for fold in self.folds]
        repeat, number = np.repeat([(fold.repeat + 1, fold.number + 1) for fold in self.folds], sizes, axis=0).T
        order = np.lexsort((self.data.rows[rows], repeat))
        prediction = Prediction.join(self.predictions).take(order)
        prediction.extra = {"repeat": repeat[order], "fold": number[order]}
        if self.folds[0].study:
            prediction.extra["study"] = np.array([fold.study for fold in self.folds], dtype=object)[number[order] - 1]
        # Without the features, which repeats would copy many times over.
        samples = replace(self.data, X=self.data.X[:, :0]).take(rows[order])
        return samples, prediction

    def _permutation_test(self, summary: Summary) -> PermutationTest | None:
        """A shuffle gets one cross-validation, so it is compared with the first repeat, not with the mean of all."""
        runs: dict[int, list[Result]] = {}
        for fold, result in self.all:
            if not (fold.repeat or fold.source):
                runs.setdefault(fold.permutation, []).append(result)
        if len(runs) < 2:
            return None
        name = summary.leading(mean_metrics([result.of("best") for result in runs[0]]))
        of_gain = self.data.covariates is not None

        def figure(results: list[Result]) -> float | None:
            if of_gain:
                return float(np.mean(gains)) if (gains := _gains(results, name)) else None
            return mean_metrics([result.of("best") for result in results]).get(name)

        observed, *null = map(figure, runs.values())
        if observed is None:
            return None
        metric = METRICS[name]
        beaten = sum(value is not None and metric.beats(observed, value) for value in null)
        # A loss is no gain, however much more the shuffles lose.
        if (of_gain or not metric.ranks_failures) and not metric.beats(observed, 0.0):
            beaten = 0
        return PermutationTest(name, observed, (1 + len(null) - beaten) / (1 + len(null)), null, of_gain)

    def _chosen(self) -> Array:
        """Folds x features."""
        chosen = np.zeros((len(self.results), len(self.data.features)), dtype=bool)
        for row, result in zip(chosen, self.results, strict=True):
            row[positions(result.features, self.data.features)] = True
        return chosen

    def _stability(self) -> Stability:
        """Nogueira's index: 1 if every fold chooses the same features, about 0 if they choose at random."""
        chosen = self._chosen()
        by_chance = chosen.mean() * (1 - chosen.mean())
        index = 1 - chosen.var(axis=0, ddof=1).mean() / by_chance if by_chance else None
        return Stability(index, chosen.sum(axis=1).mean(), int(chosen.all(axis=0).sum()))


def _gains(results: list[Result], metric: str, base: str = "covariates", model: str = "combined") -> list[float]:
    """The model's over the base, in each fold that defines the metric."""
    pairs = [(result.of(base), result.of(model)) for result in results]
    return [after[metric] - before[metric] for before, after in pairs if metric in before and metric in after]
