"""The Bayesian search."""
