"""Label text -> classes, or a continuous target."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gaforge.config.common import Data
from gaforge.data.categories import are_genotypes, case_variants, category_key, encode_levels, level_codes
from gaforge.data.cells import is_missing, looks_numeric, parse_number
from gaforge.errors import InputError, listing, suggestion

TargetKind = Literal["two_classes", "rare_class", "classes", "continuous", "any"]
MAX_CLASSES = 200
INSDC_MISSING = frozenset({"not applicable", "missing", "not collected", "not provided", "restricted access"})
_CONTROL = re.compile(
    r"(controls?|ctrl?|ctl|healthy|h[cv]|normal|no|n|non|not|none|neg|negative|false|absent|benign|good|placebo|sham|mock|vehicle|"
    r"un(treated|affected|infected|exposed)|low|mild|alive|living|surviv[a-z]+|wt|wild ?type|baseline|reference|lean)\b|non(?=[a-z]{4})"
)
_ABBREVIATED_CONTROLS = ("low", "normal", "healthy", "control")
"""In this order, so that H is the control beside C, and not beside L."""


def is_unknown(label: str) -> bool:
    """Empty, or one of the words that the sequence archives have for a gap."""
    return is_missing(label) or label.casefold().partition(":")[0] in INSDC_MISSING


def is_measurement(labels: Sequence[str]) -> bool:
    """Numbers with decimals or with too many values to be codes for classes."""
    distinct = {label for label in set(labels) if not is_unknown(label)}
    if len(distinct) < 3 or not all(map(looks_numeric, distinct)):
        return False
    return (
        len(distinct) > 10
        or 2 * len(distinct) > len(labels)
        or any(re.search(r"[.,]\d*[1-9]", label) for label in distinct)
    )


def find_classes(labels: Sequence[str], kind: TargetKind, settings: Data, source: str) -> list[str]:
    """Of two, the positive one comes second."""
    unknown = {label for label in set(labels) if is_unknown(label)}
    known = [label for label in labels if label not in unknown] if unknown else labels
    codes, classes = encode_levels(known, _case_counts(known, settings, source))
    sizes = dict(zip(classes, np.bincount(codes.astype(np.int64), minlength=len(classes)).tolist(), strict=True))
    classes.sort(key=lambda label: math.inf if math.isnan(number := parse_number(category_key(label))) else number)
    if len(classes) < 2:
        found = f"one class only, '{classes[0]}'" if classes else "no labels"
        raise InputError(f"{source} has {found}. At least two classes are needed.")
    if kind in ("two_classes", "rare_class") or len(classes) == 2 or settings.negative_class:
        return _negative_and_positive(classes, sizes, kind, settings, source)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{source} has {len(classes):,} different labels; the limit is {MAX_CLASSES}. Is the target continuous?"
        )
    if settings.positive_class:
        raise InputError(f"{source} has {len(classes)} classes, so --positive-class needs --negative-class too.")
    return classes


def _case_counts(labels: Sequence[str], settings: Data, source: str) -> bool:
    if settings.letter_case != "auto":
        return settings.letter_case == "keep"
    variants = case_variants(labels)
    if are_genotypes(variants):
        return True
    counts = Counter(labels) if variants else Counter()
    for spellings in variants:
        sizes = [counts[spelling] for spelling in spellings]
        if len(spellings[0]) == 1 and min(sizes) >= max(5, sum(sizes) / 3):
            raise InputError(
                f"{source} has the labels {listing(spellings)}, each many times. "
                "If they are different classes, pass --set data.letter_case=keep; if one, --set data.letter_case=ignore."
            )
    return False


def _negative_and_positive(
    classes: list[str], sizes: dict[str, int], kind: TargetKind, settings: Data, source: str
) -> list[str]:
    def named(setting: str) -> str | None:
        label = getattr(settings, setting)
        if not label:
            return None
        code = level_codes([label], classes)[0]
        if np.isnan(code):
            raise InputError(f"data.{setting}: {source} has no label '{label}'. {suggestion(label, classes)}")
        return classes[int(code)]

    negative = named("negative_class")
    positive = named("positive_class")
    keys = [category_key(label) for label in classes]
    if settings.gpredomics_labels and keys == ["0", "1", "2"] and classes[2] not in (negative, positive):
        classes, keys = classes[:2], keys[:2]
    if negative and positive:
        pair = [negative, positive]
    elif len(classes) > 2:
        raise InputError(_too_many_classes(classes, sum(sizes.values()), kind, source))
    elif negative or positive:
        pair = classes if classes[0] == negative or classes[1] == positive else classes[::-1]
    elif keys == ["0", "1"]:
        pair = classes
    elif kind == "rare_class" and sizes[classes[0]] != sizes[classes[1]]:
        pair = sorted(classes, key=lambda label: -sizes[label])
    else:
        pair = sorted(classes, key=lambda label: _distance_from_control(category_key(label), keys))
    return pair[::-1] if settings.inverse_classes else pair


def _too_many_classes(classes: list[str], samples: int, kind: TargetKind, source: str) -> str:
    if is_measurement(classes + classes[:1] * (samples - len(classes))):
        remedy = "--fit pearson or --fit spearman" if kind == "two_classes" else "`gaforge select`"
        return f"{source} has {len(classes):,} different numbers. For a continuous target, use {remedy}."
    return (
        f"{source} has {len(classes):,} classes ({listing(classes)}), and this task compares two. "
        "Name them with --positive-class and --negative-class (data.positive_class, data.negative_class)."
    )


def _distance_from_control(key: str, both: list[str]) -> int:
    """0 for the other label's negation, such as nonIBD; then words for controls; then their abbreviations."""
    if any(re.fullmatch(rf"(non|not|no|un|without)[\W_]*{re.escape(other)}", key) for other in both):
        return 0
    if _CONTROL.match(key.replace("_", " ")) or key.endswith(("-", "-ve")):
        return 1
    return 2 + next((place for place, word in enumerate(_ABBREVIATED_CONTROLS) if word.startswith(key)), 9)
