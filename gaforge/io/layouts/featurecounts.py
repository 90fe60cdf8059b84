"""featureCounts' table: six columns about each gene, and then a column per alignment file."""

from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable

_ABOUT_GENES = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]


def recognise(table: RawTable) -> Layout | None:
    if table.header[:6] != _ABOUT_GENES:
        return None
    aside = dict.fromkeys(_ABOUT_GENES[1:], "it describes the features")
    # Under --fraction the reads have decimals, and are reads all the same.
    return Layout(table, "featureCounts table", features_in_rows=True, kind="counts", of_taxa=True, aside=aside)
