"""A level-N.csv of QIIME 2's taxa bar plot: a column per taxon, and after them the samples' metadata."""

from gaforge.data.taxonomy import has_prefix
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    if table.header[0] != "index":
        return None
    are_taxa = [has_prefix(title) or ";" in title or title == "Unassigned" for title in table.header[1:]]
    count = are_taxa.count(True)
    if not count or not all(are_taxa[:count]):
        return None
    metadata = frozenset(table.header[1 + count :])
    return Layout(table, "QIIME 2 bar-plot table", features_in_rows=False, id=0, of_taxa=True, annotations=metadata)
