"""A merged MetaPhlAn table: a row per clade, of every rank."""

from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    if table.header[0].lstrip("#") != "clade_name":
        return None
    unassigned = {"UNCLASSIFIED", "UNKNOWN"}.intersection(table.text(0))
    aside = dict.fromkeys(unassigned, "MetaPhlAn's share of unassigned reads")
    return Layout(table, "MetaPhlAn table", features_in_rows=True, of_taxa=True, aside=aside)
