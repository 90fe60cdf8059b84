"""Lineages for features that are named otherwise, such as ASVs, and the names that those are shown by."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from gaforge.data.taxonomy import last_levels, lineage_texts
from gaforge.errors import InputError, listing
from gaforge.io.metadata import Metadata

log = logging.getLogger(__name__)

_HASH = re.compile(r"[0-9a-f]{32,}")
_SEQUENCE = re.compile(r"[ACGTN]{50,}")
_CONFIDENCE = re.compile(r"\(\d+\)(?=;)")
"""mothur's, after each level."""
_SHOWN_DIGITS = 6


def read_taxonomy(path: str, features: Sequence[str]) -> dict[str, str]:
    file = Metadata.read(path)
    columns = file.columns_for(features, "feature")
    headerless = [cells for title, cells in columns.items() if title.startswith("column ")]
    texts = lineage_texts(columns) or next(iter(headerless), None)
    if texts is None:
        raise InputError(
            f"--taxonomy: {file.name} has no column named Taxon or taxonomy, nor columns named after ranks. It has: {listing(columns)}."
        )
    return {feature: _CONFIDENCE.sub("", text) for feature, text in zip(features, texts, strict=True) if text}


def labels_of(features: Sequence[str], lineages: Mapping[str, str]) -> list[str]:
    """Each feature's last named level, with its id or the start of its hash: g__Blautia (33e2ca)."""
    ids = [
        hashlib.md5(name.encode(), usedforsecurity=False).hexdigest() if _SEQUENCE.fullmatch(name) else name
        for name in features
    ]
    starts = Counter(name[:_SHOWN_DIGITS] for name in ids)
    taxa = {text: last_levels(text) for text in set(lineages.values())}
    labels = []
    for feature, name in zip(features, ids, strict=True):
        is_hash = bool(_HASH.fullmatch(name))
        short = name[:_SHOWN_DIGITS] if is_hash and starts[name[:_SHOWN_DIGITS]] == 1 else name
        taxon = taxa.get(lineages.get(feature, ""), "unassigned" * is_hash)
        labels.append(f"{taxon} ({short})" if taxon and lineages.get(feature) != feature else feature)
    return labels
