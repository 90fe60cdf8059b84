"""Label text -> classes, or a continuous target."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gaforge.arrays import Array
from gaforge.config.common import Data
from gaforge.errors import InputError, listing, suggestion
from gaforge.tables.cells import Row
from gaforge.tables.numbers import category_key, is_missing, parse_number, uses_decimal_comma

log = logging.getLogger(__name__)

TargetKind = Literal["two_classes", "rare_class", "classes", "continuous"]
MAX_CLASSES = 200
_CONTROL = re.compile(
    r"(controls?|ctrl?|ctl|healthy|hc|normal|no|n|non|not|none|neg|negative|false|absent|benign|good|placebo|"
    r"un(treated|affected|infected|exposed)|low|mild|alive|living|surviv[a-z]+|wt|wild ?type|baseline|reference|lean)\b|non(?=[a-z]{4})"
)


def find_classes(labels: Sequence[str], kind: TargetKind, settings: Data, source: str) -> list[str]:
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for label, count in Counter(labels).most_common():
        if not is_missing(label):
            spellings.setdefault(category_key(label), label)
            counts[category_key(label)] += count
    keys = sorted(counts, key=lambda key: (math.inf if math.isnan(number := parse_number(key)) else number, key))
    if len(keys) < 2:
        found = f"one class only, '{spellings[keys[0]]}'" if keys else "no labels"
        raise InputError(f"{source} has {found}. At least two classes are needed.")
    if kind != "classes" or len(keys) == 2 or settings.negative_class:
        keys = _negative_and_positive(keys, counts, kind, settings, source)
        negative, positive = (f"'{spellings[key]}' ({counts[key]:,} samples)" for key in keys)
        log.info(f"Positive class: {positive}. Negative class: {negative}. --positive-class changes that.")
    elif len(keys) > MAX_CLASSES:
        raise InputError(
            f"{source} has {len(keys):,} different labels; the limit is {MAX_CLASSES}. Is the target continuous?"
        )
    return [spellings[key] for key in keys]


def _negative_and_positive(
    keys: list[str], counts: Counter[str], kind: TargetKind, settings: Data, source: str
) -> list[str]:
    def named(setting: str) -> str | None:
        label = getattr(settings, setting)
        if label and category_key(label) not in keys:
            raise InputError(f"data.{setting}: {source} has no label '{label}'. {suggestion(label, keys)}")
        return category_key(label) if label else None

    negative, positive = named("negative_class"), named("positive_class")
    if kind == "two_classes" and keys == ["0", "1", "2"] and "2" not in (negative, positive):
        keys = ["0", "1"]
    if negative and positive:
        pair = [negative, positive]
    elif len(keys) > 2:
        raise InputError(
            f"{source} has {len(keys):,} classes ({listing(keys)}), and this task compares two. "
            "Name them with data.positive_class and data.negative_class."
        )
    elif negative or positive:
        pair = keys if keys[0] == negative or keys[1] == positive else keys[::-1]
    elif keys == ["0", "1"]:
        pair = keys
    elif kind == "rare_class" and counts[keys[0]] != counts[keys[1]]:
        pair = sorted(keys, key=lambda key: -counts[key])
    else:
        pair = sorted(keys, key=lambda key: not _CONTROL.match(key.replace("_", " ")))
    return pair[::-1] if settings.inverse_classes else pair


def class_codes(labels: Sequence[str], classes: Sequence[str]) -> Array:
    """Each label's position among the classes; NaN for any other."""
    places = {category_key(label): float(place) for place, label in enumerate(classes)}
    codes = {label: places.get(category_key(label), math.nan) for label in set(labels)}
    return np.array([codes[label] for label in labels])


def continuous_values(
    labels: Sequence[str], samples: Sequence[str], decimal: str, usual: bool | None, source: str
) -> Array:
    comma = uses_decimal_comma((Row(row + 2, [label]) for row, label in enumerate(labels)), decimal, source, usual)
    values = np.array([parse_number(label, comma) for label in labels])
    for row in np.flatnonzero(np.isnan(values)).tolist():
        if not is_missing(labels[row]):
            raise InputError(
                f"{source} is text ('{labels[row]}' for sample {samples[row]}), and a regression needs numbers. "
                "Correct the cell, pick another target, or use a classifier, such as select --model logistic."
            )
    return values
