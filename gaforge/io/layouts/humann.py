"""HUMAnN's gene families or pathways: each community total, followed by its share in each species."""

import re

from gaforge.data.taxonomy import has_prefix
from gaforge.io.layouts.layout import Layout, names_along
from gaforge.io.raw import RawTable

_CORNER = re.compile(r"# ?(Pathway|Gene Family)\b")
_STRATUM = re.compile(r"(.+)\|(?:g__[^|]*\.s__[^|]*|unclassified)")
_UNASSIGNED = frozenset({"UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED"})


def recognise(table: RawTable) -> Layout | None:
    has_corner = bool(_CORNER.match(table.header[0]))
    aside = bookkeeping(names_along(table))
    if not (aside or has_corner):
        return None
    return Layout(table, "HUMAnN table", features_in_rows=has_corner or None, of_taxa=True, aside=aside)


def bookkeeping(names: list[str]) -> dict[str, str]:
    joined = "\n".join([*names, ""])
    if not any(sign in joined for sign in (".s__", "|unclassified", "UNMAPPED\n", "UNINTEGRATED\n", "UNGROUPED\n")):
        return {}
    listed = set(names)
    owners = {name: found[1] for name in names if (found := _STRATUM.fullmatch(name)) and not has_prefix(name)}
    # A table of strata alone counts nothing twice.
    aside = {name: "one species' part of a row that is there whole" for name in owners if owners[name] in listed}
    return aside | {name: "HUMAnN's unassigned reads" for name in names if owners.get(name, name) in _UNASSIGNED}
