"""A gene: a feature's position in the pool and its coefficient, packed into one number that sorts by feature.

Each function takes numbers or arrays, inside a kernel or outside.
"""

from typing import Any

from gaforge.jit import shared

PAD = 2**31 - 1
"""Fills a model's row, and sorts after every gene."""
LARGEST_COEFFICIENT = 64
STRUCK_OUT = -128
"""In place of a coefficient: the feature is about to leave its model."""


@shared
def gene_of(feature: Any, coefficient: Any) -> Any:
    return feature * 256 + coefficient + 128


@shared
def feature_of(gene: Any) -> Any:
    return gene >> 8


@shared
def coefficient_of(gene: Any) -> Any:
    return (gene & 255) - 128


@shared
def is_subtracted(gene: Any) -> Any:
    return gene & 128 == 0


@shared
def with_coefficient(gene: Any, coefficient: Any) -> Any:
    return (gene & ~255) + coefficient + 128
