"""The signature task: preselect, search, and keep the best model."""

import importlib
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.protocol import Description, Fitted, Model
from gaforge.signature.family import family_of, feature_table
from gaforge.signature.formula import formulas
from gaforge.signature.model import Panel, Signature, refuse_negatives
from gaforge.signature.pool import Pool, imputed
from gaforge.signature.population import LANGUAGES, Models
from gaforge.signature.preselection import preselect
from gaforge.signature.scorer import Scorer
from gaforge.signature.searches.found import Found
from gaforge.tables.dataset import Dataset
from gaforge.tables.labels import TargetKind


def target_kind(config: Config) -> TargetKind:
    return "two_classes"


def load_model(plain: Any) -> Model:
    return Signature.model_validate(plain)


def fit(train: Dataset, config: Config, context: Context) -> "FittedSignature":
    if len(train) < 3:
        raise InputError(f"A signature needs at least 3 labelled training samples, and there are {len(train)}.")
    if "log" in config.general.data_type:
        refuse_negatives(train.X, train.samples, train.features)
    train, fill = imputed(train, config)
    chosen = preselect(train.X, train.y, train.features, config.data, context.threads)
    scorer = Scorer.on(train, Pool.learn(train, chosen, fill, config), config, context.threads)
    search = importlib.import_module(f"gaforge.signature.searches.{config.general.algo}").search
    return FittedSignature(train, scorer, search(scorer, context))


class FittedSignature(Fitted):
    def __init__(self, train: Dataset, scorer: Scorer, found: Found) -> None:
        self.train, self.scorer, self.found = train, scorer, found
        best = found.models.take(slice(1))
        self.models = {"best": Signature(panel=Panel.of(best, scorer.cuts(best), scorer.pool))}

    def describe(self, test: Dataset | None) -> Description:
        scorer, models, settings = self.scorer, self.found.models, self.scorer.config.cv
        family = family_of(models, scorer, settings.cv_best_models_ci_alpha, settings.cv_fbm_ci_method)
        results = model_table(models, scorer, test)
        features = feature_table(self.train, scorer, family)
        summary = {
            "n_preselected": len(scorer.pool),
            "preselection_fdr": scorer.pool.chosen.fdr,
            "evaluations": self.found.evaluations,
            "best": {name: results[name][0] for name in ("fit", "k", "language", "data_type", "threshold", "formula")},
            "fbm": {
                "size": len(family),
                "method": settings.cv_fbm_ci_method,
                "alpha": settings.cv_best_models_ci_alpha,
                "features": dict(zip(features["feature"][:20], features["fbm_prevalence"][:20], strict=True)),
            },
        }
        return Description(results, self.found.history, summary | self.found.summary, {"features.csv": features})


def model_table(models: Models, scorer: Scorer, test: Dataset | None) -> Columns:
    test_auc: Array = np.full(len(models), np.nan)
    if test is not None and len(np.unique(test.labelled().y)) > 1:
        on_test = Scorer.on(test, scorer.pool, scorer.config, scorer.threads)
        test_auc = on_test.per_model(models, on_test.measure.auc)
    cuts = scorer.cuts(models)
    return {
        "rank": np.arange(1, len(models) + 1),
        "fit": models.fit,
        "n_samples": np.full(len(models), scorer.n_samples),
        "k": models.k,
        "language": np.array(LANGUAGES)[models.language],
        "data_type": np.array(scorer.pool.data_types)[models.data_type],
        "threshold": cuts.threshold,
        "train_auc": scorer.per_model(models, scorer.measure.auc),
        "test_auc": test_auc,
        "formula": formulas(models, scorer.pool),
    }
