"""Genes, populations of them, and their order."""
