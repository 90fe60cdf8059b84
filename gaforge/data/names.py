"""Matching samples, features and columns by name."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from gaforge.errors import InputError, listing, suggestion

TARGET_NAMES = ("target", "class", "label", "y")
_PLAIN_NAME = re.compile(r"(?!(x|score|where|present|logged|ln|max|min|clip)$)[A-Za-z_][A-Za-z0-9_]*")


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted name stands in `names`, or -1. Letter case counts only where it tells two names apart."""
    places = itertools.compress(itertools.count(), map(set(wanted).__contains__, names))
    exact = {names[place]: place for place in places}
    found = [exact.get(name, -1) for name in wanted]
    if -1 not in found:
        return found
    exact = dict(zip(names, itertools.count()))
    taken = set(found)
    free = [(name.casefold(), place) for name, place in exact.items() if place not in taken]
    uses = Counter(name for name, _ in free)
    loose = {name: place for name, place in free if uses[name] == 1}
    return [loose.get(name.casefold(), -1) if place < 0 else place for name, place in zip(wanted, found, strict=True)]


def require(wanted: Sequence[str], names: Sequence[str], setting: str, source: str) -> list[int]:
    found = positions(wanted, names)
    if -1 in found:
        name = wanted[found.index(-1)]
        raise InputError(f"{setting}: {source} has no '{name}'. {suggestion(name, filter(None, names))}")
    return found


def quoted(name: str) -> str:
    """As it stands in a formula."""
    return name if _PLAIN_NAME.fullmatch(name) else "`" + name.replace("`", "``") + "`"


def default_target(names: Sequence[str], source: str) -> int | None:
    found = [place for place, name in enumerate(names) if name.casefold() in TARGET_NAMES]
    if len(found) > 1:
        raise InputError(
            f"{source}: {listing(names[place] for place in found)} could each be the target. Pick one with --target."
        )
    return found[0] if found else None


def refuse_duplicates(names: Sequence[str], what: str, source: str) -> None:
    if len(set(names)) < len(names):
        repeated = [f"'{name}'" for name, count in Counter(names).items() if count > 1]
        raise InputError(f"{source} has duplicate {what}: {listing(repeated)}. Rename or remove the repeats.")
