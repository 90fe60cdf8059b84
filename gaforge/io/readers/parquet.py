"""Parquet files. A pandas index comes first, as it does in a CSV file."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gaforge.errors import InputError
from gaforge.io.raw import RawTable, refuse_oversize, refuse_oversize_unpacked
from gaforge.io.readers.typed import Column, typed_table


def read(source: str | bytes, name: str, marks: frozenset[str]) -> RawTable:
    try:
        file = pq.ParquetFile(pa.memory_map(source) if isinstance(source, str) else pa.BufferReader(source))
        about = file.metadata
        refuse_oversize(name, about.num_rows, about.num_columns)
        refuse_oversize_unpacked(
            name, sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        )
        if nested := [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]:
            raise InputError(
                f"{name}: column '{nested[0]}' holds lists or records. Give each value a column of its own."
            )
        table = file.read()
        index = [
            title for title in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(title, str)
        ]
        titles = table.column_names
        order = sorted(range(len(titles)), key=lambda place: titles[place] not in index)
        columns = [_column(table.column(place)) for place in order]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{name} is a Parquet file that is cut short or damaged ({error}). Copy or export it again."
        ) from None
    header = ["" if titles[place].startswith("__index_level_") else titles[place].strip() for place in order]
    return typed_table(name, "Parquet", header, columns, marks)


def _column(cells: Any) -> Column:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.to_numpy()
    return ["" if cell is None else str(cell) for cell in cells.to_pylist()]
