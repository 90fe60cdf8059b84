"""Sparse signatures: a few features, added or divided."""
