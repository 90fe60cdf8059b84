"""The partition task."""

import logging
from typing import Any, Literal

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.config.tabular import Partition
from gaforge.data.categories import level_codes
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.labels import TargetKind
from gaforge.data.weights import collapsed
from gaforge.errors import InputError, listing, suggestion
from gaforge.evolution.context import Context
from gaforge.partition.cell_shares import CellShares
from gaforge.partition.findings import PartitionFindings
from gaforge.partition.fitted import FittedPartition
from gaforge.partition.model import Prototypes
from gaforge.partition.problem import Problem
from gaforge.partition.space import Space
from gaforge.runs.model import Model

log = logging.getLogger(__name__)

MAX_COORDINATES = 50_000_000
_LEAST_SHARE_OF_COMMONEST = 1 / 3
"""With class_weight auto, a rarer class counts as if it had so many rows. Else no cell might ever be its own."""
FINDINGS = PartitionFindings


def target_kind(config: Config) -> TargetKind:
    return "classes"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return ()


def load_model(plain: Any) -> Model:
    return (CellShares if plain["kind"] == "prototypes" else Prototypes).model_validate(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    settings = config.partition
    classes = train.classes or []
    sizes = np.bincount(train.codes, minlength=len(classes))
    if len(classes) > max(20, len(train) // 2):
        raise InputError(
            f"The target has {len(classes)} labels in {len(train)} rows. If it is continuous, use `gaforge select`."
        )
    if scarce := [f"'{label}'" for label, size in zip(classes, sizes, strict=True) if size < settings.min_cell_rows]:
        log.warning(
            f"Classes with fewer rows than partition.min_cell_rows will hardly be predicted: {listing(scarce)}."
        )
    if len(classes) > settings.max_centroids:
        log.warning(
            f"{settings.max_centroids} centroids cannot predict {len(classes)} classes. Raise partition.max_centroids."
        )


def fit(train: Dataset, config: Config, context: Context, case: Literal[0, 1] = 1) -> FittedPartition:
    """`case` is the class that a cost or a recall is about."""
    settings = config.partition
    if (settings.min_recall or settings.false_negative_cost) and train.target.n_scores > 1:
        raise InputError(f"--recall and --cost need two classes, and this run is for {train.target.description}.")
    if not train.target.varies:
        train.target.refuse_unlearnable()
    train = collapsed(train)
    train = train.take(np.lexsort((train.y, *train.X.T)))  # so that the order of the rows decides nothing
    if len(train) < settings.min_centroids * settings.min_cell_rows:
        raise InputError(
            f"Too few rows: {settings.min_centroids} cells of {settings.min_cell_rows} rows need more than {len(train)} "
            "samples. Lower partition.min_centroids or partition.min_cell_rows."
        )
    encoder = Encoder.learn(train, settings.scale)
    if settings.pop_size * settings.max_centroids * len(encoder.columns) > MAX_COORDINATES:
        raise InputError(
            f"The population would be past the limit of {MAX_COORDINATES:,} coordinates. "
            "Lower partition.pop_size or partition.max_centroids, or use fewer columns."
        )
    X = encoder.coded(train)
    row_weights = train.target.counts / train.target.counts.mean()
    class_weights = _class_weights(train, row_weights, settings)
    problem = Problem(Space.of(X, encoder), X, train.codes, row_weights, class_weights, train.design)
    return FittedPartition(train, encoder, problem, settings, context, case)


def _class_weights(train: Dataset, row_weights: Array, settings: Partition) -> Array:
    """With a mean of 1 over the rows."""
    setting = settings.class_weight
    classes = train.classes or []
    sizes = np.bincount(train.codes, row_weights, len(classes))
    shortfall = sizes.max() / np.where(sizes > 0, sizes, sizes.max())
    weights = np.ones(len(classes))
    if setting == "balanced":
        weights = shortfall
    elif setting == "auto":
        weights = np.maximum(shortfall * _LEAST_SHARE_OF_COMMONEST, 1.0)
    elif isinstance(setting, dict):
        for label, weight in setting.items():
            code = level_codes([label], classes)[0]
            if np.isnan(code):
                raise InputError(f"partition.class_weight: there is no class '{label}'. {suggestion(label, classes)}")
            weights[int(code)] = weight
    return weights * len(train) / (weights @ sizes)
