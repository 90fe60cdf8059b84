"""Bracken's combined table: a taxon's name, id and level, and then SAMPLE_num and SAMPLE_frac for each sample."""

from dataclasses import replace

from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    reads = [column for column, title in enumerate(table.header) if title.endswith("_num")]
    if table.header[:3] != ["name", "taxonomy_id", "taxonomy_lvl"] or not reads:
        return None
    source = replace(table.source, header=[title.removesuffix("_num") for title in table.source.header])
    renamed = replace(table, source=source, header=[title.removesuffix("_num") for title in table.header])
    return Layout(renamed.with_columns([0, *reads]), "Bracken table", features_in_rows=True, of_taxa=True)
