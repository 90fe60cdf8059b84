"""The select task."""

import logging
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.data.names import quoted, require
from gaforge.data.weights import collapsed, refuse_weights
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.evolution.loop import Stopping, evolve
from gaforge.io.writing import stacked
from gaforge.protocol import Description, Fitted, Folds
from gaforge.runs.model import Model
from gaforge.select.estimators import CLASSIFIERS, ridge_alpha
from gaforge.select.findings import BestSubset, Inclusion, SelectionFindings
from gaforge.select.fitness import Fitness
from gaforge.select.model import LinearModel, UnsavedModel
from gaforge.select.operators import Bounds
from gaforge.select.search import SubsetSearch
from gaforge.targets.base import spelled

log = logging.getLogger(__name__)

MAX_POPULATION_CELLS = 50_000_000
FINDINGS = SelectionFindings


def target_kind(config: Config) -> TargetKind:
    return "classes" if config.select.model in CLASSIFIERS else "continuous"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return ()


def load_model(plain: Any) -> Model:
    return TypeAdapter(Annotated[LinearModel | UnsavedModel, Field(discriminator="kind")]).validate_python(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    settings, count = config.select, len(train.features)
    if len(train) < 2 * settings.folds:
        raise InputError(
            f"Too few rows: {settings.folds} folds need {2 * settings.folds} with a known target, and there are "
            f"{len(train)}. Lower select.folds."
        )
    if not train.target.varies:
        train.target.refuse_unlearnable()
    if settings.min_features > count:
        raise InputError(f"select.min_features is {settings.min_features}, but there are {count} features. Lower it.")
    if 0 < settings.max_features < len(set(require(settings.keep, train.features, "select.keep", "the table"))):
        raise InputError(
            f"select.keep names more features than select.max_features, {settings.max_features}. Raise that."
        )
    if (settings.pop_size or 2 * count) * count > MAX_POPULATION_CELLS:
        raise InputError(
            f"With {count:,} features the limit on select.pop_size is {MAX_POPULATION_CELLS // count:,}. Lower it."
        )


def fit(train: Dataset, config: Config, context: Context, estimator: Any = None) -> "FittedSelection":
    if ridge_alpha(config.select, estimator) is None:
        refuse_weights(
            train.target,
            f"select with {config.select.model if estimator is None else type(estimator).__name__}",
            "its estimator is refitted and scored by rows",
        )
    else:
        train = collapsed(train)
    return FittedSelection(train, config, context, Fitness(train, config, context, estimator))


class FittedSelection(Fitted):
    def __init__(self, train: Dataset, config: Config, context: Context, fitness: Fitness) -> None:
        settings = config.select
        self.train, self.settings, self.scoring = train, settings, fitness.scoring
        search = SubsetSearch(fitness, _bounds(train, config, fitness), settings)
        evolved = evolve(search, Stopping(settings.n_gen, settings.patience or None), context)
        archive, self.history = evolved.state.archive, evolved.history
        if fitness.is_cheap if settings.local_search is None else settings.local_search:
            archive = search.polish(archive, context)
        best = search.best(archive, settings.n_results)
        self.evaluations, self.fit, self.masks = len(archive), best.fit, search.masks(best)
        self.figures = fitness.figures(self.masks, best.fit)
        self.models = {"best": fitness.refit(self.masks[0])}

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        names, model, count = np.array(self.train.features, dtype=object), self.models["best"], len(self.fit)
        results = {
            "rank": np.arange(1, count + 1),
            "fit": self.fit,
            "n_samples": np.full(count, len(self.train)),
            "k": self.masks.sum(axis=1),
            **self.figures,
            "features": [" ".join(map(quoted, names[mask])) for mask in self.masks],
        }
        frequency = self.masks.mean(axis=0)
        order = np.argsort(-frequency, kind="stable")
        features = {"feature": names[order], "frequency": frequency[order], "in_best": self.masks[0, order].astype(int)}
        criteria = {name: values[0] for name, values in self.figures.items()}
        best = BestSubset(self.fit[0], int(self.masks[0].sum()), self.scoring, **criteria)
        tables = {"features.csv": features}
        if isinstance(model, UnsavedModel):
            log.warning(
                f"A {model.estimator} cannot be saved as plain data, so there is no `predict`. reduced.csv has the selected columns."
            )
            tables["reduced.csv"] = stacked(
                [_reduced(part, model.used_features()) for part in (self.train, test) if part]
            )
        elif isinstance(model, LinearModel) and len(model.coefficients) == 1:
            terms = zip(model.coefficients[0], model.encoder.names, strict=True)
            formula = "".join(f" {'-' if weight < 0 else '+'} {abs(weight)!r}*{quoted(name)}" for weight, name in terms)
            best.formula = f"score = {model.intercepts[0]!r}{formula}"
        inclusion = Inclusion(count, {names[place]: frequency[place] for place in order if frequency[place]})
        findings = SelectionFindings(best=best, inclusion=inclusion)
        return Description(results, self.history, findings, self.evaluations, tables)


def _bounds(train: Dataset, config: Config, fitness: Fitness) -> Bounds:
    settings, kept = config.select, np.zeros(len(train.features), dtype=bool)
    kept[require(settings.keep, train.features, "select.keep", "the table")] = True
    least, most = max(1, settings.min_features, int(kept.sum())), min(settings.max_features or len(kept), len(kept))
    if fitness.is_cheap and not settings.max_features and most > len(train) // 2:
        # With nearly as many coefficients as rows, any subset fits perfectly.
        most = max(least, len(train) // 2)
        log.info("Subsets are limited to half as many features as there are rows; select.max_features changes that.")
    return Bounds(least, most, kept)


def _reduced(data: Dataset, features: list[str]) -> Columns:
    columns: Columns = {"sample": data.samples}
    for name, place in zip(features, require(features, data.features, "", ""), strict=True):
        columns[name] = spelled(data.X[:, place], data.levels.get(name))
    return columns | {data.target.name or "target": data.target.spelled(data.y)}
