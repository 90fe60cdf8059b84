"""AnnData files: X, with `obs` as the samples' annotations and any lineages in `var`."""

from typing import Any

import h5py
import numpy as np

from gaforge.data.taxonomy import lineage_texts
from gaforge.errors import InputError
from gaforge.io.raw import RawTable, refuse_oversize
from gaforge.io.readers import hdf5
from gaforge.io.readers.typed import Column, matrix_table
from gaforge.matrices import Matrix


def is_anndata(file: Any) -> bool:
    return "obs" in file and "var" in file


def read(file: Any, name: str) -> RawTable:
    if "X" not in file:
        raise InputError(f"{name} has no matrix X. In Python: adata.X = adata.layers[NAME]; adata.write(FILE).")
    if not isinstance(file["obs"], h5py.Group):
        raise InputError(f"{name} was written by anndata before 0.7. In Python: anndata.read_h5ad(FILE).write(FILE).")
    X = _matrix(file["X"], name)
    samples, annotations = _frame(file["obs"], name)
    features, described = _frame(file["var"], name)
    lineages = lineage_texts({title: cells for title, cells in described.items() if isinstance(cells, list)})
    return matrix_table(name, "AnnData", samples, features, X, annotations, lineages)


def _matrix(node: Any, name: str) -> Matrix:
    if isinstance(node, h5py.Dataset):
        refuse_oversize(name, *node.shape)
        return hdf5.checked(node, name)[:].astype(np.float64, copy=False)
    rows, columns = node.attrs["shape"].tolist()
    return hdf5.sparse_matrix(node, (rows, columns), hdf5.text_of(node.attrs["encoding-type"]) == "csr_matrix", name)


def _frame(group: Any, name: str) -> tuple[list[str], dict[str, Column]]:
    index = _column(group[hdf5.text_of(group.attrs["_index"])], name)
    titles = [hdf5.text_of(title) for title in group.attrs["column-order"]]
    return [str(entry) for entry in index], {title: _column(group[title], name) for title in titles}


def _column(node: Any, name: str) -> Column:
    if isinstance(node, h5py.Dataset):
        if "categories" in node.attrs:  # as anndata 0.7 wrote them
            return _categories(node, node.file[node.attrs["categories"]], name)
        return hdf5.column_of(hdf5.checked(node, name)[:])
    if "codes" in node:
        return _categories(node["codes"], node["categories"], name)
    cells = _column(node["values"], name)
    gaps = hdf5.checked(node["mask"], name)[:]
    if isinstance(cells, list):
        return ["" if gap else cell for cell, gap in zip(cells, gaps, strict=True)]
    return np.where(gaps, np.nan, cells)


def _categories(codes: Any, levels: Any, name: str) -> list[str]:
    labels = [*map(str, _column(levels, name)), ""]  # a gap has the code −1
    return [labels[code] for code in hdf5.checked(codes, name)[:].tolist()]
