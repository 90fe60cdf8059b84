"""What kind of values a signature's table holds, and which of its columns are no abundances."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaforge.arrays import Array, in_columns
from gaforge.config.common import Kind
from gaforge.data import units
from gaforge.data.units import Units
from gaforge.matrices import Matrix, dense, is_sparse

MANY_FEATURES = 20
"""Fewer columns are measurements of different things, unless their names or totals show otherwise."""
_MOST_FOREIGN = 20
_EXAMINED_SAMPLES = 400
_EXAMINED_CELLS = 1_000_000
_SEQUENCE_FAMILY = re.compile(r"hash|(z?otu|asv|denovo|taxon|ens[a-z]*g)[ _.-]?#", re.IGNORECASE)
_HASH = re.compile(r"[0-9a-f]{32,40}|[ACGT]{50,}")


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reason: str
    units: Units | None = None
    """For other kinds than counts and relative: what the values would be if they were shares."""
    doubtful: bool = False
    """Whether they might as well be concentrations as reads."""

    @property
    def is_abundance(self) -> bool:
        return self.kind in ("counts", "relative")


class Block:
    """Samples x numeric columns, and the sums over it that several pieces of evidence need."""

    def __init__(self, X: Matrix) -> None:
        self.X = X

    @cached_property
    def totals(self) -> Array:
        return units.totals(self.X)

    @cached_property
    def lowest(self) -> Array:
        return dense(self.X.min(axis=0)).ravel() if is_sparse(self.X) else np.fmin.reduce(self.X, axis=0)

    @cached_property
    def highest(self) -> Array:
        return dense(self.X.max(axis=0)).ravel() if is_sparse(self.X) else np.fmax.reduce(self.X, axis=0)

    @cached_property
    def examined(self) -> Array:
        """Some samples, without gaps, spread over the range of the totals; the same in any order of the rows."""
        most = int(np.clip(_EXAMINED_CELLS // self.X.shape[1], 30, _EXAMINED_SAMPLES))
        step = -(-self.X.shape[0] // most)
        rows = dense(self.X[np.argsort(self.totals)[::step]] if step > 1 else self.X)
        return np.where(np.isnan(rows), 0.0, rows)

    @cached_property
    def fractional(self) -> Array:
        """A mask of the columns with decimals. Where there are many, it may miss some."""
        if is_sparse(self.X):
            places = np.flatnonzero(self.X.data > np.floor(self.X.data))[:1_000_000]
            return np.isin(np.arange(self.X.shape[1]), np.searchsorted(self.X.indptr, places, side="right") - 1)
        found = in_columns(self.examined > np.floor(self.examined))
        if found.sum() <= _MOST_FOREIGN and len(self.examined) < len(self.X):
            for start in range(0, len(self.X), 256):
                rows = self.X[start : start + 256]
                found |= (rows > np.floor(rows)).any(axis=0)
        return found

    def without(self, columns: Sequence[int] | Array) -> "Block":
        return Block(np.delete(self.X, list(columns), axis=1)) if len(columns) else self


def judge(block: Block, of_taxa: bool) -> Verdict:
    """`of_taxa` says that the features are known to be taxa or genes, by their names or their file's layout."""
    width = block.X.shape[1]
    if np.fmin.reduce(block.lowest) < 0:
        return Verdict("values", "some are negative")
    if not block.fractional.any():
        return _judge_whole_numbers(block, of_taxa)
    closed = units.closed_at(block.totals) if width > 1 else None
    if closed:
        return Verdict("relative", f"each sample adds up to {units.WHOLES[closed]:,.0f} or a little less", closed)
    bound = units.bounded_by(block.totals)
    if bound and (of_taxa or (bound == "fractions" and width >= 5)):
        return Verdict("relative", f"no sample adds up to more than {units.WHOLES[bound]:,.0f}", bound)
    if width >= MANY_FEATURES or of_taxa:
        return Verdict("intensities", "they have decimals, and no fixed total", bound)
    return Verdict("values", f"{width:,} columns without a fixed total", bound)


def _judge_whole_numbers(block: Block, of_taxa: bool) -> Verdict:
    cells = block.examined
    width = block.X.shape[1]
    largest = np.fmax.reduce(block.highest)
    if largest > 2 and _is_constant(block.totals, cells):
        return Verdict("counts", "whole numbers with the same total in every sample", "counts")
    if largest > 2 and of_taxa:
        return Verdict("counts", "whole numbers of taxa or genes", "counts")
    if not largest >= 50:
        return Verdict("values", "small whole numbers, such as genotypes or presence")
    spreads = np.log1p(cells).std(axis=0)
    all_like_reads = width >= 8 and np.mean((block.lowest <= 2) & (spreads >= 1)) >= 0.75
    if width < MANY_FEATURES and not all_like_reads:
        return Verdict("values", f"{width:,} columns without a fixed total")
    # Flags and scores are small too, but reads are small in features that are large elsewhere.
    ranging = cells[:, block.highest >= 10]
    if ranging.shape[1] < min(MANY_FEATURES, width / 3):
        return Verdict("values", "most columns hold small whole numbers")
    smallest = ranging[ranging > 0].min(initial=np.inf)
    low_share = np.mean(ranging <= 2)
    if 0.6 < _dispersion(ranging) < 1.5:
        return Verdict("counts", "whole numbers that scatter just as counted reads do", "counts")
    if smallest > (10 if low_share > 0.3 else 2):
        return Verdict("intensities", "whole numbers, but with no pile at 0, 1 and 2 as reads have")
    narrow = np.median(spreads[block.highest >= 10]) < 0.7
    doubtful = bool(low_share < 0.1 and narrow and width < 200)
    return Verdict("counts", "whole numbers that reach down to 0, 1 and 2, as reads do", "counts", doubtful)


def _dispersion(cells: Array) -> float:
    """The median feature's variance around its share of each total, over the variance that counting alone gives."""
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / max(cells.sum(), 1)
    return float(np.median(((cells - expected) ** 2 / np.maximum(expected, 1e-9)).mean(axis=0)))


def _is_constant(totals: Array, cells: Array) -> bool:
    """The totals hardly vary although their parts do."""
    spread = totals.std()
    return len(totals) > 2 and spread <= 0.003 * totals.mean() and 20 * spread < np.sqrt(cells.var(axis=0).sum())


def foreign_columns(block: Block, names: Sequence[str]) -> dict[int, str]:
    """The columns that would be no abundances if the rest were, each with the reason."""
    most = min(_MOST_FOREIGN, len(names) // 3)
    if not most or len(block.X) < 5:
        return {}
    odd = odd_names(names)
    # A pseudocount makes an absent taxon constant too, so a constant counts only if it is large or named oddly.
    constant = np.flatnonzero((block.lowest == block.highest) & (block.highest > 0)).tolist()
    found = {column: "it has one value" for column in constant if column in odd or block.highest[column] > 1}
    if (outside := _outside_the_total(block, list(found), most)) is not None:
        return found | dict.fromkeys(outside, "the other columns add up to a fixed total without it")
    too_large = np.flatnonzero((block.highest > units.ROUNDING) | (block.lowest < 0))
    if 0 < len(too_large) <= most and block.without(too_large).totals.max() <= units.ROUNDING:
        return dict.fromkeys(too_large.tolist(), "the other columns are fractions")
    return found | _foreign_to_reads(block, odd, most)


def _outside_the_total(block: Block, constant: list[int], most: int) -> list[int] | None:
    """The few columns without which every sample has the same total. None if no total is fixed."""
    cells = block.examined - block.examined.mean(axis=0)
    variances = np.einsum("ij,ij->j", cells, cells)
    deviations = cells.sum(axis=1)
    totals = block.totals - block.highest[constant].sum()
    removed: list[int] = []
    nearly: list[int] | None = None
    while True:
        closed = units.closed_at(totals)
        steady = totals.std() <= 0.003 * totals.mean()
        are_reads = not np.delete(block.fractional, removed).any()
        if steady and (closed or (are_reads and 400 * (deviations @ deviations) < np.delete(variances, removed).sum())):
            return removed
        if closed and nearly is None:
            nearly = list(removed)
        # What the totals' sum of squares loses without each column.
        gains = 2 * deviations @ cells - variances
        gains[removed] = 0
        column = int(gains.argmax())
        if len(removed) == most or gains[column] <= 0.05 * (deviations @ deviations):
            return nearly
        removed.append(column)
        deviations = deviations - cells[:, column]
        totals = totals - np.nan_to_num(block.X[:, column])


def _foreign_to_reads(block: Block, odd: set[int], most: int) -> dict[int, str]:
    unlike = np.flatnonzero(block.fractional | (block.lowest < 0))
    if len(unlike) > most:
        return {}
    found = dict.fromkeys(unlike.tolist(), "it has decimals or negative values, and the others are reads")
    cells = np.where(np.isin(np.arange(block.X.shape[1]), unlike), 0.0, block.examined)
    means = cells.mean(axis=0)
    largest_first = np.argsort(-means, kind="stable")
    rest = cells.sum(axis=1)
    for count, column in enumerate(largest_first[: min(most, len(means) - 10, 5)], 1):
        rest = rest - cells[:, column]
        leaders = largest_first[:count].tolist()
        if np.mean(cells[:, column] > rest) >= 0.95 and (not odd or odd >= set(leaders)):
            found |= dict.fromkeys(leaders, "in nearly every sample it exceeds all the reads together")
    # Reads vary far more between samples than chance alone makes them. Ages, flags and blood counts do not.
    present = means > 0
    excess = (cells.var(axis=0) - means) / np.where(present, means, 1.0) ** 2
    usual = np.median(excess[present]) if present.any() else 0.0
    steady = [column for column in sorted(odd) if present[column] and excess[column] < usual / 4 and usual > 0.1]
    return dict.fromkeys(steady, "it is named unlike the others, and varies unlike reads") | found


def name_family(name: str) -> str:
    """What the names of one tool's features share: Otu0012 and Otu0345 -> Otu#."""
    return "hash" if _HASH.fullmatch(name) else re.sub(r"\d.*", "#", name, flags=re.DOTALL)


def common_family(names: Sequence[str]) -> str | None:
    """The family of nearly all the names, if there is one."""
    sampled = sorted(names)[:: 1 + len(names) // 500]
    family, count = (Counter(map(name_family, sampled)).most_common(1) or [("", 0)])[0]
    return family if count >= max(0.8 * len(sampled), 3) else None


def are_sequence_names(names: Sequence[str]) -> bool:
    """Whether nearly all are numbered as the tools number OTUs, ASVs and genes."""
    return bool(_SEQUENCE_FAMILY.fullmatch(common_family(names) or ""))


def odd_names(names: Sequence[str]) -> set[int]:
    """The positions of the few names that lie outside the common family. Empty if there is none."""
    family = common_family(names)
    if family is None:
        return set()
    stem = family.removesuffix("#")  # most names pass this quick test
    return {
        place
        for place, name in enumerate(names)
        if not (name.startswith(stem) and name[len(stem) : len(stem) + 1].isdigit()) and name_family(name) != family
    }
