"""Features that are lineages, such as k__Bacteria|p__Firmicutes, and their sums at a rank."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Parents, Rank
from gaforge.data.cells import is_missing
from gaforge.data.sums import resolution
from gaforge.matrices import Matrix, dense_columns, joined, summed_columns

RANKS: tuple[Rank, ...] = ("kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")

_RANK_OF_TITLE = {"domain": 0} | {title: rank for rank, name in enumerate(RANKS) for title in (name, f"rank{rank + 1}")}
_LINEAGE_TITLE = re.compile(r"taxonomy|taxon|lineage|consensus ?lineage", re.IGNORECASE)
_RANK_OF_PREFIX = {"d": 0, "sk": 0, "k": 0, "p": 1, "c": 2, "o": 3, "f": 4, "g": 5, "s": 6, "t": 7}
_PREFIX = re.compile(r"(?:(sk|[dkpcofgst])|D_(\d+))__")
_JOINT = re.compile(r" ?[|;] ?")
_CONFIDENCE = re.compile(r"\(\d+(?:\.\d+)?\)$")
_NAMELESS = frozenset({"", "__", "na", "other", "unclassified", "unassigned", "unknown"})
_VAGUE = re.compile(r"uncultured|unclassified|unidentified|unknown|metagenome|gut.metagenome|incertae|sp\.?$", re.I)


class Level(NamedTuple):
    rank: int
    label: str
    """Empty where the level is padding."""


Taxon = tuple[Level, ...]


@dataclass(frozen=True)
class Lineage:
    text: str
    taxon: Taxon
    """Down to the last named level."""
    ends: tuple[int, ...]
    """Where each of those levels ends in the text."""
    padded: bool

    def down_to(self, rank: int) -> tuple[Taxon, str]:
        """The lowest named ancestor at or above a rank, and how the table spells it."""
        depth = max(
            (place + 1 for place, level in enumerate(self.taxon) if level.rank <= rank and level.label), default=1
        )
        return self.taxon[:depth], self.text[: self.ends[depth - 1]]


def parse_lineage(text: str) -> Lineage:
    """A level without a prefix has the rank after that of the level before it."""
    levels: list[Level] = []
    ends = [joint.start() for joint in _JOINT.finditer(text)] + [len(text)]
    for part in _JOINT.split(text.rstrip("; ")):  # mothur ends a lineage with a joint
        prefix = _PREFIX.match(part)
        rank = levels[-1].rank + 1 if levels else -(part.casefold() in ("root", "cellular organisms"))
        if prefix:
            rank = _RANK_OF_PREFIX[prefix[1]] if prefix[1] else int(prefix[2])
        label = _CONFIDENCE.sub("", part[prefix.end() :] if prefix else part).strip()
        is_padding = bool(levels) and not prefix and label.casefold() in _NAMELESS
        levels.append(Level(rank, "" if is_padding else label))
    depth = max((place + 1 for place, level in enumerate(levels) if level.label), default=1)
    return Lineage(text, tuple(levels[:depth]), tuple(ends[:depth]), padded=depth < len(levels))


def lineages_among(names: Sequence[str]) -> dict[int, Lineage]:
    """By position. A name without prefixes is a lineage if it has joints and shares its first level with another."""
    joined = "".join(names)
    if "__" not in joined and "|" not in joined and ";" not in joined:
        return {}
    roots = [_JOINT.split(name, maxsplit=1)[0] for name in names]
    uses = Counter(roots)
    jointed = sum(root != name and uses[root] > 1 for root, name in zip(roots, names, strict=True))
    unprefixed = 2 * jointed >= len(names)
    return {
        place: parse_lineage(name)
        for place, (root, name) in enumerate(zip(roots, names, strict=True))
        if _PREFIX.match(name) or (unprefixed and (uses[root] > 1 or root != name))
    }


def is_rank_title(title: str) -> bool:
    return title.casefold() in _RANK_OF_TITLE or bool(_LINEAGE_TITLE.fullmatch(title))


def lineage_texts(columns: Mapping[str, list[str]]) -> list[str] | None:
    """Each feature's lineage, from a column of lineages or from a column per rank."""
    for title in filter(_LINEAGE_TITLE.fullmatch, columns):
        return columns[title]
    by_rank = {_RANK_OF_TITLE[title.casefold()]: cells for title, cells in columns.items() if is_rank_title(title)}
    levels = [[_prefixed(RANKS[rank], cell) for cell in cells] for rank, cells in sorted(by_rank.items())]
    return [";".join(parts) if any(part[3:] for part in parts) else "" for parts in zip(*levels, strict=True)] or None


def _prefixed(rank: str, cell: str) -> str:
    return cell if has_prefix(cell) else f"{'t' if rank == 'strain' else rank[0]}__{'' if is_missing(cell) else cell}"


def has_prefix(name: str) -> bool:
    return bool(_PREFIX.match(name))


class Tree:
    """The lineages of a table's features, and which of them lie below which."""

    def __init__(self, lineages: dict[int, Lineage], can_nest: bool) -> None:
        self.lineages = lineages
        # Padding says that a row holds only what got no further, so such a row is nobody's parent.
        column_of = {lineage.taxon: column for column, lineage in lineages.items() if can_nest and not lineage.padded}
        self.children: dict[int, list[int]] = defaultdict(list)
        nesting = lineages if column_of else {}
        for column, lineage in nesting.items():
            ancestors = (lineage.taxon[:depth] for depth in range(len(lineage.taxon) - (not lineage.padded), 0, -1))
            parent = next((column_of[taxon] for taxon in ancestors if taxon in column_of), None)
            if parent is not None:
                self.children[parent].append(column)
        self._listed = column_of.keys()

    @property
    def ranks(self) -> set[int]:
        return {level.rank for lineage in self.lineages.values() for level in lineage.taxon if level.label} - {-1}

    @property
    def usual_rank(self) -> Rank:
        """Species, or the lowest rank above it."""
        return RANKS[max((rank for rank in self.ranks if rank <= RANKS.index("species")), default=0)]

    @property
    def is_prefixed(self) -> bool:
        return any(has_prefix(lineage.text) for lineage in self.lineages.values())

    def remainders(self, X: Matrix) -> Array:
        """Samples x parents: each parent less its children, and zero where that is rounding."""
        parents = dense_columns(X, list(self.children))
        last_place = resolution(parents[:200])
        found = np.empty(parents.shape)
        for place, children in enumerate(self.children.values()):
            found[:, place] = parents[:, place] - np.nansum(dense_columns(X, children), axis=1)
            slack = 0.0 if last_place == 1 else last_place * (len(children) + 1) / 2 + 1e-4 * parents[:, place]
            found[~(np.abs(found[:, place]) > slack), place] = 0.0
        return found

    def parents(self, X: Matrix) -> Parents | None:
        """What the arithmetic shows; None if it leaves the question open."""
        remainders = self.remainders(X)
        telling = remainders[dense_columns(X, list(self.children)) - remainders > 0]
        if np.count_nonzero(telling < 0) > 0.01 * len(telling):
            return "apart"
        every_ancestor_listed = all(
            len(lineage.taxon) == 1 or lineage.taxon[:-1] in self._listed for lineage in self.lineages.values()
        )
        adds_up = np.count_nonzero(telling == 0) >= 0.2 * len(telling)
        return "hold_children" if adds_up or every_ancestor_listed else None

    def at_rank(
        self, X: Matrix, names: Sequence[str], rank: str, parents: Parents | None, wanted: Collection[str] = ()
    ) -> tuple[Matrix, list[str]]:
        """Each taxon's sum. Reads that stop above the rank stay under their last named level, as do other features.

        What a parent above the rank holds beyond its children is a feature too, if it is anything or is `wanted`.
        """
        level = RANKS.index(rank)
        holders = self.children if parents == "hold_children" else {}
        covered = {child for parent in holders if self._rank_of(parent) >= level for child in holders[parent]}
        parts: dict[Taxon | str, list[int]] = defaultdict(list)
        spelling: dict[Taxon | str, str] = {}
        for column, name in enumerate(names):
            if column not in covered and not (column in holders and self._rank_of(column) < level):
                taxon, text = self.lineages[column].down_to(level) if column in self.lineages else (name, name)
                parts[taxon].append(column)
                spelling[taxon] = min(spelling.get(taxon, text), text)
        summed = summed_columns(X, [sorted(columns, key=names.__getitem__) for columns in parts.values()])
        rests: dict[str, Array] = {}
        remainders = np.maximum(self.remainders(X), 0).T if holders else ()
        for parent, rest in zip(holders, remainders, strict=True):
            name = f"{self.lineages[parent].text}|unclassified"
            if self._rank_of(parent) < level and (rest.any() or name in wanted):
                rests[name] = rest
        if rests:
            summed = joined([summed, np.array(list(rests.values())).T], axis=1)
        return summed, [*spelling.values(), *rests]

    def _rank_of(self, column: int) -> int:
        return self.lineages[column].taxon[-1].rank


def tree_of(names: Sequence[str], given: Mapping[str, str]) -> Tree:
    """`given` has the lineages of features that are named otherwise, such as OTUs. Those never hold one another."""
    if given.keys().isdisjoint(names):
        return _tree(tuple(names), False)
    return _tree(tuple(given.get(name, "") for name in names), True)


@functools.lru_cache(maxsize=2)
def _tree(texts: tuple[str, ...], are_given: bool) -> Tree:
    if are_given:
        parsed = {text: parse_lineage(text) for text in set(texts) if text}
        return Tree({place: parsed[text] for place, text in enumerate(texts) if text}, can_nest=False)
    return Tree(lineages_among(texts), can_nest=True)


def short_name(name: str, levels: int = 1) -> str:
    """A lineage by its last levels. A vague one, such as g__uncultured or a bare epithet, keeps the level above."""
    if not (has_prefix(name) and _JOINT.search(name)):
        return name
    lineage = parse_lineage(name)
    first = _first_shown(lineage, levels)
    return name[lineage.ends[first - 1] :].lstrip("|; ") if first > 0 else name


def last_levels(text: str) -> str:
    """As `short_name`, for any lineage, without joints or padding."""
    lineage = parse_lineage(text)
    first = _first_shown(lineage, 1)
    shown = text[lineage.ends[first - 1] if first > 0 else 0 : lineage.ends[-1]]
    return " ".join(_CONFIDENCE.sub("", part) for part in _JOINT.split(shown) if part)


def _first_shown(lineage: Lineage, levels: int) -> int:
    first = len(lineage.taxon) - levels
    while first > 0 and _needs_context(lineage.taxon[first]):
        first -= 1
    return first


def _needs_context(level: Level) -> bool:
    is_epithet = level.rank == RANKS.index("species") and level.label.isalpha() and level.label.islower()
    return not level.label or is_epithet or bool(_VAGUE.match(level.label))


def namesakes(names: Iterable[str]) -> dict[str, str]:
    """For the lineages whose short names would be equal: the shortest that tell them apart."""
    shown = {name: short_name(name) for name in names}
    lengthened: dict[str, str] = {}
    for levels in range(2, 20):
        uses = Counter(shown.values())
        clashing = {name: short_name(name, levels) for name, short in shown.items() if uses[short] > 1}
        if not clashing:
            break
        shown |= clashing
        lengthened |= clashing
    return dict(sorted(lengthened.items()))
