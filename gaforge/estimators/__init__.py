"""scikit-learn estimators: thin wrappers of the code that the commands run."""

from gaforge.estimators.classifiers import PartitionClassifier, ReSCClassifier
from gaforge.estimators.sampler import PairRows, ReSC
from gaforge.estimators.selector import GeneticSelector
from gaforge.estimators.signature import SignatureClassifier, SignatureRegressor

__all__ = [
    "GeneticSelector",
    "PairRows",
    "PartitionClassifier",
    "ReSC",
    "ReSCClassifier",
    "SignatureClassifier",
    "SignatureRegressor",
]
