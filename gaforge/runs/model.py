"""What every saved model offers."""

from abc import abstractmethod

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.stored import Stored
from gaforge.targets import Prediction
from gaforge.targets.rules import NO_SURVIVAL, AnyRule

_NO_CARD = "is for the score card of `gaforge signature`, and this model is none."


class Model(Stored):
    """A fitted model with its preprocessing, as plain data."""

    @abstractmethod
    def used_features(self) -> list[str]: ...

    @abstractmethod
    def n_classes(self) -> int | None: ...

    @abstractmethod
    def predict(self, data: Dataset) -> Prediction:
        """`data` holds the used features, by name, in any order."""

    def stored_features(self) -> list[str]:
        """With those of its other sizes."""
        return self.used_features()

    def is_scale_free(self) -> bool:
        """Whether a factor on a whole sample changes nothing, so that it needs no totals."""
        return False

    def at_size(self, most: int) -> "Model":
        raise InputError(f"--size {_NO_CARD}")

    def contributions(self, data: Dataset) -> Columns:
        """What each feature adds to each sample's score."""
        raise InputError(f"--explain {_NO_CARD}")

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
        return data.target.exposed(self.rule.predict(self.scores(data)))

    def survival(self, prediction: Prediction, time: float) -> Array:
        return self.rule.survival(prediction.score, time)
