"""The default search: a jury built on resamples, and the signature that sums it up."""
