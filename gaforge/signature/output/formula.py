"""Models -> formulas that reproduce their scores."""

import numpy as np

from gaforge.data.names import quoted
from gaforge.signature.genome.genes import PAD, coefficient_of, feature_of
from gaforge.signature.genome.population import RATIO, Population
from gaforge.signature.scoring.pool import Pool

_SUBTRACTED_LAST = 2**30
"""Added to a gene, it sorts after those that are added."""


def formulas(models: Population, pool: Pool) -> list[str]:
    texts = np.empty(len(models), dtype=object)
    is_ratio = models.language == RATIO
    for code, data_type in enumerate(pool.data_types):
        for ratios in (False, True):
            rows = (models.data_type == code) & (is_ratio == ratios)
            if rows.any():
                texts[rows] = _of_one_kind(models.take(rows), pool, data_type, ratios)
    return texts.tolist()


def _of_one_kind(models: Population, pool: Pool, data_type: str, are_ratios: bool) -> list[str]:
    """Thousands of formulas share a few terms, so each term is spelled once."""
    epsilon = repr(pool.epsilon)
    meaning = {
        "prev": f", where present(x) = 1 if x > {epsilon} else 0",
        "log": f", where logged(x) = ln(max(x, {epsilon})/{epsilon})",
    }.get(data_type, "")
    is_subtracted = models.subtracted
    ordered = np.sort(np.where(is_subtracted, models.genes | _SUBTRACTED_LAST, models.genes), axis=1)
    genes = ordered[ordered != PAD] % _SUBTRACTED_LAST
    distinct = np.unique(genes)
    spellings = np.array([_term(gene, pool, data_type, are_ratios) for gene in distinct.tolist()], dtype=object)
    places = np.empty(distinct[-1] + 1, np.int32)
    places[distinct] = np.arange(len(distinct))
    terms = spellings[places[genes]].tolist()

    ends = models.k.cumsum()
    middles = ends - np.count_nonzero(is_subtracted, axis=1)
    texts = []
    for start, middle, end in zip((ends - models.k).tolist(), middles.tolist(), ends.tolist(), strict=True):
        added = "".join(terms[start:middle]).removeprefix(" + ")
        subtracted = "".join(terms[middle:end])
        body = (
            f"({added}) / ({subtracted.removeprefix(' + ')} + {epsilon})"
            if are_ratios
            else (added + subtracted).lstrip()
        )
        texts.append(f"score = {body}{meaning}")
    return texts


def _term(gene: int, pool: Pool, data_type: str, in_ratio: bool) -> str:
    """Such as ` + 2*present(a)`."""
    feature = feature_of(gene)
    coefficient = coefficient_of(gene)
    value = quoted(pool.names[feature])
    if data_type == "zscore":
        centre = float(pool.centre[feature])
        value = f"({value} {'-' if centre >= 0 else '+'} {abs(centre)!r})/{float(pool.spread[feature])!r}"
    elif data_type != "raw":
        value = f"{'present' if data_type == 'prev' else 'logged'}({value})"
    factor = f"{abs(coefficient)}*" if abs(coefficient) > 1 else ""
    return f" {'+' if coefficient > 0 or in_ratio else '-'} {factor}{value}"
