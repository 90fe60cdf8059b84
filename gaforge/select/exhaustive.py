"""With few features, the best subset is proven."""

import numpy as np

from gaforge.arrays import Array
from gaforge.evolution.context import Context
from gaforge.select.fitness import Fitness
from gaforge.select.operators import Bounds

MOST_FEATURES = 15


def all_subsets(bounds: Bounds) -> Array:
    free = np.flatnonzero(~bounds.kept)
    masks = np.tile(bounds.kept, (2 ** len(free), 1))
    masks[:, free] = np.arange(len(masks))[:, None] >> np.arange(len(free)) & 1
    return masks[bounds.allow(masks)]


def better_subsets(fitness: Fitness, bounds: Bounds, criterion_to_beat: float, context: Context) -> Array:
    """Branch and bound, which rests on no subset having a lower deviance than one that holds it.

    The last of them is the optimum. If there are none, nothing beats that value of the information criterion.
    """
    name = fitness.criterion
    everything = np.ones(len(bounds.kept), bool)
    flips = np.eye(len(everything), dtype=bool)[~bounds.kept]
    # Dropping the strongest first makes the largest branches end soonest.
    flips = flips[np.argsort(-fitness.deviance(everything ^ flips), kind="stable")]
    better = []

    def visit(outer: Array, inner: Array, undecided: Array) -> None:
        nonlocal criterion_to_beat
        deviance = fitness.deviance(outer[None])[0]
        own = deviance + fitness.charges.of(outer, name)
        if own < criterion_to_beat - 1e-7 and bounds.allow(outer[None])[0]:
            criterion_to_beat = own
            better.append(outer)
        for place, flip in enumerate(undecided if outer.sum() > bounds.least else ()):
            is_hopeless = deviance + fitness.charges.least(inner, outer ^ flip, name) >= criterion_to_beat
            if is_hopeless or inner.sum() > bounds.most or context.stop.is_set():
                break
            visit(outer ^ flip, inner, undecided[place + 1 :])
            inner = inner | flip

    visit(everything, bounds.kept, flips)
    return np.array(better, dtype=bool).reshape(-1, len(everything))
