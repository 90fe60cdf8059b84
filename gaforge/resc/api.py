"""Re-SC from Python."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gaforge.arrays import Array
from gaforge.config import Config, make_config
from gaforge.data.dataset import Dataset
from gaforge.errors import InputError
from gaforge.evolution.context import Context
from gaforge.io.frames import class_target, read_frame
from gaforge.resc import task
from gaforge.resc.pairs import Pairs, refuse_oversize_export


@dataclass(frozen=True)
class Resampling:
    """One method's choice of Set_N."""

    overlap: float
    complexity: dict[str, float]
    pairs: Pairs

    @property
    def set_n(self) -> Array:
        """Positions of its rows in X."""
        return self.pairs.set_n

    def source_rows(self, features: int = 1) -> Array:
        """The two rows of X behind each row of the resampled table."""
        refuse_oversize_export(len(self.pairs), features)
        return self.pairs.at(np.arange(len(self.pairs)))[0]

    def resample(self, X: Any, y: Any) -> tuple[Array, Array]:
        """The resampled table, with twice the columns, and its labels."""
        X = np.asarray(X)
        rows = self.source_rows(X.shape[1])
        return X[rows].reshape(len(rows), -1), np.asarray(y)[rows[:, 0]]


def resc(X: Any, y: Any, *, seed: int = 0, **settings: Any) -> dict[str, Resampling]:
    """Choose Set_N by each variant and baseline. The result is by method, the least overlap first.

    Further arguments are the keys of the `resc` section, as in `resc(X, y, variants="GA3")["GA3"]`.
    """
    keys = {"general.task": "resc", "general.seed": seed} | {f"resc.{name}": value for name, value in settings.items()}
    config = make_config(keys)
    return run_resampling(read_frame(X, class_target(y), None, config)[0], config)


def run_resampling(train: Dataset, config: Config) -> dict[str, Resampling]:
    config.resc = config.resc.model_copy(update={"classifier": False})
    if len(train.classes or ()) != 2:
        raise InputError(f"Re-SC needs two classes, and y has {len(train.classes or ())}.")
    fitted = task.fit(train, config, Context.of(config))
    return {
        method: Resampling(choice.overlap, fitted.complexity(method), fitted.pairs(method))
        for method, choice in fitted.choices.items()
    }
