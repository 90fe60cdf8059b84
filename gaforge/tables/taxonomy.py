"""Features that are lineages, such as k__Bacteria|p__Firmicutes."""

import logging
import re

import numpy as np

from gaforge.arrays import Array
from gaforge.errors import InputError

log = logging.getLogger(__name__)

_PREFIXES = {
    "kingdom": "kd",
    "phylum": "p",
    "class": "c",
    "order": "o",
    "family": "f",
    "genus": "g",
    "species": "s",
    "strain": "t",
}
_JOINT = re.compile(r"[|;] ?(?=[a-z]__)")


def at_rank(X: Array, names: list[str], rank: str | None, source: str) -> tuple[Array, list[str]]:
    """The features of one rank. Without one, a table is left as it is unless it holds taxa beside their own parts.

    A taxon that has no row of its own gets the sum of its highest parts. Features that are no lineages are kept.
    """
    lineages = {name: _ancestors(name) for name in names if rank != "all" and re.match(r"[a-z]__", name)}
    nested = {name for name, ancestors in lineages.items() if any(ancestor in lineages for ancestor in ancestors[:-1])}
    if not lineages or not (rank or nested):
        return X, names
    rank, parts = rank or "species", dict[str, list[int]]()
    for column, name in enumerate(names):
        if name not in lineages:
            parts[name] = [column]
            continue
        ancestors = lineages[name]
        depth = next(
            (place for place, taxon in enumerate(ancestors) if _JOINT.split(taxon)[-1][0] in _PREFIXES[rank]), None
        )
        if depth is not None and not any(ancestor in lineages for ancestor in ancestors[depth:-1]):
            parts.setdefault(ancestors[depth], []).append(column)
    if len(parts) == len(names) - len(lineages):
        raise InputError(
            f"{source} has no taxon of rank {rank}. Set data.taxonomic_rank to one that it has, or to all."
        )
    log.info(f"{source}: {len(parts):,} features at rank {rank} are used, of {len(names):,} (data.taxonomic_rank).")
    return np.column_stack([X[:, columns].sum(axis=1) for columns in parts.values()]), list(parts)


def _ancestors(name: str) -> list[str]:
    """From the highest rank down to the lineage itself."""
    return [*(name[: joint.start()] for joint in _JOINT.finditer(name)), name]
