"""Matching ids and feature names that R, Excel or a profiler changed on the way."""

import math
import os.path
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from gaforge.data.cells import parse_number
from gaforge.data.names import positions
from gaforge.data.taxonomy import has_prefix, parse_lineage

_PUNCTUATION = re.compile(r"[\W_]")
_R_PREFIX = re.compile(r"X(?=[\d\W_])")
_EXCEL_DATE = re.compile(r"0?(\d{1,2})\.(mar|sep|oct|dec)")
_GENE_AS_DATE = re.compile(r"(mar|sep|oct|dec)(?:ch|t)?(\d{1,2})")


@dataclass
class Match:
    places: list[int]
    """Where each wanted name stands, or -1."""
    changed: list[tuple[str, str]] = field(default_factory=list)
    """The wanted names that were found in another spelling, with that spelling."""
    ambiguous: list[str] = field(default_factory=list)
    """Wanted names whose match would not be one-to-one."""

    @property
    def count(self) -> int:
        return len(self.places) - self.places.count(-1)

    def remark(self, what: str) -> str:
        wanted, found = self.changed[0]
        return f"{len(self.changed):,} {what} match one-to-one in a changed spelling, such as '{wanted}' and '{found}'."


def match_names(wanted: Sequence[str], names: Sequence[str]) -> Match:
    match = Match(positions(wanted, names))
    for trim_wanted, trim_names in ((list, list), (_without_affixes, list), (list, _without_affixes)):
        _match_rest(match, wanted, names, trim_wanted, trim_names)
    _match_lineages(match, wanted, names)
    match.ambiguous = [name for name in dict.fromkeys(match.ambiguous) if match.places[wanted.index(name)] < 0][:100]
    return match


Trim = Callable[[list[str]], list[str]]


def _match_rest(match: Match, wanted: Sequence[str], names: Sequence[str], trim_wanted: Trim, trim_names: Trim) -> None:
    lacking = [position for position, place in enumerate(match.places) if place < 0]
    if not lacking:
        return
    taken = {names[place] for place in match.places if place >= 0}
    spare = list({name: place for place, name in enumerate(names) if name not in taken}.values())
    if not spare:
        return
    seekers = _by_key(lacking, trim_wanted([wanted[position] for position in lacking]))
    offers = _by_key(spare, trim_names([names[place] for place in spare]))
    for key in filter(offers.__contains__, seekers):
        if len(seekers[key]) > 1 or len(offers[key]) > 1:
            match.ambiguous += [wanted[position] for position, _ in seekers[key]][: 100 - len(match.ambiguous)]
            continue
        (position, sought) = seekers[key][0]
        (place, offered) = offers[key][0]
        if _could_have_become(sought, offered):
            match.places[position] = place
            match.changed.append((wanted[position], names[place]))


def _match_lineages(match: Match, wanted: Sequence[str], names: Sequence[str]) -> None:
    """Other joints, other padding, or d__ for k__."""
    seekers = defaultdict(list)
    for position, place in enumerate(match.places):
        if place < 0 and _is_lineage(wanted[position]):
            seekers[parse_lineage(wanted[position]).taxon].append(position)
    if not seekers:
        return
    offers = defaultdict(list)
    taken = set(match.places)
    for place, name in enumerate(names):
        if place not in taken and _is_lineage(name):
            offers[parse_lineage(name).taxon].append(place)
    for taxon, sought in seekers.items():
        if len(sought) == len(offers[taxon]) == 1:
            match.places[sought[0]] = offers[taxon][0]
            match.changed.append((wanted[sought[0]], names[offers[taxon][0]]))


def _is_lineage(name: str) -> bool:
    return has_prefix(name) or ";" in name


def _by_key(places: list[int], names: list[str]) -> dict[str, list[tuple[int, str]]]:
    found = defaultdict(list)
    for place, name in zip(places, names, strict=True):
        if name:
            found[_key(name)].append((place, name))
    return found


def _key(name: str) -> str:
    """What survives R's make.names, and Excel's reading of a name as a number or a date."""
    name = name[1:] if _R_PREFIX.match(name) else name
    if name[0].isdigit() and not math.isnan(number := parse_number(name)):
        return repr(number)
    name = _PUNCTUATION.sub(".", name.casefold().replace("; ", ";"))
    if date := _EXCEL_DATE.fullmatch(name):
        return date[2] + date[1]
    gene = _GENE_AS_DATE.fullmatch(name)
    return gene[1] + gene[2] if gene else name


def _could_have_become(first: str, second: str) -> bool:
    """Programs turn marks into dots and underscores. None turns CD4+ into CD4-."""
    marks = zip(*(_PUNCTUATION.findall(name.replace("; ", ";")) for name in (first, second)), strict=False)
    return all(one == other or one in "._" or other in "._" for one, other in marks)


def _without_affixes(names: list[str]) -> list[str]:
    """Without folders, and without an ending that all of them share, such as _profile or .sorted.bam."""
    if all("/" in name for name in names):
        in_own_folders = len(names) > 1 and len({name.rpartition("/")[2] for name in names}) == 1  # as STAR leaves them
        names = [name.split("/")[-1 - in_own_folders] for name in names]
    if len(names) == 1:
        return [re.sub(r"[_.][A-Za-z]{3,}$", "", names[0])]
    shared = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071 - these are no paths
    ending = re.search(r"(?:[\W_]|(?<=\d)|^)[A-Za-z].*", shared)
    return [name.removesuffix(ending[0]) for name in names] if ending and len(ending[0]) > 2 else names
