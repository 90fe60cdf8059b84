"""The Re-SC task."""

import logging
from functools import cached_property
from typing import Any

import numpy as np

from gaforge.arrays import Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.labels import TargetKind
from gaforge.data.weights import refuse_weights
from gaforge.errors import InputError, NoModel
from gaforge.evolution.context import Context
from gaforge.io.writing import from_records
from gaforge.parallel import map_threads
from gaforge.protocol import Description, Fitted, Folds, Predictor
from gaforge.resc.baselines import BASELINES, baselines
from gaforge.resc.complexity import complexity
from gaforge.resc.ensemble import Ensemble
from gaforge.resc.findings import SAVED_MODEL, UNPAIRED, BestSet, ResamplingFindings
from gaforge.resc.model import RareClassifier
from gaforge.resc.overlap import Overlap, balanced_size
from gaforge.resc.pairs import Pairs, export, refuse_oversize_export
from gaforge.resc.search import VARIANTS, Choice, choose_sets
from gaforge.resc.training import Trainer
from gaforge.runs.model import Model
from gaforge.stats.metrics import mean_metrics

log = logging.getLogger(__name__)

MAX_ROWS = 300_000
MAX_MINORITY = 10_000
BALANCED_FROM = 0.8
COMPARED = ("auc", "average_precision", "balanced_accuracy", "f1", "brier")
_PAIRING_METRICS = ("auc", "average_precision")
FINDINGS = ResamplingFindings


def target_kind(config: Config) -> TargetKind:
    return "rare_class"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return ()


def load_model(plain: Any) -> Model:
    return RareClassifier.model_validate(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    refuse_weights(train.target, "Re-SC", "it sets each row's share itself, by pairing rows")
    minority, majority = check_size(train)
    if minority >= BALANCED_FROM * majority:
        raise InputError(
            f"The classes are already balanced ({minority:,} and {majority:,} rows), so there is nothing to resample. "
            "Try `gaforge partition` or `gaforge select`."
        )
    size = balanced_size(minority, majority)
    log.info(
        f"Set_N has {size:,} of the {majority:,} majority rows: {minority**2:,} minority and {majority * size:,} majority pairs."
    )
    if config.resc.export:
        refuse_oversize_export(minority**2 + majority * size, len(train.features))
        log.info(
            f"resampled.csv will have {minority**2 + majority * size:,} rows and {2 * len(train.features) + 3:,} columns."
        )


def check_size(train: Dataset) -> tuple[int, int]:
    """The rows of the minority and of the majority."""
    minority, majority = sorted(np.bincount(train.codes, minlength=2).tolist())
    if minority < 2:
        raise NoModel(f"The minority class has {minority} row; Re-SC needs at least 2 to form pairs.")
    if len(train) > MAX_ROWS or minority > MAX_MINORITY:
        raise InputError(
            f"{len(train):,} rows with a minority of {minority:,} are past Re-SC's limits of {MAX_ROWS:,} rows and "
            f"{MAX_MINORITY:,} minority rows ({MAX_MINORITY**2:,} pairs). Use a random sample of the rows."
        )
    return minority, majority


def fit(train: Dataset, config: Config, context: Context) -> "FittedResampling":
    check_size(train)
    fitted = FittedResampling(train, config, context)
    if not context.nested:
        fitted.choices  # noqa: B018 - searched before the folds, so that an interruption there keeps it
    return fitted


class FittedResampling(Fitted):
    def __init__(self, train: Dataset, config: Config, context: Context) -> None:
        self.train = train
        self.settings = config.resc
        self.context = context
        self.rare_class = int(train.y.mean() <= 0.5)
        self.minority = np.flatnonzero(train.y == self.rare_class)
        self.majority = np.flatnonzero(train.y != self.rare_class)
        self.X = Encoder.learn(train, self.settings.scale).transform(train)
        self.overlap = Overlap(self.X[self.minority], self.X[self.majority], context.threads)
        self.models = {}
        if self.settings.classifier:
            self.trainer = Trainer.of(train, self.rare_class, self.settings)
            self.models["best"] = self._on_set(self.leader) if self.is_single else self.ensemble.model()

    @property
    def is_single(self) -> bool:
        return self.settings.model == "single"

    @cached_property
    def ensemble(self) -> Ensemble:
        return Ensemble(self.trainer, self.overlap.purity, self.train.design, self.context)

    @cached_property
    def choices(self) -> dict[str, Choice]:
        return choose_sets(self.overlap, self.settings, self.context)

    @property
    def leader(self) -> str:
        """The method of least overlap."""
        return next(iter(self.choices))

    def pairs(self, method: str) -> Pairs:
        return Pairs(self.minority, self.majority, self.majority[self.choices[method].set_n])

    def rivals(self) -> dict[str, Predictor]:
        rivals: dict[str, Predictor] = {method: self._on_set(method) for method in self.choices}
        rng = self.context.rng("baselines")
        rivals[UNPAIRED] = self.trainer.single(None, rng) if self.is_single else self.ensemble.unpaired()
        return rivals | baselines(self.trainer, self.train, rng)

    def complexity(self, method: str) -> dict[str, float]:
        if not self.settings.complexity_sample:
            return {}
        rng = self.context.rng("complexity")
        rows, is_rare = self.pairs(method).stratified_sample(self.settings.complexity_sample, rng)
        return complexity(self.X[rows].reshape(len(rows), -1), is_rare)

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        compared = {
            SAVED_MODEL if name == "best" else name: _mean_and_spread(measured)
            for name, measured in folds.metrics.items()
        }
        leads = {metric: folds.lead(UNPAIRED, metric) for metric in _PAIRING_METRICS}
        findings = ResamplingFindings(
            best=self._best_set(),
            comparison=compared,
            pairing_gain={metric: lead for metric, lead in leads.items() if lead},
            compared_learner=self.trainer.learner if compared else None,
        )
        variants = self.settings.variants
        return Description(
            results=self._results(compared),
            history=[{"method": method} | row for method in variants for row in self.choices[method].history],
            findings=findings,
            evaluations=sum(choice.evaluations for choice in self.choices.values()),
            streams={"resampled.csv": export(self.pairs(self.leader), self.train)} if self.settings.export else {},
            baselines={name: compared[name] for name in BASELINES if name in compared},
        )

    def _best_set(self) -> BestSet:
        overlap = self.choices[self.leader].overlap
        n_pairs = len(self.pairs(self.leader))
        best = BestSet(1 - overlap, self.overlap.size, self.leader, overlap, n_pairs, rare_class=self.rare_class)
        if isinstance(model := self.models.get("best"), RareClassifier):
            best.model = self.settings.model
            best.threshold = model.threshold
            best.learners = model.learner_shares()
        return best

    def _results(self, compared: dict[str, dict[str, float]]) -> Columns:
        measures = map_threads(self.complexity, list(self.choices), self.context.threads)
        records: list[dict[str, Any]] = []
        for (method, choice), measured in zip(self.choices.items(), measures, strict=True):
            selection, crossover = VARIANTS.get(method, (None, None))
            record = {"fit": 1 - choice.overlap, "n_samples": len(self.train), "method": method}
            record |= {"selection": selection, "crossover": crossover, "overlap": choice.overlap}
            record |= measured | dict.fromkeys(COMPARED) | compared.get(method, {})
            record["set_n"] = " ".join(map(str, self.train.rows[self.majority[choice.set_n]]))
            records.append(record)
        others = (SAVED_MODEL, UNPAIRED, *BASELINES, "lasso", "random_forest")
        records += [{"method": name} | compared[name] for name in others if name in compared]
        return from_records({"rank": rank} | record for rank, record in enumerate(records, 1))

    def _on_set(self, method: str) -> Model:
        return self.trainer.single(self.pairs(method).set_n, self.context.rng("network", method))


def _mean_and_spread(measured: list[dict[str, float]]) -> dict[str, float]:
    means = {name: value for name, value in mean_metrics(measured).items() if name in COMPARED}
    values = {name: [fold[name] for fold in measured if name in fold] for name in means}
    return means | {f"{name}_sd": float(np.std(found, ddof=1)) for name, found in values.items() if len(found) > 1}
