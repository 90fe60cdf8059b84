"""gaforge evolves small, readable models from a table."""

import importlib
from typing import Any

__version__ = "0.2.0"
__all__ = [
    "GeneticSelector",
    "PairRows",
    "PartitionClassifier",
    "ReSC",
    "ReSCClassifier",
    "SignatureClassifier",
    "SignatureRegressor",
    "SignatureSurvival",
]


def __getattr__(name: str) -> Any:
    # The estimators need scikit-learn, which takes a second to load and which the command line seldom needs.
    if name not in __all__:
        raise AttributeError(f"module 'gaforge' has no attribute '{name}'")
    return getattr(importlib.import_module("gaforge.estimators"), name)
