"""Survival tables: which columns are named like an endpoint, and which label is the event."""

import re
from collections.abc import Sequence

from gaforge.config.common import Data
from gaforge.data.categories import category_key
from gaforge.data.labels import LabelSet, label_sizes, means_absence, named_sides
from gaforge.errors import InputError, listing

_ENDPOINT = r"os|pfs|dfs|rfs|dss|efs|dmfs|pfi|dfi|surv|survival"
_EVENT = re.compile(
    r"\b(events?|deaths?|dead|died|deceased|relapsed?|recur(rence)?|progression|cens(or(ed|ing)?)?|fu?stat)\b|^e \w+$"
    rf"|^(e |overall )?(({_ENDPOINT}|vital) ?)?(status)?$"
)
_TIME = re.compile(
    rf"time\b|\b(times|days|weeks|months|years|duration|follow ?up|lenfol|tte)\b|^t \w+$|^(t |overall )?({_ENDPOINT})$"
)
_CODED_PAIRS = (["0", "1"], ["1", "2"], ["false", "true"])


def _words(title: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold()))


def names_an_event(title: str) -> bool:
    return bool((words := _words(title)) and _EVENT.search(words))


def names_a_follow_up(title: str) -> bool:
    words = _words(title)
    return bool(_TIME.search(words)) and "age" not in words.split()


def names_survival(title: str) -> bool:
    """Unlike a delivery time, such a column is hardly anything but a follow-up."""
    return bool(re.fullmatch(rf"(fu ?)?time|(overall )?({_ENDPOINT})( \w+)*|follow ?up( \w+)*", _words(title)))


def may_be_events(labels: list[str]) -> bool:
    """Whether two classes are spelled as an event and its absence are."""
    keys = sorted(map(category_key, labels))
    return keys in _CODED_PAIRS or (len(keys) == 2 and any(names_an_event(key) for key in keys))


def censored_and_events(cells: Sequence[str], title: str, settings: Data, source: str) -> list[LabelSet]:
    labels = list(label_sizes(cells, settings, source))
    keys = [category_key(label) for label in labels]
    is_coded = set(keys) <= {"0", "1"}
    labels = ["0", "1"] if is_coded else labels
    censored, events = named_sides(labels, settings, source)
    if not (censored or events):
        censored = ["0"] if is_coded else [label for label in labels if means_absence(label, labels)]
        # A column named censored may have a 1 for either, and a third label may be a competing event.
        if _words(title).startswith("cens") or len(censored) != 1 or len(labels) > 2:
            raise InputError(
                f"{source} has the labels {listing(labels)}, and with --time it must tell who had the event. Name the "
                "labels of the event with --positive-class; the others are then censored."
            )
    events = events or [label for label in labels if label not in censored]
    censored = censored or [label for label in labels if label not in events]
    return [LabelSet("censored", censored), LabelSet("event", events)]
