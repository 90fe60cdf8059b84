"""What an earlier release stored -> today's format."""

from typing import Any, Literal

from gaforge.config.common import Kind, Rank
from gaforge.data.encoding import Encoder
from gaforge.io.reading import Reading
from gaforge.stored import Stored


class _TableOfFormat1(Stored):
    omics: bool
    target: str
    classes: list[str] | None
    id: str
    features_in_rows: bool
    decimal_comma: bool
    missing: Literal["refuse", "zero", "median"]
    n_features: int
    scale: Literal["fractions", "percentages", "counts", "other"]
    normalize: bool
    taxonomic_rank: Rank | None
    features: list[str] = []
    text_features: list[str] = []
    typical: list[float] = []


class _ModelOfFormat1(Stored):
    format_version: int
    gaforge_version: str
    task: str
    table: _TableOfFormat1
    models: dict[str, dict[str, Any]]


def migrated_model(plain: dict[str, Any]) -> dict[str, Any]:
    """Format 2 has a Reading in place of format 1's description of the table. The models are unchanged."""
    if plain["format_version"] > 1:
        return plain
    old = _ModelOfFormat1.model_validate(plain)
    encoders = [Encoder.model_validate(model["encoder"]) for model in old.models.values() if "encoder" in model]
    return old.model_dump(exclude={"table"}) | {"format_version": 2, "reading": _reading(old.table, encoders)}


def _reading(table: _TableOfFormat1, encoders: list[Encoder]) -> Reading:
    columns = {column.name: column for encoder in encoders for column in encoder.columns}
    medians = [abs(columns[name].fill) if name in columns else 0.0 for name in table.features]
    kind: Kind = "counts" if table.normalize or table.scale == "counts" else "relative"
    return Reading(
        **table.model_dump(exclude={"missing", "scale", "taxonomic_rank", "text_features", "typical"}),
        levels={
            name: sorted({*column.levels, *column.others} - {""})
            for name, column in columns.items()
            if column.levels is not None
        },
        kind="values" if table.scale == "other" else kind,
        units=None if table.scale == "other" else table.scale,
        missing=table.missing if table.omics else "median",
        rank=table.taxonomic_rank,
        typical=table.typical if table.omics else medians,
    )
