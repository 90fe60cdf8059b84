"""mothur's shared file: a distance label, the sample, the number of OTUs, and then a column per OTU."""

from gaforge.errors import InputError, listing
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable


def recognise(table: RawTable) -> Layout | None:
    titles = [title.casefold() for title in table.header[:3]]
    if titles not in (["label", "group", "numotus"], ["label", "group", "numasvs"]):
        return None
    label, _, count = table.header[:3]
    labels = sorted(set(table.text(0)) - {""})
    if len(labels) > 1:
        raise InputError(f"{table.name} holds OTUs at several labels: {listing(labels)}. Keep the lines of one.")
    aside = {label: "mothur's distance label", count: "mothur's number of OTUs"}
    return Layout(table, "mothur shared file", features_in_rows=False, id=1, of_taxa=True, aside=aside)
