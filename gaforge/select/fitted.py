"""A selection from start to end, and what it leaves in the run folder."""

import logging

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.names import quoted, require
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.io.writing import stacked
from gaforge.protocol import Description, Fitted, Folds
from gaforge.select import exhaustive
from gaforge.select.coefficients import Inference, infer
from gaforge.select.criteria import akaike_weights
from gaforge.select.findings import BestSubset, Inclusion, SelectionFindings, coefficient_table
from gaforge.select.fitness import Fitness
from gaforge.select.guided import GuidedSearch
from gaforge.select.model import LinearModel, SelectedModel, UnsavedModel
from gaforge.select.operators import Bounds
from gaforge.select.search import Subsets, SubsetSearch
from gaforge.stats import thresholds
from gaforge.targets.rules import signed

log = logging.getLogger(__name__)

_MOST_WEIGHED = 5000
_FURTHER_SIZES = 5


class FittedSelection(Fitted):
    def __init__(self, fitness: Fitness, name: str, context: Context) -> None:
        self.fitness = fitness
        self.name = name
        self.train = fitness.train
        self.settings = fitness.settings
        self.search = SubsetSearch(fitness, _bounds(fitness), self.settings)
        self.is_proven = False
        self.archive = self._search(context)
        best = self.search.best(self.archive, self.settings.n_results)
        self.fit = best.fit
        self.masks = self.search.masks(best)
        self.model = self._with_threshold(fitness.refit(self.masks[0]))
        self.models = {"best": self.model}

    def _search(self, context: Context) -> Subsets:
        fitness = self.fitness
        search = self.search
        settings = self.settings
        stopping = Stopping(settings.n_gen, settings.patience or None)
        searches_locally = fitness.has_deviance if settings.local_search is None else settings.local_search
        estimated = 0
        if fitness.is_guided:
            guided = GuidedSearch(search, fitness, context)
            self.history = guided.run(stopping, searches_locally).history
            archive = guided.archive
            estimated = guided.estimated
        else:
            evolved = evolve(search, stopping, context)
            self.history = evolved.history
            archive = search.polish(evolved.state.archive, context) if searches_locally else evolved.state.archive
        are_few = (~search.bounds.kept).sum() <= exhaustive.MOST_FEATURES
        if (
            are_few
            and searches_locally
            and fitness.has_deviance
            and not (fitness.is_guided and fitness.criterion == "cv")
        ):
            if fitness.is_guided:
                masks = exhaustive.better_subsets(fitness, search.bounds, -archive.fit.max(), context)
            else:
                masks = exhaustive.all_subsets(search.bounds)
            archive = Subsets.join([archive, search.scored(masks)[1]])
            self.is_proven = not context.stop.is_set()
        self.evaluations = max(len(archive), estimated)
        return archive

    def _with_threshold(self, model: SelectedModel) -> SelectedModel:
        settings = self.settings
        train = self.train
        if settings.false_negative_cost:
            if model.predict(train).probabilities is None:
                raise InputError(f"--cost needs probabilities, and {self.name} gives none. Use --recall.")
            return model.at_threshold(thresholds.for_cost(settings.false_negative_cost))
        if not settings.min_recall:
            return model
        # A model's own rows get scores that are too sure.
        scores = []
        weights = []
        for training, held_out in self.fitness.splits:
            if len(held_cases := held_out[train.y[held_out] == 1]):
                cases = train.take(held_cases)
                scores.append(self.fitness.refit(self.masks[0], training).predict(cases).score)
                weights.append(cases.target.counts)
        if not scores:
            raise InputError("--recall needs cases among the held-out rows of the folds, and there are none.")
        return model.at_threshold(
            thresholds.for_recall(np.concatenate(scores), settings.min_recall, np.concatenate(weights))
        )

    def figures(self) -> dict[str, Array]:
        return self.fitness.figures(self.masks, self.fit)

    def akaike_weights(self) -> dict[str, float]:
        """By the criterion of the search or, after a cross-validated one, by the AIC."""
        fitness = self.fitness
        if not fitness.has_deviance:
            return {}
        seen = self.search.best(self.archive, _MOST_WEIGHED)
        masks = self.search.masks(seen)
        criteria = (
            fitness.deviance(masks) + fitness.charges.of(masks, "aic") if fitness.criterion == "cv" else -seen.fit
        )
        return dict(zip(self.train.features, akaike_weights(masks, criteria).tolist(), strict=True))

    def inference(self, weights: dict[str, float]) -> Inference | None:
        if not isinstance(self.model, LinearModel):
            return None
        return infer(self.model, self.fitness.scorer, self.masks[0, self.fitness.owners], self.train.target, weights)

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        model = self.model
        names = np.array(self.train.features, dtype=object)
        count = len(self.fit)
        figures = self.figures()
        results = {
            "rank": np.arange(1, count + 1),
            "fit": self.fit,
            "n_samples": np.full(count, len(self.train)),
            "k": self.masks.sum(axis=1),
            **figures,
            "features": [" ".join(map(quoted, names[mask])) for mask in self.masks],
        }
        frequency = self.masks.mean(axis=0)
        order = np.argsort(-frequency, kind="stable")
        weights = self.akaike_weights()
        features: Columns = {
            "feature": names[order],
            "frequency": frequency[order],
            "in_best": self.masks[0, order].astype(int),
        }
        features |= {"akaike_weight": [weights[name] for name in names[order]]} if weights else {}
        criteria = {name: values[0] for name, values in figures.items()}
        best = BestSubset(self.fit[0], int(self.masks[0].sum()), self.fitness.scoring, **criteria)
        best.model = self.name
        best.is_proven = self.is_proven
        tables = {"features.csv": features}
        if inference := self.inference(weights):
            tables["coefficients.csv"] = coefficient_table(inference)
        if isinstance(model, UnsavedModel):
            log.warning(
                f"A {model.estimator} cannot be saved as plain data, so there is no `predict`. reduced.csv has the "
                "selected columns, and `gaforge transform` cuts them from a later table."
            )
            parts = [_reduced(part, model.used_features()) for part in (self.train, test) if part]
            tables["reduced.csv"] = stacked(parts)
            best.threshold = model.threshold
        else:
            best.formula = _formula(model)
            best.threshold = model.rule.model_dump().get("threshold")
        inclusion = Inclusion(count, {names[place]: frequency[place] for place in order if frequency[place]})
        findings = SelectionFindings(best=best, inclusion=inclusion, inference=inference)
        return Description(
            results, self.history, findings, self.evaluations, tables, plots={"by_size": self._by_size()}
        )

    def _by_size(self) -> Columns:
        """The best fit at each size, up to a little past the chosen one."""
        sizes = np.bitwise_count(self.archive.packed).sum(axis=1)
        fits = np.full(sizes.max() + 1, -np.inf)
        np.maximum.at(fits, sizes, self.archive.fit)
        shown = np.flatnonzero(np.isfinite(fits[: 2 * self.masks[0].sum() + _FURTHER_SIZES]))
        return {"k": shown, "fit": fits[shown]}


def _bounds(fitness: Fitness) -> Bounds:
    settings = fitness.settings
    train = fitness.train
    kept = np.zeros(len(train.features), dtype=bool)
    kept[require(settings.keep, train.features, "select.keep", "the table")] = True
    least = max(1, settings.min_features, int(kept.sum()))
    most = min(settings.max_features or len(kept), len(kept))
    # With nearly as many coefficients as that, any subset fits perfectly.
    room, unit = (fitness.n_events, "events") if fitness.is_guided else (len(train), "rows")
    if fitness.has_deviance and not settings.max_features and most > round(room) // 2:
        most = max(least, round(room) // 2)
        log.info(f"Subsets are limited to half as many features as there are {unit}; select.max_features changes that.")
    return Bounds(least, most, kept)


def _formula(model: LinearModel) -> str | None:
    if len(model.coefficients) > 1:
        return None
    terms = zip(model.coefficients[0], model.encoder.names, strict=True)
    added = "".join(f" {signed(weight)}*{quoted(name)}" for weight, name in terms)
    return f"score = {model.intercepts[0]!r}{added}"


def _reduced(data: Dataset, features: list[str]) -> Columns:
    return (
        {"sample": data.samples}
        | data.columns(features)
        | {data.target.name or "target": data.target.as_labels(data.y)}
    )
