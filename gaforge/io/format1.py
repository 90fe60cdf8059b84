"""How a model of format 1 takes its totals and ranks. It was fitted to these, and so keeps them."""

import re

import numpy as np

from gaforge.data.names import TARGET_NAMES
from gaforge.io import ids
from gaforge.io.features import Features
from gaforge.io.profiles import is_about_samples
from gaforge.io.raw import RawTable

_JOINT = re.compile(r"[|;] ?(?=[a-z]__)")
_PREFIXES = {"kingdom": "kd", "strain": "t"}


def counts_in_totals(table: RawTable, column: int, target: str) -> bool:
    title = table.header[column]
    is_target = not target and title.casefold() in TARGET_NAMES[:3]
    return not (is_about_samples(title) or is_target or ids.id_reason(table, column))


def at_rank(table: Features, rank: str | None) -> Features:
    """A taxon's own row stands for the whole of it, and rows above the rank are dropped."""
    lineages = {name: _ancestors(name) for name in table.names if rank != "all" and re.match(r"[a-z]__", name)}
    is_nested = any(ancestor in lineages for ancestors in lineages.values() for ancestor in ancestors[:-1])
    if not lineages or not (rank or is_nested):
        return table
    prefixes = _PREFIXES.get(rank or "", (rank or "species")[0])
    parts: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        if name not in lineages:
            parts[name] = [column]
            continue
        ancestors = lineages[name]
        depth = next((place for place, taxon in enumerate(ancestors) if _JOINT.split(taxon)[-1][0] in prefixes), None)
        if depth is not None and not any(ancestor in lineages for ancestor in ancestors[depth:-1]):
            parts.setdefault(ancestors[depth], []).append(column)
    if not parts:
        return table
    return Features(np.column_stack([table.X[:, columns].sum(axis=1) for columns in parts.values()]), list(parts))


def _ancestors(name: str) -> list[str]:
    """From the highest rank down to the lineage itself."""
    return [*(name[: joint.start()] for joint in _JOINT.finditer(name)), name]
