"""Small objects for tests of the library."""

import numpy as np

from gaforge.config import make_config
from gaforge.data.dataset import Dataset
from gaforge.evolution.context import Context
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import LANGUAGES, Population, pack
from gaforge.signature.scoring.pool import Pool
from gaforge.signature.scoring.preselection import Preselection
from gaforge.signature.scoring.scorer import Scorer
from gaforge.targets import Continuous, of_classes


def dataset(X, y, classes=("0", "1")):
    X = np.asarray(X, dtype=float)
    names = [f"f{column:03}" for column in range(X.shape[1])]
    return Dataset(
        X,
        names,
        [f"s{row}" for row in range(len(X))],
        of_classes(y, list(classes)) if classes else Continuous(np.asarray(y, float)),
    )


def scorer_for(data, settings=None):
    """Every feature is in the pool, and leans the way of its correlation."""
    config = make_config({"general.task": "signature"} | (settings or {}))
    count = len(data.features)
    direction = np.where((data.y - data.y.mean()) @ data.X >= 0, 1, -1)
    chosen = Preselection(np.arange(count), direction, np.linspace(0.001, 0.5, count))
    return Scorer.for_search(data, Pool.learn(data, chosen, np.zeros(count), config.general), config, Context())


def models_of(coefficients, language="ter", data_type=0):
    genes = np.full((len(coefficients), max(map(len, coefficients))), PAD)
    for row, model in zip(genes, coefficients, strict=True):
        row[: len(model)] = pack(np.array(list(model)), np.array(list(model.values())))
    languages = [language] * len(genes) if isinstance(language, str) else language
    return Population.of(genes, np.array([LANGUAGES.index(name) for name in languages]), data_type)


def coefficients_of(models):
    rows = zip(models.features.tolist(), models.coefficients.tolist(), models.k, strict=True)
    return [dict(zip(features[:k], coefficients[:k], strict=True)) for features, coefficients, k in rows]
