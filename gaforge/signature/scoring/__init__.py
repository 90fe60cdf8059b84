"""From a table to the fit of a model."""
