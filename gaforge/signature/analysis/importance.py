"""Permutation importance: the AUC that a model loses when one feature is shuffled."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array, Columns
from gaforge.config.signature import Importance
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.parallel import map_threads
from gaforge.signature.genome.genes import PAD
from gaforge.signature.genome.population import RATIO, Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.models.scorecard import Scorecard
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.scoring.scores import guarded_ratio, sides
from gaforge.targets import Target
from gaforge.targets.measures.base import Measure

_CHUNK_CELLS = 2**16
_PRUNING_SHUFFLES = 1000
_PRUNING_ROUND = 25
_PRUNED_SIZE = 10


def shuffles(scorer: Scorer, count: int, rng: Generator) -> Array:
    return rng.permuted(np.tile(np.arange(scorer.n_samples), (count, 1)), axis=1)


class _Shuffler:
    """One model. A shuffled feature is one row added to the scores of the model without it."""

    def __init__(self, scorer: Scorer, model: Population) -> None:
        k = int(model.k[0])
        genes = np.tile(model.genes[0, :k], (k, 1))
        np.fill_diagonal(genes, PAD)
        self.scorer = scorer
        self.is_ratio = bool(model.language[0] == RATIO)
        self.rest = sides(Population.of(genes, model.language[0], model.data_type[0]), scorer.values)
        coefficients = model.coefficients[0, :k]
        self.side = (self.is_ratio & (coefficients < 0)).astype(int)
        weights = np.abs(coefficients) if self.is_ratio else coefficients
        self.terms = scorer.values.planes[model.data_type[0], model.features[0, :k]] * weights[:, None]

    def losses(self, places: Array, orders: Array) -> Array:
        """Features x shuffles. The unshuffled score is summed the same way, so rounding cannot pass for a loss."""
        orders = np.vstack([np.arange(orders.shape[1]), orders])
        found = np.empty((len(places), len(orders)))
        step = max(1, _CHUNK_CELLS // orders.size)
        for side in np.unique(self.side[places]):
            rows = np.flatnonzero(self.side[places] == side)
            for start in range(0, len(rows), step):
                chosen = places[part := rows[start : start + step]]
                sums = list(self.rest[:, chosen, None])
                sums[side] = self.terms[chosen].take(orders, axis=1) + sums[side]
                scores = guarded_ratio(sums[0], sums[1], self.scorer.pool.epsilon) if self.is_ratio else sums[0]
                found[part] = self.scorer.measure.headline(scores.reshape(-1, orders.shape[1])).reshape(len(part), -1)
        return found[:, :1] - found[:, 1:]


@dataclass
class Losses:
    """An entry for each feature of each model."""

    features: list[str]
    loss: list[float]
    coefficients: list[int]
    n_models: int


def measure_losses(family: Population, scorer: Scorer, settings: Importance, rng: Generator) -> Losses:
    models = family.take(slice(settings.max_models or None))
    orders = shuffles(scorer, settings.n_permutations_mda, rng)

    def mean_losses(row: int) -> Array:
        return _Shuffler(scorer, models.take(slice(row, row + 1))).losses(np.arange(models.k[row]), orders).mean(axis=1)

    losses = np.concatenate(map_threads(mean_losses, range(len(models)), scorer.threads))
    names = [scorer.pool.names[feature] for feature in models.features[models.used].tolist()]
    return Losses(names, losses.tolist(), models.coefficients[models.used].tolist(), len(models))


def card_losses(
    cards: list[Scorecard], data: Dataset, measure: Measure[Target], settings: Importance, rng: Generator
) -> Losses:
    """The samples are in ascending order of their target."""
    cards = cards[: settings.max_models or None]
    everyone = np.arange(len(data))
    orders = np.vstack([everyone, rng.permuted(np.tile(everyone, (settings.n_permutations_mda, 1)), axis=1)])
    found = Losses([], [], [], len(cards))
    for card in cards:
        points = np.array(card.points)
        values = card.values(data)
        for place, (weights, row) in enumerate(zip(points.T, values, strict=True)):
            rest = np.delete(points, place, axis=1) @ np.delete(values, place, axis=0)
            scores = rest + weights[:, None] * row[orders][:, None]
            unshuffled, *shuffled = measure.headline(scores[:, 0] if len(points) == 1 else scores)
            found.loss.append(float(unshuffled - np.mean(shuffled)))
            found.coefficients.append(int(weights[np.abs(weights).argmax()]))
        found.features += card.used_features()
    return found


def importance_table(
    found: list[Losses], prevalence: dict[str, float], measured_on: str, train: Dataset, settings: Importance
) -> Columns:
    """Aggregated over the models that use each feature, so scaling counts prevalence once."""
    names, feature_of = np.unique([name for part in found for name in part.features], return_inverse=True)
    ends = np.cumsum(np.bincount(feature_of))[:-1]
    order = np.argsort(feature_of, kind="stable")
    losses = np.split(np.concatenate([part.loss for part in found])[order], ends)
    coefficients = np.split(np.concatenate([part.coefficients for part in found])[order], ends)
    if settings.importance_aggregation == "mean":
        centre, spread = np.array([(values.mean(), values.std()) for values in losses]).T
    else:
        centre = np.array([np.median(values) for values in losses])
        spread = 1.4826 * np.array(
            [np.median(np.abs(values - mid)) for values, mid in zip(losses, centre, strict=True)]
        )
    share = np.bincount(feature_of) / sum(part.n_models for part in found)
    scale = share if settings.scaled_importance else 1.0
    added = np.array([np.mean(values > 0) for values in coefficients])
    columns = {
        "feature": names,
        "importance": centre * scale,
        "spread": spread * scale,
        "measured_on": np.full(len(names), measured_on),
        "share_of_permuted_models": share,
        "fbm_prevalence": np.array([prevalence.get(name, 0.0) for name in names]),
        "direction": np.where(added > 0.66, "positive", np.where(added < 0.34, "negative", "mixed")),
        "mean_abs_coefficient": np.array([np.abs(values).mean() for values in coefficients]),
    }
    rows = positions(names.tolist(), train.features)
    for title, cells in train.feature_annotations.items():
        columns[f"tag_{title}" if title in columns else title] = np.array(cells, dtype=object)[rows]
    best_first = np.argsort(-columns["importance"], kind="stable")
    return {title: cells[best_first] for title, cells in columns.items()}


def pruned(models: Population, scorer: Scorer, rng: Generator) -> Population:
    """Without the features whose shuffling helps, down to 10 features at the least."""
    orders = shuffles(scorer, _PRUNING_SHUFFLES, rng)
    genes = models.genes.copy()

    def prune(row: int) -> None:
        shuffler = _Shuffler(scorer, models.take(slice(row, row + 1)))
        k = models.k[row]
        losses = np.full((k, len(orders)), np.nan)
        doubtful = np.arange(k)
        for done in range(_PRUNING_ROUND, len(orders) + 1, _PRUNING_ROUND):
            batch = slice(done - _PRUNING_ROUND, done)
            losses[doubtful, batch] = shuffler.losses(doubtful, orders[batch])
            # Only the sign matters, so a feature is shuffled no more once that is clear.
            seen = losses[doubtful, :done]
            doubtful = doubtful[np.abs(seen.mean(axis=1)) < 3 * seen.std(axis=1) / np.sqrt(done)]
            if not len(doubtful):
                break
        loss = np.nanmean(losses, axis=1)
        weakest = np.argsort(-loss, kind="stable")[_PRUNED_SIZE:]
        genes[row, weakest[loss[weakest] < 0]] = PAD

    map_threads(prune, np.flatnonzero(models.k > _PRUNED_SIZE).tolist(), scorer.threads)
    smaller = Population.of(genes, models.language, models.data_type)
    genes[~smaller.viable()] = models.genes[~smaller.viable()]
    return ranked(scorer.evaluated(Population.of(genes, models.language, models.data_type)))
