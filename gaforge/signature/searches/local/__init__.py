"""Searches that walk from a model to its neighbours."""
