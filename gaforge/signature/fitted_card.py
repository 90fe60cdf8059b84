"""A run of `stable` that gives a score card."""

from dataclasses import asdict
from typing import Any

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.config import Config
from gaforge.data.dataset import Dataset
from gaforge.data.names import positions
from gaforge.evolution.context import Context
from gaforge.io.writing import from_records
from gaforge.protocol import UNLISTED, Description, Fitted, Folds
from gaforge.runs.display import class_names, shown
from gaforge.runs.model import Model
from gaforge.signature.adjusting import adjusted_models
from gaforge.signature.analysis.importance import Losses, card_losses, importance_table
from gaforge.signature.findings import (
    BestSignature,
    Card,
    Family,
    JuryMakeup,
    MergedFamily,
    SignatureFindings,
    SizeFigures,
)
from gaforge.signature.models.adjusted import Adjusted
from gaforge.signature.models.scorecard import Scorecard
from gaforge.signature.output import card as card_text
from gaforge.signature.output.directions import direction_table, directions
from gaforge.signature.output.plots import abundance_plot
from gaforge.signature.output.tables import feature_table, jury_table
from gaforge.signature.scoring.pool import Pool
from gaforge.signature.scoring.scorer import by_target
from gaforge.signature.scoring.settings import Scoring, judging
from gaforge.signature.searches.stable.boosting import boost, saved_jury
from gaforge.signature.searches.stable.cards import CardSearch
from gaforge.signature.searches.stable.problem import Problem
from gaforge.signature.searches.stable.search import history
from gaforge.stats.fbm import family
from gaforge.stats.metrics import mean_metrics


class FittedCard(Fitted):
    def __init__(self, train: Dataset, pool: Pool, config: Config, context: Context) -> None:
        self.train = train
        self.pool = pool
        self.config = config
        self.context = context
        self.language = config.general.card_language or ""
        rows = _by_content(train)
        self.judging = judging(config, train.target, int(context.rng("resamples").integers(2**63)))
        self.measure = train.target.take(rows).search_measure(self.judging)
        problem = Problem.of(train, rows, pool, config.stable.resamples, context)
        boosted = boost(problem, config.stable, context)
        self.history = history(boosted)
        self.n_experts = boosted.n_experts
        self.found = CardSearch(problem, boosted, self.measure, self.language, context.threads).run(
            config.stable, Scoring.of(config), context
        )
        self.jury = saved_jury(problem, boosted, self.measure)
        self.models = {"best": self.found.card, "jury": self.jury, **adjusted_models(problem, self.found, self.measure)}
        self.cards = self.found.cards
        self.fits = self.found.fits

    @property
    def formula(self) -> str:
        return card_text.formula(self.found.card, self.train.target.score_names)

    @property
    def confirmed(self) -> list[str]:
        return [self.pool.names[feature] for feature in self.found.confirmed]

    @property
    def described_card(self) -> Card:
        labels = class_names(self.train.classes, self.config)
        return card_text.described_card(self.found, self.pool.names, self.train, labels)

    def rivals(self) -> dict[str, Model]:
        card = self.found.card
        smallest = len(card.sizes[0].points[0])
        return {_size_name(k): card.at_size(k) for k in range(smallest, self.config.stable.k_max + 1)}

    def fold_share(self, held_out: Dataset) -> dict[str, Any]:
        members = self._family(self.cards, self.fits)
        share: dict[str, Any] = {}
        if held_out.target.varies and self.config.importance.compute_importance:
            share["losses"] = asdict(self._losses(members, held_out))
        if held_out.target.varies and self.config.cv.fit_on_valid:
            members = self._family(self.cards, self._headlines(self.cards, held_out))
        return share | {"card": self.found.card.model_dump(), "family": [card.k for card in members]}

    def describe(self, test: Dataset | None, folds: Folds) -> Description:
        config = self.config
        found = self.found
        train = self.train
        test = test if test and test.target.varies else None
        labels = class_names(train.classes, config)
        card = self.described_card
        best = BestSignature(
            fit=self.fits[0],
            k=found.card.k,
            language=self.language,
            data_type=card_text.data_type(found.card),
            formula=self.formula,
            rule=found.card.rule.in_words(labels, shown(train.target.name)),
            selection_frequency={row.feature: row.selection_frequency for row in card.rows},
            card=card,
            confirmed=self.confirmed,
            combined=self._combined_in_words(labels),
            **found.card.rule.constants(),
        )
        members = self._family(self.cards, self.fits)
        features = self._feature_table(members)
        prevalence = dict(zip(features["feature"], features["fbm_prevalence"].tolist(), strict=True))
        findings = SignatureFindings(
            best=best,
            fbm=self._described_family(members, prevalence, test),
            preselection_fdr=self.pool.chosen.fdr,
            jury=JuryMakeup(self.n_experts),
            by_size=self._by_size(folds),
            directions=directions(train, found.card.used_features(), np.array(found.card.points)),
        )
        tables = {
            "scorecard.csv": card_text.card_table(card),
            "features.csv": features,
            "jury.csv": jury_table(self.jury, train.target.score_names),
        }
        if findings.directions:
            tables["directions.csv"] = direction_table(findings.directions)
        if findings.by_size:
            tables["sizes.csv"] = from_records(
                {"k": size.k} | folds.mean(_size_name(size.k)) for size in findings.by_size
            )
        if folds.shares:
            tables["cv_fbm.csv"] = merged = self._merged_families(folds, test)
            findings.cv_fbm = MergedFamily(len(merged["fit"]), merged["fit"][0])
        if config.importance.compute_importance and not self.context.stop.is_set():
            tables["importance.csv"] = self._importance(members, test, folds, prevalence)
        evaluations = self.n_experts + len(self.cards) * (config.stable.resamples + 1)
        plots = {"abundance": abundance_plot(train, self.pool, found.features[: found.card.k])}
        results = self._results(self.cards, self.fits, test)
        return Description(
            results, self.history, findings, evaluations, tables, plots=plots, n_preselected=len(self.pool)
        )

    def _combined_in_words(self, labels: list[str]) -> list[str]:
        combined = self.models.get("combined")
        target = self.train.target
        return (
            combined.in_words(target.score_names, labels, shown(target.name)) if isinstance(combined, Adjusted) else []
        )

    def _results(self, cards: list[Scorecard], fits: Array, test: Dataset | None) -> Columns:
        name = self.measure.headline_name
        confirmed = set(self.confirmed)
        return from_records(
            {"rank": rank, "fit": fit, "n_samples": len(self.train), "k": card.k}
            | {"language": self.language, "data_type": card_text.data_type(card)}
            | card.rule.constants()
            | {f"train_{name}": trained, f"test_{name}": tested}
            | {"formula": card_text.formula(card, self.train.target.score_names)}
            | {"n_confirmed": len(confirmed.intersection(card.used_features()))}
            for rank, (card, fit, trained, tested) in enumerate(
                zip(cards, fits, self._headlines(cards, self.train), self._headlines(cards, test), strict=True), 1
            )
        )

    def _headlines(self, cards: list[Scorecard], data: Dataset | None) -> Array:
        """NaN for a card whose features those samples lack."""
        name = self.measure.headline_name
        found = np.full(len(cards), np.nan)
        for place, card in enumerate(cards):
            if data and _can_score(card, data):
                found[place] = data.target.measure(card.predict(data)).get(name, np.nan)
        return found

    def _family(self, cards: list[Scorecard], fits: Array) -> list[Scorecard]:
        cv = self.config.cv
        n = len(self.train) if self.config.general.fbm_n == "samples" else len(cards)
        return [
            cards[place] for place in np.flatnonzero(family(fits, n, cv.cv_best_models_ci_alpha, cv.cv_fbm_ci_method))
        ]

    def _described_family(self, members: list[Scorecard], prevalence: dict[str, float], test: Dataset | None) -> Family:
        commonest = {name: share for name, share in list(prevalence.items())[:20] if share}
        described = Family(
            len(members), self.config.cv.cv_fbm_ci_method, self.config.cv.cv_best_models_ci_alpha, commonest
        )
        if self.config.general.csv_report:
            described.k = float(np.mean([card.k for card in members]))
            described.fit = float(self.fits[: len(members)].mean())
            for split, data in {"train": self.train, "test": test}.items():
                if data and all(_can_score(card, data) for card in members):
                    setattr(
                        described, split, mean_metrics([data.target.measure(card.predict(data)) for card in members])
                    )
        return described

    def _feature_table(self, members: list[Scorecard]) -> Columns:
        found = self.found
        count = len(self.pool)
        usage = np.bincount(np.concatenate([found.features[: card.k] for card in members]), minlength=count)
        further = {
            "selection_frequency": found.frequency,
            "confirmed": np.isin(np.arange(count), found.confirmed).astype(int),
        }
        test = self.config.data.feature_selection_method
        return feature_table(self.pool, usage / len(members), found.features[: found.card.k], further, test)

    def _by_size(self, folds: Folds) -> list[SizeFigures]:
        figures = []
        for k in sorted(card.k for card in self.cards):
            name = _size_name(k)
            if name in folds.metrics and folds.leading in (means := folds.mean(name)):
                low, high = folds.intervals(name).get(folds.leading, (None, None))
                figures.append(SizeFigures(k, means[folds.leading], low, high))
        return figures

    def _merged_families(self, folds: Folds, test: Dataset | None) -> Columns:
        saved = [(Scorecard.model_validate(share["card"]), share["family"]) for share in folds.shares]
        cards = [card.at_size(k) for card, sizes in saved for k in sizes]
        fits = self._headlines(cards, self.train)
        order = np.argsort(-fits, kind="stable")
        return self._results([cards[place] for place in order], fits[order], test)

    def _losses(self, members: list[Scorecard], data: Dataset) -> Losses:
        data = data.take(by_target(data))
        measure = data.target.search_measure(self.judging)
        return card_losses(members, data, measure, self.config.importance, self.context.rng("importance"))

    def _importance(
        self, members: list[Scorecard], test: Dataset | None, folds: Folds, prevalence: dict[str, float]
    ) -> Columns:
        found = [Losses(**share["losses"]) for share in folds.shares if "losses" in share]
        where = "out-of-fold"
        if not found:
            test = test if test and all(_can_score(card, test) for card in members) else None
            found = [self._losses(members, test or self.train)]
            where = "test" if test else "train"
        table = importance_table(found, prevalence, where, self.train, self.config.importance)
        return table | {"confirmed": np.isin(table["feature"], self.confirmed).astype(int)}


def _size_name(k: int) -> str:
    return f"{UNLISTED}size {k}"


def _can_score(card: Scorecard, data: Dataset) -> bool:
    return min(positions(card.used_features(), data.features)) >= 0


def _by_content(train: Dataset) -> Array:
    """By target, then by a sum that neither the samples' ids, nor the features' order, nor their units change."""
    return np.lexsort((np.asarray((abs(train.X) ** 0.5).sum(axis=1)).ravel(), train.y))
