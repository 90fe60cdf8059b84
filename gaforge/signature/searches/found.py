"""What every search returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.evolution.loop import Evolved, Standing
from gaforge.signature.findings import Convergence
from gaforge.signature.genome.population import LANGUAGES, Population
from gaforge.signature.genome.ranking import identities
from gaforge.signature.models.linear_jury import LinearJury
from gaforge.signature.scoring.scorer import Scorer


def niche_name(niche: int, scorer: Scorer) -> str:
    data_type, language = divmod(niche, len(LANGUAGES))
    return f"{LANGUAGES[language]}_{scorer.pool.data_types[data_type]}"


@dataclass
class Leaders:
    """The state of a search: models ranked best first."""

    models: Population
    evaluations: int

    def standing(self, scorer: Scorer) -> Standing:
        return standing_of(self.models, np.arange(len(self.models)), self.evaluations, scorer)


def standing_of(models: Population, order: Array, evaluations: int, scorer: Scorer) -> Standing:
    """`order` has the positions of the models that count, best first."""
    fit = models.fit[order]
    niche = models.niche[order]
    details: dict[str, Any] = {"k": int(models.k[order[0]]), "mean_fit": float(fit.mean())}
    for code in np.flatnonzero(np.bincount(niche)).tolist():
        details[niche_name(code, scorer)] = float(fit[(niche == code).argmax()])
    leader = int(identities(models.take(order[:1]))[0])
    return Standing(float(fit[0]), evaluations, details, leader)


@dataclass
class Found:
    models: Population
    """Best first, without clones."""
    history: list[dict[str, Any]]
    evaluations: int
    convergence: Convergence | None = None
    jury: LinearJury | None = None
    """The search's own."""
    n_experts: int = 0
    feature_columns: dict[str, Array] = field(default_factory=dict)
    """For features.csv, in the pool's order."""

    @classmethod
    def of(cls, evolved: Evolved[Any]) -> "Found":
        return cls(evolved.state.models, evolved.history, evolved.evaluations)
