"""scikit-learn estimators: thin wrappers of the code that the commands run."""

from gaforge.estimators.classifiers import PartitionClassifier as PartitionClassifier
from gaforge.estimators.classifiers import ReSCClassifier as ReSCClassifier
from gaforge.estimators.sampler import PairRows as PairRows
from gaforge.estimators.sampler import ReSC as ReSC
from gaforge.estimators.selector import GeneticSelector as GeneticSelector
from gaforge.estimators.signature import SignatureClassifier as SignatureClassifier
from gaforge.estimators.signature import SignatureRegressor as SignatureRegressor
from gaforge.estimators.signature import SignatureSurvival as SignatureSurvival
