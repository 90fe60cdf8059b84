"""Which spellings mean one category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gaforge.arrays import Array
from gaforge.data.cells import is_missing, number_text

_WHOLE_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})([.,]0{1,2})?")
_ALLELE_PAIRS = re.compile(r"(?:([a-z])[/|]?\1 ?)+")


def category_key(cell: str, keep_case: bool = False) -> str:
    """What the spellings of one label share: `Case` and `case`, `1` and `1.0`."""
    if _WHOLE_NUMBER.fullmatch(cell):
        return number_text(float(cell.replace(",", ".")))
    text = unicodedata.normalize("NFKC", cell)
    words = (text if keep_case else text.casefold()).split()
    return " ".join(words).removesuffix(".") or cell


def case_variants(cells: Iterable[str]) -> list[list[str]]:
    """The sets of spellings that differ in letter case alone."""
    variants: dict[str, dict[str, str]] = {}
    for cell in sorted(set(cells)):
        if not is_missing(cell):
            variants.setdefault(category_key(cell), {}).setdefault(category_key(cell, keep_case=True), cell)
    return [list(spellings.values()) for spellings in variants.values() if len(spellings) > 1]


def are_genotypes(variants: list[list[str]]) -> bool:
    """Pairs of alleles, such as Aa, or short codes that no habit of typing gives, such as aB."""
    return any(
        _ALLELE_PAIRS.fullmatch(cell.casefold()) or re.fullmatch(r"[a-z][A-Z]", cell)
        for spellings in variants
        for cell in spellings
    )


def encode_levels(cells: Sequence[str], keep_case: bool = False) -> tuple[Array, list[str]]:
    """Each cell's position among the levels, NaN if it is missing; and the levels, sorted, in their commonest spelling."""
    counts = Counter(cells)
    keys = {cell: category_key(cell, keep_case) for cell in counts if not is_missing(cell)}
    spellings: dict[str, str] = {}
    for cell in sorted(keys, key=lambda cell: (-counts[cell], cell)):
        spellings.setdefault(keys[cell], cell)
    place = {key: float(code) for code, key in enumerate(sorted(spellings))}
    codes = {cell: place[keys[cell]] if cell in keys else np.nan for cell in counts}
    return _looked_up(cells, codes), [spellings[key] for key in place]


def level_codes(cells: Sequence[str], levels: Sequence[str]) -> Array:
    """Each cell's position among known levels; NaN for any other. Letter case counts where it tells two levels apart."""
    keep_case = len({category_key(level) for level in levels}) < len(levels)
    places = {category_key(level, keep_case): float(place) for place, level in enumerate(levels)}
    codes = {cell: places.get(category_key(cell, keep_case), np.nan) for cell in set(cells)}
    return _looked_up(cells, codes)


def _looked_up(cells: Sequence[str], codes: dict[str, float]) -> Array:
    return np.fromiter(map(codes.__getitem__, cells), float, len(cells))
