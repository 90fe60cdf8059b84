"""A run whose search gives a population of formulas."""

import importlib
from dataclasses import asdict
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.evolution.context import Context
from gaforge.protocol import Description, Fitted, Folds
from gaforge.runs.display import class_names, shown
from gaforge.signature.analysis.family import family_of, merged, portable
from gaforge.signature.analysis.importance import Losses, importance_table, measure_losses
from gaforge.signature.analysis.voting import assemble
from gaforge.signature.findings import BestSignature, Family, JuryMakeup, MergedFamily, SignatureFindings
from gaforge.signature.genome.population import Population
from gaforge.signature.genome.ranking import ranked
from gaforge.signature.models.panel import Panel, Signature
from gaforge.signature.output.directions import direction_table, directions
from gaforge.signature.output.formula import formulas
from gaforge.signature.output.plots import abundance_plot, family_plot, shown_ranks
from gaforge.signature.output.tables import add_means, feature_table, jury_table, model_table
from gaforge.signature.scoring.scorer import Scorer
from gaforge.signature.searches import SEARCHES

_BEST_COLUMNS = ("fit", "k", "language", "data_type", "formula")


class FittedPopulation(Fitted):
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
        self.holds_gil = algo not in ("ga", "beam")
        self.experts: Population | None = None
        if self.found.jury:
            self.models["jury"] = self.found.jury
        elif config.voting.vote and (
            voters := assemble(self.found.models, scorer, config.voting, context.rng("pruning"))
        ):
            self.models["jury"], self.experts = voters

    @property
    def formula(self) -> str:
        return formulas(self.found.models.take(slice(1)), self.scorer.pool)[0]

    def fold_share(self, held_out: Dataset) -> dict[str, Any]:
        on_fold = self._scorer_on(held_out)
        share = {}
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
        scorer = self.scorer
        config = self.config
        on_test = self._scorer_on(test)
        members = self._family(self.found.models, scorer)
        results = model_table(self.found.models, scorer, on_test)
        features = feature_table(
            scorer.pool,
            members.usage(len(scorer.pool)) / len(members),
            members.features[0, : members.k[0]],
            self.found.feature_columns,
            config.data.feature_selection_method,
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
        best = self.found.models.take(slice(1))
        weights = best.coefficients[:, : best.k[0]]
        findings.directions = directions(self.train, self.models["best"].used_features(), weights)
        if findings.directions:
            tables["directions.csv"] = direction_table(findings.directions)
        family_on_test = on_test if on_test and on_test.can_score(members).all() else None
        if config.general.csv_report:
            add_means(findings.fbm, members, scorer, family_on_test)
        if self.experts is not None:
            jury = self.models["jury"].model_dump(include={"method", "threshold", "window"})
            findings.jury = JuryMakeup(len(self.experts), **jury)
            tables["jury.csv"] = model_table(self.experts, scorer, on_test)
        elif self.found.jury:
            findings.jury = JuryMakeup(self.found.n_experts)
            tables["jury.csv"] = jury_table(self.found.jury, [])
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
            plots=self._plots(members),
            n_preselected=len(scorer.pool),
        )

    def _plots(self, members: Population) -> dict[str, Any]:
        ranks = shown_ranks(len(members))
        some = members.take(ranks)
        pool = self.scorer.pool

        def signs(feature: int) -> Array:
            return np.sign((some.coefficients * (some.features == feature)).sum(axis=1))

        family = family_plot(pool, members.usage(len(pool)), ranks, signs)
        return {"fbm": family, "abundance": abundance_plot(self.train, pool, members.features[0, : members.k[0]])}

    def _importance(
        self, members: Population, on_test: Scorer | None, shares: list[dict[str, Any]], prevalence: dict[str, float]
    ) -> Columns:
        found = [Losses(**share["losses"]) for share in shares if "losses" in share]
        where = "out-of-fold"
        if not found:
            found = [
                measure_losses(members, on_test or self.scorer, self.config.importance, self.context.rng("importance"))
            ]
            where = "test" if on_test else "train"
        return importance_table(found, prevalence, where, self.train, self.config.importance)

    def _family(self, models: Population, scorer: Scorer) -> Population:
        return family_of(models, scorer, self.config.cv.cv_best_models_ci_alpha, self.config.cv.cv_fbm_ci_method)

    def _scorer_on(self, data: Dataset | None) -> Scorer | None:
        """None unless the samples' targets vary, without which nothing can be measured."""
        return self.scorer.on(data) if data is not None and data.target.varies else None
