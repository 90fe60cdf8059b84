"""The default model: members that each have their own Set_N and leave a fold of rows out.

Plain pairs give a smooth, cautious boundary, and single rows one that follows the data closely. The left-out rows
tell which kinds of member suit a table, and calibrate them.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.config.tabular import LearnerName
from gaforge.evolution.context import Context
from gaforge.parallel import map_threads
from gaforge.resc.examples import Examples
from gaforge.resc.learners import TRAINERS, Learner
from gaforge.resc.model import RareClassifier
from gaforge.resc.overlap import balanced_size, weighted_set
from gaforge.resc.training import Team, Trainer
from gaforge.stats.design import Design, Split

_FOLDS = 5
_SIZE_PER_ROUND = 15
"""Of resc.ensemble_size. A round has a member for each kind and fold."""
_ENOUGH_MAJORITY = 3000
"""Beyond so many rows, a sample of the majority is no larger than the minority."""


class Kind(NamedTuple):
    learner: LearnerName
    self_paired: float | None
    """The share of its pairs that hold one row twice. None trains on single rows."""
    majority_ratio: int | None
    """The majority rows that it sees for each minority row. None is all."""


KINDS = (
    Kind("network", 0.0, None),
    Kind("network", 0.5, 2),
    Kind("network", None, 1),
    Kind("logistic", 0.5, 4),
    Kind("logistic", None, 4),
    Kind("boosting", 0.5, 3),
    Kind("boosting", None, 4),
)


class Ensemble:
    def __init__(self, trainer: Trainer, purity: Array, design: Design, context: Context) -> None:
        """`purity` is of the majority's rows."""
        self.trainer = trainer
        self.purity = np.zeros(len(trainer.X))
        self.purity[~trainer.is_rare] = purity
        splits = self._splits(design, context)
        kinds = [kind for kind in KINDS if trainer.settings.learner in ("auto", kind.learner)]

        def train(job: tuple[Kind, int]) -> Learner:
            kind, number = job
            rng = context.rng("member", KINDS.index(kind), number)
            return TRAINERS[kind.learner](self._examples(kind, splits[number].training, rng), rng)

        members = iter(map_threads(train, list(itertools.product(kinds, range(len(splits)))), context.threads))
        self.left_out = np.unique(np.concatenate([split.held_out for split in splits]))
        self.teams = {kind: self._team([next(members) for _ in splits], splits) for kind in kinds}

    def model(self) -> RareClassifier:
        return self._of(list(self.teams))

    def unpaired(self) -> RareClassifier:
        """The same without the members that saw pairs."""
        return self._of([kind for kind in self.teams if kind.self_paired is None])

    def _of(self, kinds: list[Kind]) -> RareClassifier:
        return self.trainer.calibrated([self.teams[kind] for kind in kinds], self.trainer.is_rare[self.left_out])

    def _splits(self, design: Design, context: Context) -> list[Split]:
        strata = self.trainer.is_rare.astype(np.int64)
        count = min(_FOLDS, design.most_folds(strata))
        rounds = max(1, round(self.trainer.settings.ensemble_size / _SIZE_PER_ROUND))
        foldings = (design.inner_folds(strata, count, context.rng("members", number)) for number in range(rounds))
        splits = [split for folding in foldings for split in folding.splits()]
        # A large group, or one end of a series, may hold a whole class.
        splits = [split for split in splits if np.ptp(strata[split.training]) > 0]
        if not splits or np.ptp(strata[np.concatenate([split.held_out for split in splits])]) == 0:
            return [Split(np.arange(len(strata)), np.arange(len(strata)))]
        return splits

    def _examples(self, kind: Kind, rows: Array, rng: Generator) -> Examples:
        is_rare = self.trainer.is_rare
        minority = rows[is_rare[rows]]
        majority = rows[~is_rare[rows]]
        set_n = None
        if kind.self_paired is not None:
            set_n = majority[weighted_set(self.purity[majority], balanced_size(len(minority), len(majority)), rng)]
        if kind.majority_ratio:
            most = min(kind.majority_ratio * len(minority), max(len(minority), _ENOUGH_MAJORITY))
            majority = rng.permutation(majority)[:most]
        seen = np.concatenate([minority, majority])
        return Examples(self.trainer.X, is_rare, seen, set_n=set_n, self_paired=kind.self_paired or 0.0)

    def _team(self, members: list[Learner], splits: list[Split]) -> Team:
        sums, counts = np.zeros((2, len(self.trainer.X)))
        for member, split in zip(members, splits, strict=True):
            sums[split.held_out] += member.logits(self.trainer.X[split.held_out])
            counts[split.held_out] += 1
        return Team(members, sums[self.left_out] / counts[self.left_out])
