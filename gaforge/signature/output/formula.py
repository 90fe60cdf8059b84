"""Models -> formulas that reproduce their scores."""

import numpy as np

from gaforge.data.names import quoted
from gaforge.signature.genome.genes import coefficient_of, feature_of
from gaforge.signature.genome.population import RATIO, Models
from gaforge.signature.scoring.pool import Pool

_NEGATIVE = 2**30  # added to a gene, it sorts the subtracted features last


class _Terms(dict[int, str]):
    """Gene -> its text, such as ` + 2*present(a)`, for one data type."""

    def __init__(self, pool: Pool, data_type: str, ratio: bool) -> None:
        self.pool, self.data_type, self.ratio = pool, data_type, ratio

    def __missing__(self, key: int) -> str:
        feature = feature_of(key % _NEGATIVE)
        coefficient = coefficient_of(key)
        value = quoted(self.pool.names[feature])
        if self.data_type == "zscore":
            centre, spread = float(self.pool.centre[feature]), float(self.pool.spread[feature])
            value = f"({value} {'-' if centre >= 0 else '+'} {abs(centre)!r})/{spread!r}"
        elif self.data_type != "raw":
            value = f"{'present' if self.data_type == 'prev' else 'logged'}({value})"
        factor = f"{abs(coefficient)}*" if abs(coefficient) > 1 else ""
        self[key] = f" {'+' if coefficient > 0 or self.ratio else '-'} {factor}{value}"
        return self[key]


def formulas(models: Models, pool: Pool) -> list[str]:
    epsilon = repr(pool.epsilon)
    meanings = {
        "prev": f", where present(x) = 1 if x > {epsilon} else 0",
        "log": f", where logged(x) = ln(max(x, {epsilon})/{epsilon})",
    }
    terms = {
        (name, ratio): _Terms(pool, name, ratio).__getitem__ for name in pool.data_types for ratio in (False, True)
    }
    negative = models.subtracted
    ordered = np.sort(np.where(negative, models.genes | _NEGATIVE, models.genes), axis=1)
    added = models.k - np.count_nonzero(negative, axis=1)
    texts = []
    for row, k, plus, language, data_type in zip(
        ordered, models.k.tolist(), added.tolist(), models.language.tolist(), models.data_type.tolist(), strict=True
    ):
        name, genes = pool.data_types[data_type], row[:k].tolist()
        term = terms[name, language == RATIO]
        first, second = "".join(map(term, genes[:plus]))[3:], "".join(map(term, genes[plus:]))
        body = f"({first}) / ({second[3:]} + {epsilon})" if language == RATIO else (first + second).lstrip()
        texts.append(f"score = {body}{meanings.get(name, '')}")
    return texts
