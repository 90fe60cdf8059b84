"""Tables as particular tools write them. Each module recognises one by its signature, and states its roles."""

from dataclasses import replace

from gaforge.io.layouts import (
    barplot,
    bracken,
    featurecounts,
    htseq,
    humann,
    lefse,
    matrix,
    metaphlan,
    mothur,
    otu_table,
    psmelt,
)
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable

__all__ = ["Layout", "recognise"]

_LAYOUTS = (matrix, psmelt, mothur, barplot, bracken, featurecounts, metaphlan, humann, htseq, otu_table, lefse)


def recognise(table: RawTable, may_stay_sparse: bool) -> Layout:
    """A table of no known tool gets a layout that states nothing."""
    layout = next(filter(None, (module.recognise(table) for module in _LAYOUTS)), Layout(table))
    return replace(layout, table=layout.table.settled(may_stay_sparse))
