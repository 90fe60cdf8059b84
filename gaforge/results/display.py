"""Users' text and our numbers, as people read them."""

import re
from typing import Any

# Control and direction-override characters could repaint or reorder a terminal.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_HIGHER_RANKS = re.compile(
    r"\b(?:[a-z]__[^|;`]{0,200}[|;] ?){1,10}(?=[a-z]__(?!uncultured|unclassified|unidentified)[^|;`\s])"
)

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


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(value: Any) -> str:
    """Lineages by their last rank, and numbers rounded."""
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if 0.01 <= abs(value) < 1e7 or value == 0 else f"{value:.3g}"
    return printable(_HIGHER_RANKS.sub("", str(value)))


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric.replace("_", " "))
