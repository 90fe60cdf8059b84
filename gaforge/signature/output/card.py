"""A score card as people read it. Every constant is printed in full, so the card is the model."""

import numpy as np

from gaforge.arrays import Array, Columns
from gaforge.data.dataset import Dataset
from gaforge.data.names import quoted
from gaforge.signature.findings import Card, CardRow
from gaforge.signature.models.scales import LIMIT, Standard
from gaforge.signature.models.scorecard import Scorecard
from gaforge.signature.searches.stable.cards import FoundCard
from gaforge.stats.rounding import rounded
from gaforge.targets.rules import score_titles, signed

_LOOKUP_QUANTILES = (0.02, 0.15, 0.3, 0.5, 0.7, 0.85, 0.98)


def data_type(card: Scorecard) -> str:
    return "zscore" if card.scale.floor is None else "log"


def value_in_words(card: Scorecard) -> str:
    scale = card.scale
    if not isinstance(scale, Standard):
        return (
            f"value = ln(x / typical). An x of 0 counts as {scale.floor!r} × the geometric mean of x / typical over the "
            "card's other features that are not 0. If all are 0, so is the score."
        )
    deviation = "(x - typical)" if scale.floor is None else f"ln((x + {scale.floor!r}) / typical)"
    return f"value = {deviation} / spread, kept from {-LIMIT} to {LIMIT}"


def formula(card: Scorecard, score_names: list[str]) -> str:
    """On one line. That of a balance holds where none of its features is 0."""
    scale = card.scale
    terms = []
    for place, feature in enumerate(map(quoted, card.used_features())):
        typical = scale.typical[place]
        if not isinstance(scale, Standard):
            terms.append(f"ln({feature}/{typical!r})")
        else:
            deviation = (
                f"({feature} {signed(-typical)})"
                if scale.floor is None
                else f"ln(({feature} + {scale.floor!r})/{typical!r})"
            )
            terms.append(f"clip({deviation}/{scale.spread[place]!r})")
    sums = []
    for title, points in zip(score_titles(score_names), card.points, strict=True):
        body = " ".join(f"{signed(weight)}*{term}" for weight, term in zip(points, terms, strict=True) if weight)
        sums.append(f"{title} = {body.removeprefix('+ ') or 0}")
    return "; ".join(sums) + (
        f", where clip(x) = min(max(x, {-LIMIT}), {LIMIT})" if isinstance(scale, Standard) else ""
    )


def described_card(found: FoundCard, names: list[str], train: Dataset, labels: list[str]) -> Card:
    """`names` are the pool's features, and `labels` the classes as they are shown."""
    card = found.card
    target = train.target
    scale = card.scale.take(range(card.k))
    cells = scale.cells(train)
    points = np.array(card.points)
    masks = {name: mask for name, mask in target.contrast_masks().items() if mask.any()}
    rows = [
        CardRow(
            feature=names[feature],
            points=points[:, place].tolist(),
            typical=scale.typical[place],
            spread=scale.spread[place] if isinstance(scale, Standard) else None,
            direction=target.lean_words(points[:, place]),
            medians=[float(rounded(np.median(cells[place, mask]), digits=4)) for mask in masks.values()],
            selection_frequency=found.frequency[feature],
            confirmed=feature in found.confirmed,
            substitutes=[names[other] for other in found.substitutes[place]],
        )
        for place, feature in enumerate(found.features[: card.k].tolist())
    ]
    scores = _round_scores(card.scores(train)[0])
    meanings = {title: values.tolist() for title, values in card.rule.lookup(scores, labels, target.name).items()}
    lookup = {"score": scores.tolist()} | meanings if meanings else {}
    return Card(rows, target.score_names, list(masks), scale.floor, value_in_words(card), lookup)


def _round_scores(scores: Array) -> Array:
    return np.unique(rounded(np.quantile(scores, _LOOKUP_QUANTILES), like=scores.std() / 2, digits=1))


def card_table(card: Card) -> Columns:
    rows = card.rows
    titles = [f"points_{name}" for name in card.scores] or ["points"]
    return {
        "feature": [row.feature for row in rows],
        **{title: [row.points[place] for row in rows] for place, title in enumerate(titles)},
        "floor": [card.floor] * len(rows),
        "typical": [row.typical for row in rows],
        "spread": [row.spread for row in rows],
        "direction": [row.direction for row in rows],
        **{f"median_{name}": [row.medians[place] for row in rows] for place, name in enumerate(card.contrasts)},
        "selection_frequency": [row.selection_frequency for row in rows],
        "confirmed": [int(row.confirmed) for row in rows],
        "substitutes": [" ".join(map(quoted, row.substitutes)) for row in rows],
    }
