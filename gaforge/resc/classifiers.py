"""The same network, trained in different ways: on Re-SC pairs, and on what people would use instead."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array, in_columns
from gaforge.config import Config
from gaforge.config.tabular import Resc
from gaforge.data.dataset import Dataset
from gaforge.data.encoding import Encoder
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.resc.model import RareClassifier
from gaforge.resc.network import Network, train, training_draws
from gaforge.resc.overlap import balanced_size, weighted_set
from gaforge.resc.pairs import Pairs
from gaforge.stats import thresholds
from gaforge.stats.design import Design
from gaforge.stats.logistic import logistic_fit, sigmoid

BASELINES = ("no_resampling", "tuned_threshold", "smote", "balanced_bagging")
_FOLDS = 5
_KINDS = ((0.0, 0), (0.5, 2), (1.0, 1))
"""Of ensemble member: its share of rows paired with themselves, and its majority rows per minority row (0 is all)."""
_CALIBRATION_RIDGE = 0.3


@dataclass
class Trainer:
    encoder: Encoder
    X: Array
    rare: Array
    rare_class: int
    design: Design
    settings: Resc
    context: Context

    @classmethod
    def of(cls, data: Dataset, rare_class: int, config: Config, context: Context) -> "Trainer":
        encoder = Encoder.learn(data, "robust")
        return cls(
            encoder,
            encoder.transform(data),
            data.y == rare_class,
            rare_class,
            data.design,
            config.resc,
            context,
        )

    def on_pairs(self, pairs: Pairs, name: str) -> RareClassifier:
        network = self._pair_network(pairs, 0.0, self.context.rng("network", name))
        return self._calibrated([[network]], network.logits(self.X)[:, None], self.rare)

    def ensemble(self, purity: Array) -> RareClassifier:
        """Each network has its own Set_N and leaves a fold of rows out. Those rows weigh and calibrate the networks.

        Plain pairs give a smooth, cautious boundary. The other kinds see rows paired with themselves, as
        they are at prediction time, and follow the boundary closely. The left-out rows tell which suits the data.
        """
        strata = self.rare.astype(np.int64)
        count = min(_FOLDS, self.design.most_folds(strata))
        per_kind = count * max(1, round(self.settings.ensemble_size / (len(_KINDS) * count)))
        weights = np.zeros(len(self.X))
        weights[~self.rare] = purity

        def member(job: tuple[int, int]) -> tuple[Network, Array]:
            kind, number = job
            splits = self.design.inner_folds(strata, count, self.context.rng("members", number // count)).splits()
            training, held_out = splits[number % count % len(splits)]
            if np.ptp(strata[training]) == 0:  # a large group may hold a whole class
                training = np.arange(len(strata))
            rng = self.context.rng("member", *job)
            minority, majority = training[self.rare[training]], training[~self.rare[training]]
            set_n = majority[weighted_set(weights[majority], balanced_size(len(minority), len(majority)), rng)]
            self_paired, ratio = _KINDS[kind]
            majority = rng.permutation(majority)[: ratio * len(minority)] if ratio else majority
            network = self._pair_network(Pairs(minority, majority, set_n), self_paired, rng)
            logits = np.full(len(strata), np.nan)
            logits[held_out] = network.logits(self.X[held_out])
            return network, logits

        members = map_threads(
            member, [(kind, number) for kind in range(len(_KINDS)) for number in range(per_kind)], self.context.threads
        )
        kinds = [members[start : start + per_kind] for start in range(0, len(members), per_kind)]
        rows = np.flatnonzero(in_columns(~np.isnan([logits for _, logits in kinds[0]])))
        held_out = np.column_stack([np.nanmean([logits[rows] for _, logits in kind], axis=0) for kind in kinds])
        networks = [[network for network, _ in kind] for kind in kinds]
        if np.ptp(strata[rows]) == 0:  # the later rows of a series hold one class only
            return self._calibrated(networks[:1], networks[0][0].logits(self.X)[:, None], self.rare)
        return self._calibrated(networks, held_out, self.rare[rows])

    def baselines(self) -> dict[str, RareClassifier]:
        from imblearn.over_sampling import SMOTE

        rng, minority, majority = self.context.rng("baselines"), np.flatnonzero(self.rare), np.flatnonzero(~self.rare)
        plain = self._row_network(self.X, self.rare, rng)
        smote = SMOTE(k_neighbors=min(5, len(minority) - 1), random_state=int(rng.integers(2**31)))
        X_smote, rare_smote = smote.fit_resample(self.X, self.rare)
        bags = [
            np.concatenate([rng.choice(side, len(minority)) for side in (minority, majority)])
            for _ in range(self.settings.ensemble_size)
        ]
        models = (
            self._model([plain]),
            self._model([plain], threshold=_youden_threshold(sigmoid(plain.logits(self.X)), self.rare)),
            self._model([self._row_network(X_smote, rare_smote, rng)]),
            self._model([self._row_network(self.X[bag], self.rare[bag], rng) for bag in bags]),
        )
        return dict(zip(BASELINES, models, strict=True))

    def _pair_network(self, pairs: Pairs, self_paired: float, rng: Generator) -> Network:
        """On pairs drawn at random, the two blocks equally often, so that the table is never built."""
        draws = training_draws(len(self.X))
        numbers = (rng.integers(pairs.n_minority, size=draws), rng.integers(pairs.n_minority, len(pairs), size=draws))
        rows, rare = pairs.at(np.where(rng.random(draws) < 0.5, *numbers))
        rows[:, 1] = np.where(rng.random(draws) < self_paired, rows[:, 0], rows[:, 1])
        return train(self.X, rows, rare, rng)

    def _row_network(self, X: Array, rare: Array, rng: Generator) -> Network:
        rows = rng.integers(len(X), size=training_draws(len(self.X)))
        return train(X, rows[:, None], rare[rows], rng)

    def _calibrated(self, kinds: list[list[Network]], logits: Array, rare: Array) -> RareClassifier:
        """`logits` has a column per kind. The fit is on rows in their real proportion, so it has the real base rate."""
        slopes, intercept = logistic_fit(logits, rare, _CALIBRATION_RIDGE)
        if slopes.min() < 0 and len(kinds) > 1:
            kept = np.delete(np.arange(len(kinds)), slopes.argmin())
            return self._calibrated([kinds[place] for place in kept], logits[:, kept], rare)
        if slopes.min() < 0:  # no signal: predict the base rate, and let the networks only order the rows
            slopes, intercept = (
                np.array([1e-6]),
                float(np.log(rare.sum() / (~rare).sum()) - 1e-6 * logits.mean()),
            )
        if self.settings.min_recall:
            threshold = thresholds.for_recall(sigmoid(logits[rare] @ slopes + intercept), self.settings.min_recall)
        else:
            cost = self.settings.false_negative_cost
            threshold = thresholds.for_cost(cost) if cost else rare.mean()
        networks = [network for kind in kinds for network in kind]
        weights = [slope / len(kind) for slope, kind in zip(slopes, kinds, strict=True) for _ in kind]
        return self._model(networks, weights=weights, intercept=intercept, threshold=threshold)

    def _model(self, networks: list[Network], **fields: Any) -> RareClassifier:
        usual = {"encoder": self.encoder, "weights": [1 / len(networks)] * len(networks), "rare_class": self.rare_class}
        return RareClassifier(networks=networks, **(usual | fields))


def _youden_threshold(scores: Array, rare: Array) -> float:
    candidates, groups = np.unique(-scores, return_inverse=True)
    gain = np.bincount(groups, np.where(rare, 1 / rare.sum(), -1 / (~rare).sum())).cumsum()
    return float(-candidates[gain.argmax()])
