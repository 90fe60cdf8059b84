"""Gene counts from htseq-count or STAR, with their counters of the reads that belong to no gene."""

from gaforge.data.abundances import common_family, name_family
from gaforge.errors import InputError
from gaforge.io.layouts.layout import Layout, names_along
from gaforge.io.raw import RawTable

_COUNTERS = frozenset(
    {
        *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
        *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
    }
)


def recognise(table: RawTable) -> Layout | None:
    aside = bookkeeping(names_along(table))
    if not aside:
        return None
    in_rows = aside.keys().isdisjoint(table.header[1:])
    starts_with_a_gene = bool(table.header[0]) and name_family(table.header[0]) == common_family(table.text(0))
    if (
        in_rows
        and all(title.isdigit() for title in table.header[1:])
        and (starts_with_a_gene or table.header[0] in _COUNTERS)
    ):
        raise InputError(
            f"{table.name} has no line of sample names. Add one; htseq-count writes it with --with-header."
        )
    return Layout(table, "gene counts", features_in_rows=in_rows, of_taxa=True, aside=aside)


def bookkeeping(names: list[str]) -> dict[str, str]:
    return dict.fromkeys(_COUNTERS.intersection(names), "a counter of reads that belong to no gene")
