"""Label text -> classes, or a continuous target."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gaforge.config.common import Data
from gaforge.config.section import as_list
from gaforge.data.categories import are_genotypes, case_variants, category_key, encode_levels, level_codes
from gaforge.data.cells import is_missing, looks_numeric, parse_number, split_unit
from gaforge.errors import InputError, listing, suggestion

TargetKind = Literal["rare_class", "classes", "continuous", "any", "numbers_if_several"]
"""What a task makes of labels. rare_class is two classes, of which the rarer is the positive. With the last two the
labels decide: a few whole numbers are classes under any, and under the other only text or two values are."""
REST = "rest"
MAX_CLASSES = 200
NAME_TWO = "--positive-class compares one with the rest, and --negative-class names the other side."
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


def are_several_numbers(labels: Sequence[str]) -> bool:
    """Whether most of the distinct labels are numbers, and they are no pair."""
    distinct = {category_key(label) for label in set(labels) if not is_unknown(label)}
    numbers = sum(looks_numeric(label) or split_unit(label) is not None for label in distinct)
    return len(distinct) != 2 and 2 * numbers > len(distinct)


class LabelSet(NamedTuple):
    """A class, and the labels that it comprises."""

    name: str
    labels: list[str]


def label_sizes(labels: Sequence[str], settings: Data, source: str) -> dict[str, int]:
    """The samples of each known label; numbers in ascending order, then words."""
    unknown = {label for label in set(labels) if is_unknown(label)}
    known = [label for label in labels if label not in unknown] if unknown else labels
    codes, levels = encode_levels(known, _case_counts(known, settings, source))
    sizes = dict(zip(levels, np.bincount(codes.astype(np.int64), minlength=len(levels)).tolist(), strict=True))
    levels.sort(key=lambda label: math.inf if math.isnan(number := parse_number(category_key(label))) else number)
    return {label: sizes[label] for label in levels}


def find_classes(labels: Sequence[str], kind: TargetKind, settings: Data, source: str) -> list[LabelSet]:
    """Of two, the positive one comes second."""
    sizes = label_sizes(labels, settings, source)
    if len(sizes) < 2:
        found = f"one class only, '{next(iter(sizes))}'" if sizes else "no labels"
        raise InputError(f"{source} has {found}. At least two classes are needed.")
    classes = list(sizes)
    negative, positive = named_sides(classes, settings, source)
    has_gpredomics_unknown = settings.gpredomics_labels and list(map(category_key, classes)) == ["0", "1", "2"]
    if has_gpredomics_unknown and classes[2] not in negative + positive:
        classes.pop()
    if negative or positive:
        pair = [_side(negative, positive, classes, source), _side(positive, negative, classes, source)]
    elif len(classes) == 2:
        pair = [LabelSet(label, [label]) for label in _negative_and_positive(classes, sizes, kind)]
    else:
        _refuse_too_many(sizes, kind, settings, source)
        return [LabelSet(label, [label]) for label in classes]
    return pair[::-1] if settings.inverse_classes else pair


def named_sides(classes: list[str], settings: Data, source: str) -> tuple[list[str], list[str]]:
    """The labels that the settings call negative, and positive."""
    negative = _named(settings.negative_class, classes, f"data.negative_class: {source}")
    positive = _named(settings.positive_class, classes, f"data.positive_class: {source}")
    if both := set(negative) & set(positive):
        raise InputError(f"--positive-class and --negative-class both name '{min(both)}'. Keep it in one.")
    return negative, positive


def _named(setting: str | list[str], classes: list[str], where: str) -> list[str]:
    """A text is a list with commas only if no label is spelled so."""
    found = set()
    for text in filter(None, [setting] if isinstance(setting, str) else setting):
        is_label = not np.isnan(level_codes([text], classes)[0])
        labels = [text] if is_label else as_list(text)
        for label, code in zip(labels, level_codes(labels, classes), strict=True):
            if np.isnan(code):
                raise InputError(f"{where} has no label '{label}'. {suggestion(label, classes)}")
            found.add(int(code))
    return [classes[code] for code in sorted(found)]


def _side(own: list[str], opposite: list[str], classes: list[str], source: str) -> LabelSet:
    """A side that the settings leave open is all the other labels."""
    labels = own or [label for label in classes if label not in opposite]
    if not labels:
        raise InputError(f"{source} has no label beside {listing(opposite)}, so there is no other class. Name fewer.")
    is_rest = not own and len(labels) > 1
    return LabelSet((REST if REST not in opposite else "others") if is_rest else "+".join(labels), labels)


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


def _negative_and_positive(pair: list[str], sizes: dict[str, int], kind: TargetKind) -> list[str]:
    keys = [category_key(label) for label in pair]
    if keys == ["0", "1"]:
        return pair
    if kind == "rare_class" and sizes[pair[0]] != sizes[pair[1]]:
        return sorted(pair, key=lambda label: -sizes[label])
    return sorted(pair, key=lambda label: _distance_from_control(category_key(label), keys))


def _refuse_too_many(sizes: dict[str, int], kind: TargetKind, settings: Data, source: str) -> None:
    count = len(sizes)
    if is_measurement(list(Counter(sizes).elements())) and (kind == "rare_class" or count > MAX_CLASSES):
        raise InputError(
            f"{source} has {count:,} different numbers. For a continuous target, use `gaforge select`, or `gaforge "
            "signature` without a --fit for classes."
        )
    if count > MAX_CLASSES:
        raise InputError(f"{source} has {count:,} different labels; the limit is {MAX_CLASSES}. Is it the target?")
    if kind == "rare_class" or settings.inverse_classes:
        who = "data.inverse_classes swaps" if settings.inverse_classes else "this task compares"
        raise InputError(f"{source} has {count:,} classes ({listing(sizes)}), and {who} two. {NAME_TWO}")


def means_absence(label: str, both: list[str]) -> bool:
    """Whether it is a word such as no, alive or censored, or the other label's negation."""
    key = category_key(label)
    return key.startswith(("censor", "0:")) or _distance_from_control(key, list(map(category_key, both))) < 2


def _distance_from_control(key: str, both: list[str]) -> int:
    """0 for the other label's negation, such as nonIBD; then words for controls; then their abbreviations."""
    if any(re.fullmatch(rf"(non|not|no|un|without)[\W_]*{re.escape(other)}", key) for other in both):
        return 0
    if _CONTROL.match(key.replace("_", " ")) or key.endswith(("-", "-ve", "control", "controls")):
        return 1
    return 2 + next((place for place, word in enumerate(_ABBREVIATED_CONTROLS) if word.startswith(key)), 9)
