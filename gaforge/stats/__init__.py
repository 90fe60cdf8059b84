"""Metrics, binomial intervals and data splits."""
