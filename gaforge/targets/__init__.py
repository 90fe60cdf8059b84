"""The kinds of outcome, one module each. Code elsewhere asks a `Target` what to do, and never which kind it is."""

import numpy as np

from gaforge.targets.base import OutcomeKind, Target
from gaforge.targets.binary import Binary
from gaforge.targets.continuous import Continuous
from gaforge.targets.multiclass import Multiclass
from gaforge.targets.prediction import Prediction
from gaforge.targets.survival import Survival

__all__ = ["Binary", "Continuous", "Multiclass", "OutcomeKind", "Prediction", "Survival", "Target", "of_classes"]

DESCRIPTIONS = {kind.kind: kind.description for kind in (Binary, Multiclass, Continuous, Survival)}


def of_classes(codes: object, classes: list[str], name: str = "") -> Target:
    """`codes` holds each sample's position among the classes."""
    kind = Binary if len(classes) == 2 else Multiclass
    return kind(np.asarray(codes, dtype=float), name, classes=classes)
