"""What every saved model offers."""

from abc import abstractmethod

from gaforge.arrays import Array
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.stored import Stored
from gaforge.targets import Prediction
from gaforge.targets.rules import NO_SURVIVAL, AnyRule


class Model(Stored):
    """A fitted model with its preprocessing, as plain data."""

    @abstractmethod
    def used_features(self) -> list[str]: ...

    @abstractmethod
    def n_classes(self) -> int | None: ...

    @abstractmethod
    def predict(self, data: Dataset) -> Prediction:
        """`data` holds the used features, by name, in any order."""

    def survival(self, prediction: Prediction, time: float) -> Array:
        """Each sample's probability of no event up to that time."""
        raise InputError(NO_SURVIVAL)


class ScoringModel(Model):
    """One that serves any outcome: it gives scores, and its rule turns them into predictions."""

    rule: AnyRule

    @abstractmethod
    def scores(self, data: Dataset) -> Array:
        """Scores x samples."""

    def n_classes(self) -> int | None:
        return self.rule.n_classes

    def predict(self, data: Dataset) -> Prediction:
        return self.rule.predict(self.scores(data))

    def survival(self, prediction: Prediction, time: float) -> Array:
        return self.rule.survival(prediction.score, time)
