"""What a model says about some samples."""

from dataclasses import dataclass, field

import numpy as np

from gaforge.arrays import Array, Columns


@dataclass
class Prediction:
    score: Array
    """Higher for the positive class or an earlier event. With more classes, the chosen one's probability."""
    value: Array
    """The position of the class or risk group, or the predicted number. NaN is a rejected sample."""
    probabilities: Array | None = None
    """Samples x classes."""
    may_reject: bool = False
    extra: Columns = field(default_factory=dict)

    @classmethod
    def of_probabilities(cls, probabilities: Array, classes: Array | None = None) -> "Prediction":
        """Without `classes`, the likeliest is chosen."""
        classes = probabilities.argmax(axis=1) if classes is None else classes
        scored = 1 if probabilities.shape[1] == 2 else classes
        return cls(probabilities[np.arange(len(classes)), scored], classes.astype(float), probabilities)

    @classmethod
    def join(cls, parts: list["Prediction"]) -> "Prediction":
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate([part.score for part in parts]),
            np.concatenate([part.value for part in parts]),
            np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
        )

    def take(self, rows: Array) -> "Prediction":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Prediction(self.score[rows], self.value[rows], probabilities, self.may_reject)
