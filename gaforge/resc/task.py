"""The Re-SC task."""

import logging
from functools import cached_property
from typing import Any

import numpy as np

from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.data.labels import TargetKind
from gaforge.data.weights import refuse_weights
from gaforge.errors import InputError, NoModel
from gaforge.evolution.context import Context
from gaforge.io.writing import from_records
from gaforge.parallel import map_threads
from gaforge.protocol import Description, Fitted, Folds
from gaforge.resc.classifiers import BASELINES, Trainer
from gaforge.resc.complexity import complexity
from gaforge.resc.findings import BestSet, ResamplingFindings
from gaforge.resc.model import RareClassifier
from gaforge.resc.overlap import Overlap, balanced_size
from gaforge.resc.pairs import Pairs, export, refuse_oversize_export
from gaforge.resc.search import VARIANTS, Choice, choose_sets
from gaforge.runs.model import Model
from gaforge.stats.metrics import mean_metrics

log = logging.getLogger(__name__)

MAX_ROWS = 300_000
MAX_MINORITY = 10_000
BALANCED_FROM = 0.8
COMPARED = ("auc", "average_precision", "balanced_accuracy", "f1", "brier")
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
        self.train, self.settings, self.context = train, config.resc, context
        self.rare_class = int(train.y.mean() <= 0.5)
        self.minority, self.majority = (
            np.flatnonzero(train.y == self.rare_class),
            np.flatnonzero(train.y != self.rare_class),
        )
        self.X = Encoder.learn(train, self.settings.scale).transform(train)
        self.overlap = Overlap(self.X[self.minority], self.X[self.majority], context.threads)
        self.models = {}
        if self.settings.classifier:
            self.trainer = Trainer.of(train, self.rare_class, config, context)
            single = self.settings.model == "single"
            self.models["best"] = (
                self._on_set(next(iter(self.choices))) if single else self.trainer.ensemble(self.overlap.purity)
            )

    @cached_property
    def choices(self) -> dict[str, Choice]:
        return choose_sets(self.overlap, self.settings, self.context)

    def pairs(self, method: str) -> Pairs:
        return Pairs(self.minority, self.majority, self.majority[self.choices[method].set_n])

    def rivals(self) -> dict[str, Model]:
        return {method: self._on_set(method) for method in self.choices} | self.trainer.baselines()

    def complexity(self, method: str) -> dict[str, float]:
        if not self.settings.complexity_sample:
            return {}
        rows, rare = self.pairs(method).stratified_sample(
            self.settings.complexity_sample, self.context.rng("complexity")
        )
        return complexity(self.X[rows].reshape(len(rows), -1), rare)

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        compared = {name: _mean_and_spread(measured) for name, measured in folds.metrics.items()}
        measures = map_threads(self.complexity, list(self.choices), self.context.threads)
        records: list[dict[str, Any]] = [
            {"fit": 1 - choice.overlap, "n_samples": len(self.train), "method": method}
            | dict(zip(("selection", "crossover"), VARIANTS.get(method, (None, None)), strict=True))
            | {"overlap": choice.overlap}
            | found
            | dict.fromkeys(COMPARED)
            | compared.get(method, {})
            | {"set_n": " ".join(map(str, self.train.rows[self.majority[choice.set_n]]))}
            for (method, choice), found in zip(self.choices.items(), measures, strict=True)
        ]
        compared = {"saved_model" if name == "best" else name: figures for name, figures in compared.items()}
        records += [
            {"method": name} | compared[name]
            for name in ("saved_model", *BASELINES, "lasso", "random_forest")
            if name in compared
        ]
        results = from_records({"rank": rank} | record for rank, record in enumerate(records, 1))
        leader = next(iter(self.choices))
        overlap = self.choices[leader].overlap
        best = BestSet(
            1 - overlap, self.overlap.size, leader, overlap, len(self.pairs(leader)), rare_class=self.rare_class
        )
        if isinstance(model := self.models.get("best"), RareClassifier):
            best.model = self.settings.model
            best.threshold = model.threshold
        findings = ResamplingFindings(best=best, comparison=compared)
        evaluations = sum(choice.evaluations for choice in self.choices.values())
        baselines = {name: compared[name] for name in BASELINES if name in compared}
        history = [
            {"method": method} | row for method in self.settings.variants for row in self.choices[method].history
        ]
        streams = {"resampled.csv": export(self.pairs(leader), self.train)} if self.settings.export else {}
        return Description(results, history, findings, evaluations, streams=streams, baselines=baselines)

    def _on_set(self, method: str) -> Model:
        return self.trainer.on_pairs(self.pairs(method), method)


def _mean_and_spread(measured: list[dict[str, float]]) -> dict[str, float]:
    means = {name: value for name, value in mean_metrics(measured).items() if name in COMPARED}
    values = {name: [fold[name] for fold in measured if name in fold] for name in means}
    return means | {f"{name}_sd": float(np.std(found, ddof=1)) for name, found in values.items() if len(found) > 1}
