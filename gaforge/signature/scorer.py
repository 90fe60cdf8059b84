"""The one scorer: models -> their penalised fit on a set of samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.parallel import map_slices
from gaforge.signature.measures import ClassMeasure, Cuts
from gaforge.signature.pool import Pool
from gaforge.signature.population import Models
from gaforge.signature.scores import Values, score
from gaforge.tables.dataset import Dataset

Result = TypeVar("Result")
_CHUNK_CELLS = 40_000  # a chunk's scores stay in the processor's cache between scoring and sorting


@dataclass(frozen=True)
class Scorer:
    pool: Pool
    values: Values
    """The samples are in ascending order of the target."""
    measure: ClassMeasure
    config: Config
    threads: int

    @classmethod
    def on(cls, data: Dataset, pool: Pool, config: Config, threads: int) -> "Scorer":
        """For the samples of `data` whose target is known."""
        rows = np.argsort(data.y, kind="stable")[: np.count_nonzero(~np.isnan(data.y))]
        return cls(pool, pool.values(data, rows), ClassMeasure(data.y[rows], config.general), config, threads)

    @property
    def n_samples(self) -> int:
        return len(self.measure.y)

    def of_samples(self, samples: Array) -> "Scorer":
        return replace(self, values=self.values.of_samples(samples), measure=self.measure.of_samples(samples))

    def scores(self, models: Models) -> Array:
        return score(models, self.values, self.pool.epsilon)

    def in_chunks(self, work: Callable[[slice], Result], count: int) -> list[Result]:
        return map_slices(work, count, max(_CHUNK_CELLS // self.n_samples, 16), self.threads)

    def fitness(self, models: Models, scores: Array) -> Array:
        """May reorder `scores`."""
        general = self.config.general
        penalty = self.measure.penalty(scores) + general.k_penalty * models.k
        if general.user_penalties_weight and self.pool.penalty.any():
            sizes = np.abs(models.coefficients)
            costs = self.pool.penalty.take(models.features, mode="clip")
            penalty += general.user_penalties_weight * (sizes * costs).sum(axis=1) / sizes.sum(axis=1)
        return self.measure.raw_fit(scores) - penalty

    def evaluate_here(self, models: Models) -> None:
        """Fill in the fits, on this thread."""
        models.fit[:] = self.fitness(models, self.scores(models))

    def evaluated(self, models: Models) -> Models:
        models = replace(models, fit=np.empty(len(models)))
        self.in_chunks(lambda part: self.evaluate_here(models.take(part)), len(models))
        return models

    def per_model(self, models: Models, statistic: Callable[[Array], Array]) -> Array:
        """`statistic` of the models' scores; its last axis is the models."""
        return np.concatenate(
            self.in_chunks(lambda part: statistic(self.scores(models.take(part))), len(models)), axis=-1
        )

    def cuts(self, models: Models) -> Cuts:
        return Cuts(*self.per_model(models, lambda scores: np.array(self.measure.cuts(scores))))
