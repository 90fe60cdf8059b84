"""Saved signatures."""

from collections.abc import Callable
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from gaforge.arrays import Array
from gaforge.config.common import DataType, Language
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.errors import InputError
from gaforge.matrices import Matrix, dense_columns, stored
from gaforge.runs.model import ScoringModel
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import LANGUAGES, Population, pack
from gaforge.signature.scoring.pool import Pool, filled
from gaforge.signature.scoring.scores import Values, score, transform
from gaforge.stored import Stored, expect
from gaforge.targets.measures.two_classes import Cuts

_BLOCK = 1024
_OTHER_DATA_TYPES = "For data with negative values, set general.data_type to raw or zscore."


class Formula(Stored):
    language: Language
    data_type: DataType
    features: list[Annotated[int, Field(ge=0)]] = Field(min_length=1)
    """Positions in the panel's features."""
    coefficients: list[Annotated[int, Field(ge=-64, le=64)]]
    threshold: float | None = None
    """Of an expert that votes."""
    rejects: tuple[float, float] | None = None
    """Scores from the first to the second get no class."""


class Panel(Stored):
    """Formulas over shared features."""

    features: list[str]
    epsilon: float = Field(gt=0)
    fill: list[float]
    centre: list[float]
    spread: list[Annotated[float, Field(gt=0)]]
    formulas: list[Formula] = Field(min_length=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.features) == len(self.fill) == len(self.centre) == len(self.spread), "lists differ in length")
        for formula in self.formulas:
            expect(len(formula.features) == len(formula.coefficients), "a formula lacks coefficients")
            expect(max(formula.features) < len(self.features), "a formula names an unknown feature")
        return self

    @classmethod
    def of(cls, models: Population, pool: Pool, cuts: Cuts | None = None) -> Self:
        cuts = cuts or Cuts(*np.full((3, len(models)), np.nan))
        used = models.usage(len(pool)) > 0
        compact = models.renumbered(np.cumsum(used) - 1)
        features = compact.features
        coefficients = compact.coefficients
        formulas = [
            {
                "language": LANGUAGES[models.language[row]],
                "data_type": pool.data_types[models.data_type[row]],
                "features": features[row, :k].tolist(),
                "coefficients": coefficients[row, :k].tolist(),
                "threshold": None if np.isnan(cuts.threshold[row]) else cuts.threshold[row],
                "rejects": None if np.isnan(cuts.lower[row]) else (cuts.lower[row], cuts.upper[row]),
            }
            for row, k in enumerate(models.k.tolist())
        ]
        learned = {name: getattr(pool, name)[used].tolist() for name in ("fill", "centre", "spread")}
        names = [pool.names[place] for place in np.flatnonzero(used)]
        return cls.model_validate({"features": names, "epsilon": pool.epsilon, "formulas": formulas} | learned)

    def per_sample(self, data: Dataset, reduce: Callable[[Array], Array]) -> Array:
        """`reduce` turns scores, formulas x samples, into a value per sample."""
        return self.per_block(data, lambda models, values: reduce(score(models, values, self.epsilon)))

    def per_block(self, data: Dataset, work: Callable[[Population, Values], Array]) -> Array:
        data_types = [name for name in get_args(DataType) if any(f.data_type == name for f in self.formulas)]
        cells = filled(dense_columns(data.X, positions(self.features, data.features)), np.array(self.fill))
        if "log" in data_types:
            refuse_negatives(cells, data.samples, self.features)
        genes = np.full((len(self.formulas), max(len(formula.features) for formula in self.formulas)), PAD)
        for row, formula in zip(genes, self.formulas, strict=True):
            row[: len(formula.features)] = pack(np.array(formula.features), np.array(formula.coefficients))
        models = Population.of(
            genes,
            np.array([LANGUAGES.index(formula.language) for formula in self.formulas]),
            np.array([data_types.index(formula.data_type) for formula in self.formulas]),
        )
        found = []
        for block in np.split(cells, range(_BLOCK, len(cells), _BLOCK)):
            values = Values(len(data_types), len(self.features), len(block))
            transform(block.T, data_types, self.epsilon, np.array(self.centre), np.array(self.spread), values.planes)
            found.append(work(models, values))
        return np.concatenate(found, axis=-1)

    @property
    def cuts(self) -> Cuts:
        return Cuts(*np.array([(f.threshold, *(f.rejects or (np.nan, np.nan))) for f in self.formulas], dtype=float).T)


class Signature(ScoringModel):
    """A formula for each score."""

    kind: Literal["signature"] = "signature"
    panel: Panel

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.panel.formulas) == self.rule.n_scores, "the formulas do not match the rule")
        return self

    def used_features(self) -> list[str]:
        return self.panel.features

    def scores(self, data: Dataset) -> Array:
        return self.panel.per_sample(data, lambda scores: scores)


def refuse_negatives(X: Matrix, samples: list[str], features: list[str], remedy: str = _OTHER_DATA_TYPES) -> None:
    if (stored(X) < 0).any():
        row, column = (places[0] for places in (X < 0).nonzero())
        raise InputError(
            f"Feature '{features[column]}' is negative in sample '{samples[row]}' ({X[row, column]:g}), and the "
            f"model's logarithms need values of 0 or more. {remedy}"
        )
