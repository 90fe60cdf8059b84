"""How samples depend on one another, and the splits that respect it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaforge.arrays import Array
from gaforge.stats.splits import make_folds, most_folds


class Split(NamedTuple):
    training: Array
    held_out: Array


@dataclass(frozen=True)
class Folding:
    labels: Array
    """Each sample's fold, from 0."""
    forward: bool = False
    """Whether each fold is predicted from the earlier ones alone. Fold 0 is then only learned from."""

    def splits(self) -> list[Split]:
        return [
            Split(
                np.flatnonzero(self.labels < fold if self.forward else self.labels != fold),
                np.flatnonzero(self.labels == fold),
            )
            for fold in range(self.forward, self.labels.max() + 1)
        ]

    @classmethod
    def of_splits(cls, splits: list[Split], count: int) -> "Folding | None":
        """The one that gives those splits of so many samples, if any does."""
        for forward in (False, True):
            labels = np.zeros(count, np.int64)
            for fold, split in enumerate(splits, forward):
                labels[split.held_out] = fold
            own = cls(labels, forward).splits()
            pairs = zip(
                (rows for split in own for rows in split), (rows for split in splits for rows in split), strict=False
            )
            if len(own) == len(splits) and all(np.array_equal(ours, np.sort(theirs)) for ours, theirs in pairs):
                return cls(labels, forward)
        return None


class Shuffle(NamedTuple):
    rows: Array
    """For each sample, the one whose outcome it gets."""
    series: Array | None = None
    """If a series was rotated: its rows in time order."""
    wrapped: Array | None = None
    """Then also a mask of the samples that follow the place where its ends now meet."""


@dataclass(frozen=True)
class Design:
    groups: Array | None = None
    """A number for each sample. Those that share one are never split."""
    times: Array | None = None
    """If given, the past is trained on and what follows is tested."""
    studies: Array | None = None
    """A name for each sample. Evidence is weighed within studies, and each is tested by the others."""

    def take(self, rows: Array) -> "Design":
        return Design(*(None if part is None else part[rows] for part in (self.groups, self.times, self.studies)))

    def shuffle(self, outcomes: Array, rng: Generator) -> Shuffle:
        """The outcomes by chance, with their own dependence kept.

        Each study keeps its own. A series is rotated in time. Groups that each have one outcome swap them; other
        groups are shuffled within.
        """
        count = len(outcomes)
        groups = self.groups
        rows = np.empty(count, np.int64)
        if self.studies is not None:
            for study in np.unique(self.studies):
                members = np.flatnonzero(self.studies == study)
                rows[members] = members[replace(self.take(members), studies=None).shuffle(outcomes[members], rng).rows]
            return Shuffle(rows)
        if groups is not None:
            _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
            if (outcomes[firsts][groups] == outcomes).all():
                swapped, series, wrapped = replace(self.take(firsts), groups=None).shuffle(outcomes[firsts], rng)
                if series is None or wrapped is None:
                    return Shuffle(firsts[swapped][groups])
                return Shuffle(firsts[swapped][groups], firsts[series], wrapped[groups])
        if self.times is not None:
            series = np.argsort(self.times, kind="stable")
            shift = int(rng.integers(1, max(count, 2)))
            rows[series] = np.roll(series, shift)
            return Shuffle(rows, series, np.argsort(series) >= shift)
        if groups is None:
            return Shuffle(rng.permutation(count))
        rows[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(count), groups))
        return Shuffle(rows)

    def most_folds(self, strata: Array) -> int:
        """Inside a fit."""
        return most_folds(strata, self._usable_groups(strata))

    def inner_folds(self, strata: Array, count: int, rng: Generator) -> Folding:
        """For a choice made inside a fit. Where the design allows no split, rows are split: no estimate rests on these."""
        groups = self._usable_groups(strata)
        if self.times is not None:
            labels = periods(self.times, groups, np.linspace(0.5, 1, count + 1)[:-1])
            sizes = np.unique(strata[labels == 0], return_counts=True)[1]
            has_every_class = len(sizes) == len(np.unique(strata)) and sizes.min() > 1
            if labels.max() >= min(count, 2) and has_every_class:
                return Folding(labels, forward=True)
        return Folding(np.unique(make_folds(strata, groups, count, rng), return_inverse=True)[1])

    def _usable_groups(self, strata: Array) -> Array | None:
        return self.groups if self.groups is not None and most_folds(strata, self.groups) > 1 else None

    def forward_splits(self, starts: Array, rng: Generator) -> list[Split]:
        """Each tests the period from one share of the samples to the next, and trains on the past of other groups."""
        assert self.times is not None
        splits = Folding(periods(self.times, None, starts), forward=True).splits()
        return splits if self.groups is None else [_parted(split, self.groups, rng) for split in splits]


def periods(times: Array, groups: Array | None, starts: Array) -> Array:
    """Each sample's period, from 0. A new one starts at each of those shares; samples of one moment or group stay whole."""
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        times = (np.bincount(codes, times) / np.bincount(codes))[codes]
    moments, counts = np.unique(times, return_inverse=True, return_counts=True)[1:]
    middles = (np.cumsum(counts) - counts / 2) / len(times)
    return np.unique(np.searchsorted(starts, middles), return_inverse=True)[1][moments]


def _parted(split: Split, groups: Array, rng: Generator) -> Split:
    """A group on both sides stays on the held-out one. Where most are on both, a random third of them does."""
    training, held_out = split
    shared = np.intersect1d(groups[training], groups[held_out])
    if np.isin(groups[training], shared).mean() > 0.5:
        held_out = held_out[~np.isin(groups[held_out], rng.permutation(shared)[-(-len(shared) // 3) :])]
    return Split(training[~np.isin(groups[training], groups[held_out])], held_out)
