"""The classifiers that Re-SC trains. Each takes an ordinary row: one trained on pairs takes it as the pair [x, x]."""

from collections.abc import Callable

from numpy.random import Generator

from gaforge.config.tabular import LearnerName
from gaforge.resc.examples import Examples
from gaforge.resc.learners import boosting, logistic, network

Learner = network.Network | logistic.Linear | boosting.Trees
TRAINERS: dict[LearnerName, Callable[[Examples, Generator], Learner]] = {
    "network": network.train,
    "logistic": logistic.train,
    "boosting": boosting.train,
}
