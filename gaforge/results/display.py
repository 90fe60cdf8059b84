"""Users' text and our numbers, as people read them."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from gaforge.data.taxonomy import short_name
from gaforge.errors import printable

_IN_BACKTICKS = re.compile(r"`(?:[^`]|``)+`")

METRIC_NAMES = {
    "auc": "AUC",
    "r2": "R²",
    "r2_penalized": "penalised R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "mcc": "MCC",
    "aic": "AIC",
    "bic": "BIC",
    "g_mean": "G-mean",
    "brier": "Brier score",
    "pearson": "Pearson r",
    "spearman": "Spearman rho",
}


def shown(value: Any) -> str:
    """Numbers rounded, and text that cannot act on a terminal."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if 0.01 <= abs(value) < 1e7 or value == 0 else f"{value:.3g}"
    return printable(str(value))


def with_short_names(value: Any, namesakes: Mapping[str, str]) -> Any:
    """Text, or nested data, with each lineage by its last rank. `namesakes` has those that need more to be told apart."""

    def short(name: str) -> str:
        return namesakes.get(name) or short_name(name)

    if isinstance(value, dict):
        return {with_short_names(key, namesakes): with_short_names(item, namesakes) for key, item in value.items()}
    if isinstance(value, list):
        return [with_short_names(item, namesakes) for item in value]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.array(with_short_names(value.tolist(), namesakes), dtype=object)
    if not isinstance(value, str) or "__" not in value:
        return value
    return _IN_BACKTICKS.sub(lambda found: f"`{short(found[0][1:-1])}`", value) if "`" in value else short(value)


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " "))
