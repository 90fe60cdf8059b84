"""Feature selection for any model."""

from gaforge.select.api import Selection, select

__all__ = ["Selection", "select"]
