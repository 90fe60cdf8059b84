"""Names for the array types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Any]
"""A table: column name -> a list or array of its cells."""
