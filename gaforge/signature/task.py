"""The signature task: preselect, search, and keep the best model and a jury."""

import importlib
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.matrices import dense_width, is_sparse
from gaforge.protocol import Description, Fitted, Folds, Model
from gaforge.signature.committee import Committee
from gaforge.signature.family import family_of, merged, portable
from gaforge.signature.importance import Losses, importance_table, measure_losses
from gaforge.signature.jury import Jury, assemble
from gaforge.signature.model import Panel, Signature, refuse_negatives
from gaforge.signature.plots import plot_data
from gaforge.signature.pool import Pool, imputed
from gaforge.signature.population import Models
from gaforge.signature.preselection import preselect
from gaforge.signature.ranking import ranked
from gaforge.signature.regression import RegressionMeasure
from gaforge.signature.scorer import Scorer
from gaforge.signature.tables import expert_table, family_means, feature_table, model_table

_BEST_COLUMNS = (
    "fit",
    "k",
    "language",
    "data_type",
    "threshold",
    "reject_from",
    "reject_to",
    "slope",
    "intercept",
    "formula",
)


def target_kind(config: Config) -> TargetKind:
    return "continuous" if config.continuous_signature else "two_classes"


def load_model(plain: Any) -> Model:
    return TypeAdapter(Annotated[Signature | Jury | Committee, Field(discriminator="kind")]).validate_python(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    if len(train) < 3:
        raise InputError(f"A signature needs at least 3 labelled training samples, and there are {len(train)}.")
    train.refuse_constant_target()
    if "log" in config.general.data_type:
        refuse_negatives(train.X, train.samples, train.features)


def fit(train: Dataset, config: Config, context: Context) -> "FittedSignature":
    train, fill = imputed(train, config)
    is_capped = config.general.algo == "stable" or is_sparse(train.X)
    most = dense_width(len(train)) if is_capped else None
    chosen = preselect(train.X, train.y, train.features, config.data, context.threads, not train.classes, most)
    return FittedSignature(
        train, fill, Scorer.for_search(train, Pool.learn(train, chosen, fill, config), config, context), context
    )


class FittedSignature(Fitted):
    def __init__(self, train: Dataset, fill: Array, scorer: Scorer, context: Context) -> None:
        self.train, self.fill, self.scorer, self.context, self.config = train, fill, scorer, context, scorer.config
        search = importlib.import_module(f"gaforge.signature.searches.{self.config.general.algo}").search
        self.found = search(scorer, context)
        best = self.found.models.take(slice(1))
        line = (
            scorer.measure.lines(scorer.scores(best))[:, 0].tolist()
            if isinstance(scorer.measure, RegressionMeasure)
            else None
        )
        panel = Panel.of(best, scorer.cuts(best), scorer.pool)
        self.models = {"best": Signature(panel=panel, line=line, judged_by=self.config.correlation)}
        self.experts: Models | None = None
        self.holds_gil = self.config.general.algo not in ("ga", "beam")
        jury = (
            assemble(self.found.models, scorer, context.rng("pruning")) if self.config.voting.vote else self.found.jury
        )
        if jury:
            self.models["jury"], self.experts = jury

    def fold_share(self, held_out: Dataset) -> dict[str, Any]:
        on_fold, share = self._scorer_on(held_out), {}
        members = self._family(self.found.models, self.scorer)
        if on_fold and self.config.importance.compute_importance:
            share["losses"] = asdict(measure_losses(members, on_fold, self.context.rng("importance")))
        if on_fold and self.config.cv.fit_on_valid:
            members = self._family(ranked(on_fold.evaluated(self.found.models)), on_fold)
        return share | {"family": portable(members, self.scorer.pool)}

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        shares = folds.shares
        scorer, config, on_test = self.scorer, self.config, self._scorer_on(test)
        members = self._family(self.found.models, scorer)
        results, features = (
            model_table(self.found.models, scorer, on_test),
            feature_table(scorer, members, self.found.feature_columns),
        )
        prevalence = dict(zip(features["feature"], features["fbm_prevalence"].tolist(), strict=True))
        tables = {"features.csv": features}
        summary: dict[str, Any] = {
            "n_preselected": len(scorer.pool),
            "preselection_fdr": scorer.pool.chosen.fdr,
            "evaluations": self.found.evaluations,
            "best": {name: results[name][0] for name in _BEST_COLUMNS if name in results},
            "fbm": {
                "size": len(members),
                "method": config.cv.cv_fbm_ci_method,
                "alpha": config.cv.cv_best_models_ci_alpha,
                "features": {name: share for name, share in list(prevalence.items())[:20] if share},
            },
        }
        family_on_test = on_test if on_test and on_test.can_score(members).all() else None
        if config.general.csv_report:
            summary["fbm"] |= family_means(members, scorer, family_on_test)
        if self.experts is not None:
            jury = self.models["jury"].model_dump(include={"method", "threshold", "window"})
            summary["jury"] = {"size": len(self.experts)} | jury
            tables["jury.csv"] = expert_table(self.models["jury"], self.experts, scorer, on_test)
        if "selection_frequency" in features:
            frequencies = zip(features["feature"], features["selection_frequency"], features["in_best"], strict=True)
            summary["best"]["selection_frequency"] = {name: share for name, share, used in frequencies if used}
        if shares:
            models, whole = merged([share["family"] for share in shares], self.train, self.fill, scorer)
            tables["cv_fbm.csv"] = model_table(models, whole, whole.on(test) if test and on_test else None)
            summary["cv_fbm"] = {"size": len(models), "best_fit_in_sample": models.fit[0]}
        if config.importance.compute_importance and not self.context.stop.is_set():
            tables["importance.csv"] = self._importance(members, family_on_test, shares, prevalence)
        return Description(
            results,
            self.found.history,
            summary | self.found.summary,
            tables,
            plots=plot_data(self.train, scorer, members),
        )

    def _importance(
        self, members: Models, on_test: Scorer | None, shares: list[dict[str, Any]], prevalence: dict[str, float]
    ) -> Columns:
        found, where = [Losses(**share["losses"]) for share in shares if "losses" in share], "out-of-fold"
        if not found:
            found = [measure_losses(members, on_test or self.scorer, self.context.rng("importance"))]
            where = "test" if on_test else "train"
        return importance_table(found, prevalence, where, self.train, self.config.importance)

    def _family(self, models: Models, scorer: Scorer) -> Models:
        return family_of(models, scorer, self.config.cv.cv_best_models_ci_alpha, self.config.cv.cv_fbm_ci_method)

    def _scorer_on(self, data: Dataset | None) -> Scorer | None:
        """None unless the samples' targets vary, without which nothing can be measured."""
        return self.scorer.on(data) if data is not None and len(np.unique(data.y[~np.isnan(data.y)])) > 1 else None
