"""A file that holds its features apart from what it says about the samples: BIOM, AnnData, a GEO series."""

from gaforge.io.layouts import htseq, humann
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    if table.matrix is None:
        return None
    names = table.matrix.names
    return Layout(
        table,
        features_in_rows=False,
        id=0,
        of_taxa=table.matrix.of_taxa,
        aside=humann.bookkeeping(names) | htseq.bookkeeping(names),
        annotations=frozenset(table.header[1:]),
        lineages=table.matrix.lineages,
    )
