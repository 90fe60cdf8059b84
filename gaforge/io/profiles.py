"""The part of a Reading that only a signature's table has: its rank, its kind of values and what lies beside them."""

import re
from dataclasses import dataclass, field

import numpy as np

from gaforge.arrays import Array, take
from gaforge.config import Config
from gaforge.config.common import Parents, Rank
from gaforge.data import abundances, sums, taxonomy, units
from gaforge.data.abundances import Block, Verdict
from gaforge.data.taxonomy import RANKS
from gaforge.errors import InputError, listing
from gaforge.io.reading import Missing, Reading
from gaforge.io.roles import Roles
from gaforge.io.sheet import Sheet
from gaforge.stats.agreement import auc
from gaforge.targets import Target

_ABOUT_SAMPLES = re.compile(
    r"(age|sex|gender|bmi|batch|year|day|week|visit|time|plate|run|site|weight|height|depth|(total|n|num)?[ _]?reads)"
    r"([ _.(]\D*)?",
    re.IGNORECASE,
)
_UNASSIGNED = re.compile(r"un(assigned|classified|known)|others?", re.IGNORECASE)


def is_about_samples(title: str) -> bool:
    return bool(_ABOUT_SAMPLES.fullmatch(title))


@dataclass
class _Ranking:
    rank: Rank | None = None
    parents: Parents | None = None
    reason: str = "the features are no lineages"
    of_taxa: bool = False
    sums: Block | None = field(default=None, repr=False)


def read_profiles(reading: Reading, sheet: Sheet, roles: Roles, target: Target, config: Config) -> None:
    """Fill in the reading, and set aside the columns that do not belong with the rest."""
    ranking = _rank(sheet, roles, config)
    of_taxa = ranking.of_taxa or sheet.layout.of_taxa or abundances.are_sequence_names(roles.names)
    is_stated = sheet.layout.annotations is not None
    block = ranking.sums or (_block(roles) if is_stated else _without_foreign_columns(roles, of_taxa, config))
    verdict = _verdict(block, sheet, of_taxa, target, config)
    reading.rank = ranking.rank
    reading.parents = ranking.parents
    reading.kind = verdict.kind
    reading.has_negatives = bool(np.fmin.reduce(block.lowest) < 0)
    reading.has_decimals = bool(block.fractional.any())
    reading.normalize = _divides(verdict, config)
    reading.units = "fractions" if reading.normalize else verdict.units
    reading.missing = _missing_rule(verdict, config)
    reading.reasons |= {"kind": verdict.reason, "rank": ranking.reason}


def are_profiles(roles: Roles) -> bool:
    """For `inspect`, when no task is named: abundances, or many measurements of few samples."""
    numeric = [column for column in roles.features if column not in roles.wordy]
    has_text = len(numeric) < len(roles.features)
    if len(numeric) >= max(abundances.MANY_FEATURES, len(roles.table) / (1 if has_text else 5)):
        return True
    if len(numeric) < 3:
        return False
    names = [roles.table.header[column] for column in numeric]
    if abundances.are_sequence_names(names) or taxonomy.tree_of(names, {}).is_prefixed:
        return True
    block = Block(take(roles.table.values, numeric, 1)[:1000])
    verdict = abundances.judge(block.without(sorted(abundances.foreign_columns(block, names))), of_taxa=False)
    return verdict.is_abundance and not verdict.doubtful


def _block(roles: Roles) -> Block:
    if not roles.names:
        raise InputError(f"{roles.table.name} has no numeric features beside its ids and target.")
    return Block(roles.numbers())


def _rank(sheet: Sheet, roles: Roles, config: Config) -> _Ranking:
    settings = config.data
    tree = taxonomy.tree_of(roles.names, sheet.lineages)
    of_taxa = 2 * len(tree.lineages) > len(roles.names) and bool(sheet.lineages or tree.is_prefixed or tree.children)
    if of_taxa and sheet.layout.annotations is None:
        for place, column in enumerate(roles.features):
            is_read = place in tree.lineages or sheet.lineages or _UNASSIGNED.fullmatch(roles.table.header[column])
            if not is_read and column not in roles.used:
                roles.set_aside(column, "annotation", "the features are lineages, and it is none")
        tree = taxonomy.tree_of(roles.names, sheet.lineages)
    rank = settings.taxonomic_rank
    if rank == "all":
        return _Ranking(rank, reason="--rank says so", of_taxa=of_taxa)
    if rank and RANKS.index(rank) not in tree.ranks:
        found = f"It has {listing(RANKS[level] for level in sorted(tree.ranks) if level < len(RANKS))}."
        raise InputError(
            f"--rank: {sheet.name} has no taxon of rank {rank}. {found if tree.ranks else 'It has no lineages; --taxonomy gives some.'}"
        )
    if not (rank or tree.children):
        return _Ranking(reason="no taxon holds another" if of_taxa else _Ranking.reason, of_taxa=of_taxa)
    X = _block(roles).X
    parents = settings.parents or (tree.parents(X) if tree.children else None)
    if tree.children and parents is None:
        raise InputError(
            f"{sheet.name} lists taxa beside their own parts, and its sums do not show whether a taxon's row includes "
            "those below it. Pass --set data.parents=hold_children if it does, or --set data.parents=apart."
        )
    if not rank and parents == "apart":
        return _Ranking(parents=parents, reason="each row holds other reads than the rows below it", of_taxa=True)
    reason = "--rank says so" if rank else "each taxon includes those below it, so only one rank can count"
    rank = rank or tree.usual_rank
    return _Ranking(rank, parents, reason, True, Block(tree.at_rank(X, roles.names, rank, parents)[0]))


def _without_foreign_columns(roles: Roles, of_taxa: bool, config: Config) -> Block:
    header = roles.table.header
    stated = config.data.kind
    _set_aside_sums(roles)
    named = [column for column in roles.open if is_about_samples(header[column]) or header[column] in roles.affixes]
    columns = [column for column in roles.features if column not in named]
    if not columns:
        return _block(roles)
    rest = Block(take(roles.table.values, columns, 1))
    foreign = {}
    if stated in (None, "counts", "relative"):
        found = abundances.foreign_columns(rest, [header[column] for column in columns])
        foreign = {place: reason for place, reason in found.items() if columns[place] not in roles.used}
    kept = rest.without(sorted(foreign))
    if not (named or foreign):
        return kept
    are_abundances = stated in ("counts", "relative") or (not stated and abundances.judge(kept, of_taxa).is_abundance)
    if are_abundances:
        for place, reason in foreign.items():
            roles.set_aside(columns[place], "annotation", reason)
    if are_abundances or len(columns) >= abundances.MANY_FEATURES:
        for column in named:
            roles.set_aside(column, "annotation", "it is named like a fact about the samples")
    _set_aside_sums(roles)
    return _block(roles)


def _set_aside_sums(roles: Roles) -> None:
    columns = roles.features
    names = roles.names
    summaries = sums.summary_names(names)
    named = [place for place, name in enumerate(names) if name in summaries]
    found = set(sums.summary_rows(_block(roles).X.T, named))
    if len(names) >= abundances.MANY_FEATURES:  # a total may have been taken before rare features were cut
        found |= {place for place in named if names[place].casefold() in ("total", "grand total", "sum")}
    for place in sorted(found):
        if columns[place] not in roles.used:
            roles.set_aside(columns[place], "summary", "it sums up the other features")


def _verdict(block: Block, sheet: Sheet, of_taxa: bool, target: Target, config: Config) -> Verdict:
    stated = config.data.kind or sheet.layout.kind
    reason = "--kind says so" if config.data.kind else f"that is what a {sheet.layout.name} holds"
    if stated in ("counts", "relative") and np.fmin.reduce(block.lowest) < 0:
        raise InputError(f"--kind: {sheet.name} has negative values, so it holds no {stated}. Pass --kind values.")
    if stated not in (None, "relative"):
        return Verdict(stated, reason, "counts" if stated == "counts" else None)
    small = units.mixed_units(block.X, block.totals) if np.fmin.reduce(block.lowest) >= 0 else None
    if small is not None and not config.data.normalize:
        raise InputError(
            f"{sheet.name}: {small.sum():,} samples add up to at most 1, and the others to about "
            f"{np.median(block.totals[~small]):,.0f}, so their units seem to differ. Pass --kind counts to divide "
            "each sample by its own total, or --kind values to take the numbers as they are."
        )
    if stated == "relative":
        found = units.closed_at(block.totals) or units.bounded_by(block.totals)
        if found is None and block.totals.max() > units.ROUNDING * units.WHOLES["per_million"]:
            raise InputError(
                f"--kind: samples of {sheet.name} add up to over a million. Pass --kind counts or intensities."
            )
        return Verdict(stated, reason, found or "per_million")
    verdict = abundances.judge(block, of_taxa)
    if verdict.doubtful and config.data.normalize is None and _totals_matter(block.totals, target):
        raise InputError(
            f"{sheet.name} holds whole numbers that may be reads or concentrations, and its totals differ between the "
            "classes. Pass --kind counts to divide each sample by its total, or --kind intensities to leave it."
        )
    return verdict


def _totals_matter(totals: Array, target: Target) -> bool:
    known = target.known
    return any(abs(auc(members[known], totals[known]) - 0.5) > 0.3 for members in target.class_masks().values())


def _divides(verdict: Verdict, config: Config) -> bool:
    return verdict.kind == "counts" if config.data.normalize is None else config.data.normalize


def _missing_rule(verdict: Verdict, config: Config) -> Missing:
    if config.data.missing != "auto":
        return config.data.missing
    if verdict.is_abundance:
        return "refuse"
    return "low" if verdict.kind == "intensities" else "median"
