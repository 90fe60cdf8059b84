"""Gene counts from htseq-count or STAR, with their counters of the reads that belong to no gene."""

from gaforge.io.layouts.layout import Layout, names_along
from gaforge.io.raw import RawTable

_COUNTERS = frozenset(
    {
        *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
        *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
    }
)


def recognise(table: RawTable) -> Layout | None:
    counters = _COUNTERS.intersection(names_along(table))
    if not counters:
        return None
    aside = dict.fromkeys(counters, "a counter of reads that belong to no gene")
    return Layout(table, "gene counts", features_in_rows=counters.isdisjoint(table.header), of_taxa=True, aside=aside)
