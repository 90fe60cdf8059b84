"""One job of a validation: fit on some samples and predict the others. Its result is plain data."""

import logging
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.errors import NoModel
from gaforge.evolution.context import Context
from gaforge.protocol import UNLISTED, Predictor, task_named
from gaforge.stats.intervals import Z
from gaforge.stats.metrics import Metrics, leading
from gaforge.targets import Prediction
from gaforge.validation.intervals import gain_of_test_set

log = logging.getLogger(__name__)

ALONE = f"{UNLISTED}annotation: "
"""Starts the name of a baseline on one annotation."""


@dataclass(frozen=True)
class Fold:
    repeat: int
    number: int
    held_out: Array
    """Positions of the samples to predict."""
    permutation: int = 0
    """Which shuffle of the labels; 0 is the real ones."""
    training: Array | None = None
    """Positions of the samples to learn from, if those are not all the others."""
    study: str = ""
    """The study or group that is held out, if it is one."""
    source: str = ""
    """For the matrix of studies: the one that alone is learned from. Such a fold is no part of the estimate."""

    @property
    def estimates(self) -> bool:
        return not (self.permutation or self.source)

    @property
    def name(self) -> str:
        return f"fold {self.permutation} {self.repeat} {self.number}" + " alone" * bool(self.source)

    def split(self, data: Dataset) -> tuple[Dataset, Dataset]:
        training = np.setdiff1d(np.arange(len(data)), self.held_out) if self.training is None else self.training
        return data.take(training), data.take(self.held_out)


@dataclass
class Result:
    metrics: dict[str, Metrics] = field(default_factory=dict)
    """Of each model, rival and baseline."""
    features: list[str] = field(default_factory=list)
    prediction: Prediction | None = None
    """The best model's. A shuffle keeps none."""
    curves: dict[str, list[float]] = field(default_factory=dict)
    """The ROC curves of the other models, whose predictions are not kept."""
    gain_errors: Metrics = field(default_factory=dict)
    """With covariates: the standard error of the gain in the leading metric, from this fold's samples."""
    share: dict[str, Any] = field(default_factory=dict)
    guessed: bool = False
    warnings: list[str] = field(default_factory=list)

    def of(self, model: str) -> Metrics:
        """A fold without any model counts as guessing for each."""
        return self.metrics.get(model, self.metrics["best"] if self.guessed else {})

    def plain(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def of_plain(cls, plain: dict[str, Any]) -> "Result":
        result = cls(**plain)
        if stored := plain["prediction"]:
            arrays = {name: np.array(cells) for name, cells in stored.items() if isinstance(cells, list)}
            result.prediction = Prediction(**stored | arrays)
        return result


def run_fold(data: Dataset, config: Config, fold: Fold, context: Context) -> Result:
    train, held_out = fold.split(data)
    context = context.child("fold", fold.permutation, fold.repeat, fold.number, *["alone"] * bool(fold.source))
    result = Result()
    try:
        if not train.target.varies:
            raise NoModel("Its training samples all have the same target.")
        fitted = task_named(config.general.task).fit(train, config, context)
    except NoModel as reason:
        # Leaving the fold out would flatter the procedure.
        if fold.source:
            return result
        if fold.estimates:
            log.warning(f"A fold found no model and counts as guessing. {reason}")
        result.guessed = True
        predictions = {"best": held_out.target.exposed(train.target.guess(len(held_out)))}
    else:
        models: dict[str, Predictor] = {
            name: model for name, model in fitted.models.items() if fold.estimates or name != "jury"
        }
        models.update(fitted.rivals() if fold.estimates else {})
        predictions = {name: model.predict(held_out) for name, model in models.items()}
        if fold.estimates:
            result.features = fitted.models["best"].used_features()
            result.share = {} if fold.repeat else fitted.fold_share(held_out)
    if config.cv.baselines and fold.estimates and train.target.varies:
        from gaforge.validation.baselines import baseline_predictions

        predictions |= baseline_predictions(train, held_out, config, int(context.rng("baselines").integers(2**31)))
    result.metrics = {name: held_out.target.measure(prediction) for name, prediction in predictions.items()}
    for name in (name for name in predictions if fold.estimates and name != "best" and not name.startswith(UNLISTED)):
        if (curve := held_out.target.roc_curve(predictions[name])) is not None:
            result.curves[name] = curve.tolist()
    if fold.estimates and not fold.repeat and "combined" in predictions:
        preferred = [*task_named(config.general.task).leading_metrics(config), *held_out.target.headlines]
        metric = leading(result.metrics["combined"], preferred)
        rng = context.rng("gain")
        if gain := gain_of_test_set(held_out, predictions["covariates"], predictions["combined"], metric, rng):
            result.gain_errors = {metric: (gain.high - gain.low) / (2 * Z)}
    if not fold.permutation:
        result.prediction = replace(predictions["best"], extra={})
    return result
