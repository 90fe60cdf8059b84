"""BIOM tables: version 2 in HDF5, and version 1 in JSON."""

import json
from typing import Any

import numpy as np
from scipy import sparse

from gaforge.errors import InputError
from gaforge.io.raw import RawTable, refuse_oversize_sparse
from gaforge.io.readers import hdf5
from gaforge.io.readers.typed import matrix_table

_LINEAGE_KEYS = ("taxonomy", "Taxonomy", "Taxon")


def is_biom(file: Any) -> bool:
    return "observation" in file and "sample" in file


def read_hdf5(file: Any, name: str, format: str = "BIOM (HDF5)") -> RawTable:
    samples = file["sample"]
    features = file["observation"]
    shape = (samples["ids"].size, features["ids"].size)
    X = hdf5.sparse_matrix(features["matrix"], shape, False, name)  # its rows are our columns
    about = {title: hdf5.checked(cells, name) for title, cells in samples.get("metadata", {}).items()}
    annotations = {title: hdf5.column_of(cells[:]) for title, cells in about.items() if cells.ndim == 1}
    key = next((key for key in _LINEAGE_KEYS if key in features.get("metadata", {})), None)
    lineages = (
        [_lineage(levels) for levels in hdf5.checked(features["metadata"][key], name)[:].tolist()] if key else None
    )
    return matrix_table(
        name,
        format,
        hdf5.texts(samples["ids"], name),
        hdf5.texts(features["ids"], name),
        X,
        annotations,
        lineages,
        True,
    )


def _lineage(levels: Any) -> str:
    """BIOM has a list of levels, padded with empty ones, or one string."""
    if levels is None:
        return ""
    return ";".join(map(hdf5.text_of, levels)).rstrip(";") if isinstance(levels, list) else hdf5.text_of(levels)


def read_json(content: bytes, name: str) -> RawTable:
    try:
        plain = json.loads(content)
        if "matrix_type" not in plain:
            raise InputError(f"{name} is JSON, but no BIOM table. Save the table as CSV.")
        return _from_plain(plain, name)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(f"{name} starts like a BIOM table in JSON, but is cut short or damaged ({error!r}).") from None


def _from_plain(plain: Any, name: str) -> RawTable:
    samples = plain["columns"]
    features = plain["rows"]
    refuse_oversize_sparse(name, len(samples), len(features), len(plain["data"]))
    cells = np.array(plain["data"], dtype=float)
    if plain["matrix_type"] == "dense":
        X = cells.T
    else:
        feature, sample, value = cells.reshape(-1, 3).T
        X = sparse.csc_array(
            (value, (sample.astype(np.int64), feature.astype(np.int64))), (len(samples), len(features))
        )
        X.eliminate_zeros()
    about = [sample.get("metadata") or {} for sample in samples]
    titles = dict.fromkeys(title for facts in about for title in facts)
    annotations = {
        title: ["" if facts.get(title) is None else str(facts[title]) for facts in about] for title in titles
    }
    described = [feature.get("metadata") or {} for feature in features]
    lineages = [_lineage(next((facts[key] for key in _LINEAGE_KEYS if key in facts), None)) for facts in described]
    sample_ids, feature_ids = ([str(entry["id"]).strip() for entry in axis] for axis in (samples, features))
    return matrix_table(name, "BIOM (JSON)", sample_ids, feature_ids, X, annotations, lineages, True)
