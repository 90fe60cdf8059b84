"""Tables as particular tools write them. Each module recognises one by its signature, and states its roles."""

from gaforge.io.layouts import htseq, humann, lefse, metaphlan, mothur, otu_table
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable

__all__ = ["Layout", "recognise"]

_LAYOUTS = (mothur, metaphlan, humann, htseq, otu_table, lefse)


def recognise(table: RawTable) -> Layout:
    """A table of no known tool gets a layout that states nothing."""
    return next(filter(None, (module.recognise(table) for module in _LAYOUTS)), Layout(table))
