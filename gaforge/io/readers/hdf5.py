"""What BIOM and AnnData files share: an HDF5 container, with text arrays and compressed sparse matrices in it."""

import contextlib
import io
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from gaforge.arrays import Array
from gaforge.errors import InputError
from gaforge.io.raw import refuse_oversize_sparse, refuse_oversize_unpacked
from gaforge.io.readers.typed import Column
from gaforge.matrices import Matrix


@contextlib.contextmanager
def opened(source: str | bytes, name: str) -> Iterator[Any]:
    """`source` is a path or the content."""
    try:
        with h5py.File(source if isinstance(source, str) else io.BytesIO(source), "r", locking=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, IndexError, AttributeError, RuntimeError, OverflowError) as error:
        raise InputError(
            f"{name} is an HDF5 file that is cut short or damaged ({error}). Copy or export it again."
        ) from None


def checked(dataset: Any, name: str) -> Any:
    """A dataset states its size before it is unpacked."""
    refuse_oversize_unpacked(name, dataset.nbytes)
    if dataset.external or dataset.is_virtual:
        raise InputError(f"{name} keeps data in other files. Export it as one file.")
    return dataset


def text_of(value: Any) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def texts(dataset: Any, name: str) -> list[str]:
    return [text_of(value) for value in checked(dataset, name)[:].tolist()]


def column_of(cells: Array) -> Column:
    return cells if cells.dtype.kind in "iuf" else [text_of(value) for value in cells.tolist()]


def sparse_matrix(group: Any, shape: tuple[int, int], by_rows: bool, name: str) -> Matrix:
    """Samples x features, from `data`, `indices` and `indptr`."""
    refuse_oversize_sparse(name, *shape, max(group[part].size for part in ("data", "indices", "indptr")))
    data, indices, starts = (checked(group[part], name)[:] for part in ("data", "indices", "indptr"))
    X = (sparse.csr_array if by_rows else sparse.csc_array)(
        (data.astype(np.float64, copy=False), indices, starts), shape
    )
    X.check_format(full_check=True)  # SciPy's loops trust the positions
    X = X.tocsc()
    X.sum_duplicates()
    X.eliminate_zeros()
    return X
