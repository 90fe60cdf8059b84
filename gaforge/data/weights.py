"""Sample weights. A weight of 2 and a row that is there twice are one and the same to a fit."""

from dataclasses import replace

import numpy as np

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.data.groups import row_hashes
from gaforge.errors import InputError
from gaforge.matrices import sketch
from gaforge.targets import Target


def weighted(target: Target, weights: Array, samples: list[str], source: str) -> Target:
    """A sample of weight 0 is only predicted. Weights that are all 1 are none."""
    usable = (weights >= 0) & np.isfinite(weights)
    for row in np.flatnonzero(~usable & ~np.isnan(target.y))[:1].tolist():
        problem = f"negative ({weights[row]:g})" if weights[row] < 0 else "missing"
        raise InputError(f"{source} is {problem} for sample {samples[row]}. A weight is a number of 0 or more.")
    counted = usable & (weights > 0)
    if not counted.any():
        raise InputError(f"{source} is zero for every sample. At least some weights must be above zero.")
    weights = np.where(counted, weights, 1.0)
    return replace(target.without(~counted), weights=None if (weights == 1).all() else weights)


def collapsed(data: Dataset) -> Dataset:
    """Equal rows of one group as one, with the sum of their weights."""
    groups = data.design.groups
    if groups is None:
        return data
    columns = [groups, sketch(data.X), *replace(data.target, weights=None).per_sample().values()]
    columns += [] if data.covariates is None else [data.covariates.X]
    columns += [
        np.unique(part, return_inverse=True)[1] for part in (data.design.times, data.design.studies) if part is not None
    ]
    _, firsts, codes = np.unique(row_hashes(np.column_stack(columns)), return_index=True, return_inverse=True)
    if len(firsts) == len(data):
        return data
    weights = np.bincount(codes, data.target.counts)[np.argsort(firsts)]
    data = data.take(np.sort(firsts))
    are_single = len(np.unique(groups)) == len(data)
    design = replace(data.design, groups=None) if are_single else data.design
    return replace(data, target=replace(data.target, weights=weights), design=design)


def refuse_weights(target: Target, method: str, reason: str) -> None:
    if target.weights is not None:
        raise InputError(
            f"{method} takes no sample weights: {reason}. Weights are for the score card of a signature, partition, "
            "and select with a linear, ridge, logistic, poisson or cox model."
        )
