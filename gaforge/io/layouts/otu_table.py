"""A BIOM table exported as text, as QIIME does it."""

from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    if table.header[0].casefold().replace(" ", "") != "#otuid":
        return None
    return Layout(table, "BIOM text export", features_in_rows=True, of_taxa=True)
