"""What a tool's signature says about a table."""

from dataclasses import dataclass, field

from gaforge.config.common import Kind
from gaforge.io.raw import RawTable


@dataclass(frozen=True)
class Layout:
    table: RawTable
    name: str = ""
    features_in_rows: bool | None = None
    id: int | None = None
    """The column of sample ids."""
    kind: Kind | None = None
    of_taxa: bool = False
    """Whether the features are taxa or genes, so that whole numbers are reads."""
    aside: dict[str, str] = field(default_factory=dict)
    """The rows and columns that are neither features nor samples, each with the reason."""
    annotations: frozenset[str] | None = None
    """The columns that describe the samples, if the file tells them from the features. All others are then features."""
    lineages: dict[str, str] = field(default_factory=dict)
    header_is_variable: bool = False
    """Whether the first line is a row like the others, and holds no sample ids."""


def names_along(table: RawTable) -> list[str]:
    """The header and the first column: a tool's table may have been transposed since it was written."""
    names_features = table.words[:, 0].any() and not table.header[0].casefold().startswith("sample")
    return [*table.header, *table.text(0)] if names_features else table.header
