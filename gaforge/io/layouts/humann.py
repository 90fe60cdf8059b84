"""HUMAnN's gene families or pathways: each community total, followed by its share in each species."""

import re

from gaforge.io.layouts.layout import Layout, names_along
from gaforge.io.raw import RawTable

_CORNER = re.compile(r"# ?(Pathway|Gene Family)\b")
_STRATUM = re.compile(r"(.+)\|(?:g__[^|]*\.s__[^|]*|unclassified)")
_UNASSIGNED = frozenset({"UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED"})


def recognise(table: RawTable) -> Layout | None:
    names = names_along(table)
    joined = "\n".join(names)
    has_corner = bool(_CORNER.match(table.header[0]))
    if not (has_corner or ".s__" in joined or "UNMAPPED\n" in joined or "UNINTEGRATED\n" in joined):
        return None
    listed = set(names)
    owners = {name: found[1] for name in names if (found := _STRATUM.fullmatch(name))}
    # A table of strata alone counts nothing twice.
    aside = {name: "one species' part of a row that is there whole" for name in owners if owners[name] in listed}
    aside |= {name: "HUMAnN's unassigned reads" for name in names if owners.get(name, name) in _UNASSIGNED}
    if not (aside or has_corner):
        return None
    return Layout(table, "HUMAnN table", features_in_rows=has_corner or None, of_taxa=True, aside=aside)
