"""A classifier of a few prototypes: a row gets the class of the nearest."""
