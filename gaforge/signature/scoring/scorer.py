"""The one scorer: models -> their penalised fit on a set of samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array, in_columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.parallel import map_slices
from gaforge.signature.genome.population import Population
from gaforge.signature.scoring.pool import Pool
from gaforge.signature.scoring.scores import Values, score
from gaforge.signature.scoring.settings import Scoring, judging
from gaforge.stats.design import Design, Split
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure

Result = TypeVar("Result")
_LEAST_SINGLE_EPSILON = 1e-15
_CHUNK_CELLS = {4: 160_000, 8: 40_000}
"""By the bytes of a value. Double-precision scores are sorted, and so should stay in the processor's cache."""


@dataclass(frozen=True)
class Scorer:
    train: Dataset
    pool: Pool
    values: Values
    """The samples are in ascending order of the target."""
    measure: Measure[Target]
    settings: Scoring
    threads: int
    design: Design
    inner_folds: tuple[Split, ...] = ()
    """Training and validation samples of each, where overfitting is penalised."""
    lacking: Array | None = None
    """On other samples: a mask of the pool's features that their table does not have."""

    @classmethod
    def for_search(cls, train: Dataset, pool: Pool, config: Config, context: Context) -> "Scorer":
        rows = by_target(train)
        seed = int(context.rng("resamples").integers(2**63))
        measure = train.target.take(rows).search_measure(judging(config, train.target, seed))
        values = pool.values(train, rows, context.threads)
        scorer = cls(train, pool, values, measure, Scoring.of(config), context.threads, train.design.take(rows))
        return scorer.with_inner_folds(context.rng("inner folds", 0))

    def on(self, data: Dataset) -> "Scorer":
        """For those of some other samples whose target is known."""
        rows = by_target(data)
        return replace(
            self,
            values=self.pool.values(data, rows, self.threads),
            measure=replace(self.measure, target=data.target.take(rows)),
            inner_folds=(),
            lacking=np.array(positions(self.pool.names, data.features)) < 0,
        )

    def with_pool(self, train: Dataset, pool: Pool) -> "Scorer":
        return replace(self, pool=pool, values=pool.values(train, by_target(train), self.threads))

    @property
    def target(self) -> Target:
        return self.measure.target

    @property
    def most_folds(self) -> int:
        return self.target.most_inner_folds(self.design)

    def splits(self, count: int, rng: Generator) -> list[Split]:
        return self.design.inner_folds(self.target.strata, count, rng).splits()

    def can_score(self, models: Population) -> Array:
        if self.lacking is None:
            return np.ones(len(models), dtype=bool)
        return ~in_columns((self.lacking.take(models.features, mode="clip") & models.used).T)

    def with_inner_folds(self, rng: Generator) -> "Scorer":
        if not self.settings.overfit_penalty:
            return self
        count = self.settings.inner_folds
        if self.most_folds < count:
            raise InputError(
                f"{count} inner folds need as many samples, or groups, of each class, and one has {self.most_folds}. Lower cv.inner_folds."
            )
        return replace(self, inner_folds=tuple(self.splits(count, rng)))

    @property
    def n_samples(self) -> int:
        return len(self.measure.y)

    def of_samples(self, samples: Array) -> "Scorer":
        return replace(self, values=self.values.of_samples(samples), measure=self.measure.of_samples(samples))

    def in_single_precision(self) -> "Scorer":
        """For a search whose results are scored again. Ranks need few digits; other fits keep them all."""
        if not (self.measure.is_by_rank and self.pool.epsilon > _LEAST_SINGLE_EPSILON):
            return self
        return replace(self, values=self.values.in_single_precision())

    def scores(self, models: Population) -> Array:
        return score(models, self.values, self.pool.epsilon)

    def in_chunks(self, work: Callable[[slice], Result], count: int) -> list[Result]:
        return map_slices(work, count, max(_CHUNK_CELLS[self.values.flat.itemsize] // self.n_samples, 16), self.threads)

    def structure_penalty(self, models: Population) -> Array:
        if not (self.settings.user_penalties_weight and self.pool.penalty.any()):
            return self.settings.k_penalty * models.k
        costs = self.pool.penalty.take(models.features, mode="clip")
        return self.settings.structure_penalty(models.k, np.abs(models.coefficients), costs)

    def fitness(self, models: Population, scores: Array) -> Array:
        """May reorder `scores`."""
        penalty = self.measure.penalty(scores) + self.structure_penalty(models)
        return (self._inner_fit(scores) if self.inner_folds else self.measure.raw_fit(scores)) - penalty

    def _inner_fit(self, scores: Array) -> Array:
        total = np.zeros(len(scores))
        for training, validation in self.inner_folds:
            fit, transferred = self.measure.fit_and_transfer(scores, training, validation)
            total += fit - self.settings.overfit_penalty * np.abs(fit - transferred)
        return total / len(self.inner_folds)

    def evaluate_here(self, models: Population) -> None:
        """Fill in the fits, on this thread."""
        models.fit[:] = self.fitness(models, self.scores(models))

    def evaluated(self, models: Population) -> Population:
        models = replace(models, fit=np.empty(len(models)))
        self.in_chunks(lambda part: self.evaluate_here(models.take(part)), len(models))
        return models

    def per_model(self, models: Population, statistic: Callable[[Array], Array]) -> Array:
        """`statistic` of the models' scores; its last axis is the models."""
        return np.concatenate(
            self.in_chunks(lambda part: statistic(self.scores(models.take(part))), len(models)), axis=-1
        )

    def rule_values(self, models: Population) -> Array:
        return self.per_model(models, self.measure.rule_values)


def by_target(data: Dataset) -> Array:
    """The samples whose target is known, in its ascending order."""
    return np.argsort(data.y, kind="stable")[: np.count_nonzero(~np.isnan(data.y))]
