"""Whether the samples' totals alone separate the classes."""

from gaforge.data.dataset import Dataset
from gaforge.runs.summary import DepthSignal
from gaforge.stats.agreement import auc
from gaforge.stats.intervals import auc_interval
from gaforge.targets import of_classes
from gaforge.validation.intervals import design_effect

_WORTH_SAYING = 0.6


def depth_signal(train: Dataset) -> DepthSignal | None:
    """The AUC of the read depth or total for the class that it tells best, if its interval lies above chance."""
    if train.totals is None or train.totals.std() < 0.005 * train.totals.mean():
        return None
    found = []
    for label, members in train.target.class_masks().items():
        separation = auc(members, train.totals)
        if separation >= _WORTH_SAYING:
            against_rest = of_classes(members, ["rest", label])
            sizes = against_rest.stratum_sizes / design_effect(against_rest, train.totals, train.design)
            if auc_interval(separation, *sizes)[0] > 0.5:
                found.append((separation, label))
    return DepthSignal(*max(found)) if found else None
