"""The signature task: preselect, search, and keep the best model and a jury."""

import importlib
from dataclasses import asdict
from typing import Annotated, Any, get_args

from pydantic import Field, TypeAdapter

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.config.common import ClassFit, RegressionFit, correlation_of
from gaforge.data.dataset import Dataset
from gaforge.data.labels import TargetKind
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.matrices import dense_width, is_sparse
from gaforge.protocol import Description, Fitted, Folds
from gaforge.runs.display import class_names, shown
from gaforge.runs.model import Model
from gaforge.signature.analysis.family import family_of, merged, portable
from gaforge.signature.analysis.importance import Losses, importance_table, measure_losses
from gaforge.signature.analysis.voting import assemble
from gaforge.signature.findings import BestSignature, Family, JuryMakeup, MergedFamily, SignatureFindings
from gaforge.signature.genome.population import Models
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.models.committee import Committee
from gaforge.signature.models.jury import Jury
from gaforge.signature.models.panel import Panel, Signature, refuse_negatives
from gaforge.signature.output.formula import formulas
from gaforge.signature.output.plots import plot_data
from gaforge.signature.output.tables import add_means, expert_table, feature_table, model_table
from gaforge.signature.scoring.pool import Pool, imputed
from gaforge.signature.scoring.preselection import preselect
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches import SEARCHES
from gaforge.signature.suitability import refuse_unsuited

FINDINGS = SignatureFindings
_BEST_COLUMNS = ("fit", "k", "language", "data_type", "formula")


def target_kind(config: Config) -> TargetKind:
    fit = config.general.fit
    return "continuous" if fit in get_args(RegressionFit) else "classes" if fit in get_args(ClassFit) else "any"


def leading_metrics(config: Config) -> tuple[str, ...]:
    return (correlation_of(config.general.fit), "auc")


def load_model(plain: Any) -> Model:
    return TypeAdapter(Annotated[Signature | Jury | Committee, Field(discriminator="kind")]).validate_python(plain)


def check(train: Dataset, test: Dataset | None, config: Config) -> None:
    if len(train) < 3:
        raise InputError(f"A signature needs at least 3 labelled training samples, and there are {len(train)}.")
    refuse_unsuited(train.target, config)
    train.target.refuse_unlearnable()
    if "log" in config.general.data_type:
        refuse_negatives(train.X, train.samples, train.features)


def fit(train: Dataset, config: Config, context: Context) -> "FittedSignature":
    train, fill = imputed(train, config.data.missing)
    is_capped = config.general.algo == "stable" or is_sparse(train.X)
    most = dense_width(len(train)) if is_capped else None
    chosen = preselect(train.X, train.target, train.features, config.data, context.threads, most)
    pool = Pool.learn(train, chosen, fill, config.general)
    return FittedSignature(train, fill, Scorer.for_search(train, pool, config, context), config, context)


class FittedSignature(Fitted):
    def __init__(self, train: Dataset, fill: Array, scorer: Scorer, config: Config, context: Context) -> None:
        self.train = train
        self.fill = fill
        self.scorer = scorer
        self.config = config
        self.context = context
        algo = config.general.algo
        search = importlib.import_module(f"gaforge.signature.searches.{SEARCHES[algo].module}").search
        self.found = search(scorer, getattr(config, algo), context)
        best = self.found.models.take(slice(1))
        self.rule = scorer.measure.rule(scorer.scores(best))
        self.models = {"best": Signature(panel=Panel.of(best, scorer.pool), rule=self.rule)}
        self.experts: Models | None = None
        self.holds_gil = self.config.general.algo not in ("ga", "beam")
        jury = (
            assemble(self.found.models, scorer, config.voting, context.rng("pruning"))
            if self.config.voting.vote
            else self.found.jury
        )
        if jury:
            self.models["jury"], self.experts = jury

    @property
    def formula(self) -> str:
        return formulas(self.found.models.take(slice(1)), self.scorer.pool)[0]

    def fold_share(self, held_out: Dataset) -> dict[str, Any]:
        on_fold, share = self._scorer_on(held_out), {}
        members = self._family(self.found.models, self.scorer)
        if on_fold and self.config.importance.compute_importance:
            share["losses"] = asdict(
                measure_losses(members, on_fold, self.config.importance, self.context.rng("importance"))
            )
        if on_fold and self.config.cv.fit_on_valid:
            members = self._family(ranked(on_fold.evaluated(self.found.models)), on_fold)
        return share | {"family": portable(members, self.scorer.pool)}

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        shares = folds.shares
        scorer, config, on_test = self.scorer, self.config, self._scorer_on(test)
        members = self._family(self.found.models, scorer)
        results, features = (
            model_table(self.found.models, scorer, on_test),
            feature_table(scorer, members, self.found.feature_columns, config.data.feature_selection_method),
        )
        prevalence = dict(zip(features["feature"], features["fbm_prevalence"].tolist(), strict=True))
        tables = {"features.csv": features}
        own = {name: results[name][0] for name in (*_BEST_COLUMNS, *scorer.measure.rule_columns) if name in results}
        rule = self.rule.in_words(class_names(self.train.classes, config), shown(self.train.target.name))
        commonest = {name: share for name, share in list(prevalence.items())[:20] if share}
        findings = SignatureFindings(
            best=BestSignature(**own, rule=rule),
            fbm=Family(len(members), config.cv.cv_fbm_ci_method, config.cv.cv_best_models_ci_alpha, commonest),
            preselection_fdr=scorer.pool.chosen.fdr,
            mcmc=self.found.convergence,
        )
        family_on_test = on_test if on_test and on_test.can_score(members).all() else None
        if config.general.csv_report:
            add_means(findings.fbm, members, scorer, family_on_test)
        if self.experts is not None:
            jury = self.models["jury"].model_dump(include={"method", "threshold", "window"})
            findings.jury = JuryMakeup(len(self.experts), **jury)
            tables["jury.csv"] = expert_table(self.models["jury"], self.experts, scorer, on_test)
        if "selection_frequency" in features:
            frequencies = zip(features["feature"], features["selection_frequency"], features["in_best"], strict=True)
            findings.best.selection_frequency = {name: share for name, share, used in frequencies if used}
        if shares:
            models, whole = merged([share["family"] for share in shares], self.train, self.fill, scorer, config.general)
            tables["cv_fbm.csv"] = model_table(models, whole, whole.on(test) if test and on_test else None)
            findings.cv_fbm = MergedFamily(len(models), models.fit[0])
        if config.importance.compute_importance and not self.context.stop.is_set():
            tables["importance.csv"] = self._importance(members, family_on_test, shares, prevalence)
        return Description(
            results,
            self.found.history,
            findings,
            self.found.evaluations,
            tables,
            plots=plot_data(self.train, scorer, members),
            n_preselected=len(scorer.pool),
        )

    def _importance(
        self, members: Models, on_test: Scorer | None, shares: list[dict[str, Any]], prevalence: dict[str, float]
    ) -> Columns:
        found, where = [Losses(**share["losses"]) for share in shares if "losses" in share], "out-of-fold"
        if not found:
            found = [
                measure_losses(members, on_test or self.scorer, self.config.importance, self.context.rng("importance"))
            ]
            where = "test" if on_test else "train"
        return importance_table(found, prevalence, where, self.train, self.config.importance)

    def _family(self, models: Models, scorer: Scorer) -> Models:
        return family_of(models, scorer, self.config.cv.cv_best_models_ci_alpha, self.config.cv.cv_fbm_ci_method)

    def _scorer_on(self, data: Dataset | None) -> Scorer | None:
        """None unless the samples' targets vary, without which nothing can be measured."""
        return self.scorer.on(data) if data is not None and data.target.varies else None
