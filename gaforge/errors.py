"""The error that users can mend themselves, and helpers to word it."""

import difflib
import re
from collections.abc import Iterable

# Control and direction-override characters could repaint or reorder a terminal.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """A bad option, key or file. The message names the place and the remedy."""


class NoModel(InputError):
    """These samples allow no model, though others with the same settings might."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def listing(names: Iterable[object], most: int = 8) -> str:
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(name[:200] for name in shown[:most]) + more


def closest(word: str, choices: Iterable[str]) -> str | None:
    spelled = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word[:200].casefold(), spelled, n=1)
    return spelled[matches[0]] if matches else None


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    match = closest(word, choices)
    return f"Did you mean '{match}'?" if match else f"Choose from: {listing(choices, 30)}."
