"""phyloseq's psmelt: a row for each OTU in each sample, with the sample's variables and the OTU's ranks beside it."""

from dataclasses import replace

import numpy as np

from gaforge.arrays import Array
from gaforge.data.taxonomy import is_rank_title, lineage_texts
from gaforge.errors import InputError
from gaforge.io.layouts import matrix
from gaforge.io.layouts.layout import Layout
from gaforge.io.raw import RawTable, refuse_oversize_sparse
from gaforge.io.readers.typed import matrix_table

_RESERVED = ("OTU", "Sample", "Abundance")


def recognise(table: RawTable) -> Layout | None:
    if not set(_RESERVED) <= set(table.header[:4]):
        return None
    from scipy import sparse

    table = table.without_rows(table.vacant_rows())
    otu, sample, abundance = map(table.header.index, _RESERVED)
    for row in np.flatnonzero(np.isnan(table.values[:, abundance]))[:1].tolist():
        raise InputError(f"{table.place(row, abundance)}: '{table.text(abundance)[row][:80]}' is not a usable number.")
    samples, sample_rows, sample_of = _distinct(table.text(sample))
    otus, otu_rows, otu_of = _distinct(table.text(otu))
    refuse_oversize_sparse(table.name, len(samples), len(otus), len(table))
    X = sparse.csc_array((table.values[:, abundance], (sample_of, otu_of)), (len(samples), len(otus)))
    if X.nnz < len(table):
        raise InputError(f"{table.name} has several rows for one OTU in one sample. Keep one of each.")
    X.eliminate_zeros()
    annotations = {}
    ranks = {}
    for column, title in enumerate(table.header):
        if title and title not in _RESERVED:
            cells = np.array(table.text(column), dtype=object)
            if is_rank_title(title) and (cells[otu_rows][otu_of] == cells).all():
                ranks[title] = cells[otu_rows].tolist()
            elif (cells[sample_rows][sample_of] == cells).all():
                annotations[title] = cells[sample_rows].tolist()
    wide = matrix_table(table.name, table.source.format, samples, otus, X, annotations, lineage_texts(ranks), True)
    layout = matrix.recognise(wide)
    return layout and replace(layout, name="phyloseq psmelt table")


def _distinct(cells: list[str]) -> tuple[list[str], Array, Array]:
    """In the order of their first rows; those rows; and each cell's place among them."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    codes = np.array([places[cell] for cell in cells])
    return list(places), np.unique(codes, return_index=True)[1], codes
