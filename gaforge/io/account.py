"""A Reading in words: what `inspect` prints, what a run opens with, and `reading` in summary.json."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from gaforge.data.dataset import Dataset
from gaforge.errors import listing, printable
from gaforge.io.reading import Aside, Reading, Topic
from gaforge.io.roles import HOLDS_TEXT

_FLAGS: dict[Topic, str] = {
    "orientation": "--set data.features_in_rows",
    "id": "--id",
    "target": "--target",
    "time": "--time",
    "classes": "--positive-class",
    "kind": "--kind",
    "rank": "--rank",
    "group_by": "--group-by",
    "study": "--study",
    "order_by": "--order-by",
}
_MOST_LISTED = 1000


class Finding(NamedTuple):
    topic: str
    value: str
    reason: str = ""
    flag: str = ""
    """The one that changes it."""


def _annotation_titles(data: Dataset) -> list[str]:
    return sorted(title for title, cells in data.annotations.items() if title and cells != data.samples)


def _study_sizes(data: Dataset) -> dict[str, int]:
    return {} if data.design.studies is None else dict(sorted(Counter(data.design.studies.tolist()).items()))


def _facts(reading: Reading, data: Dataset) -> list[Finding]:
    found = []
    if sizes := _study_sizes(data):
        studies = listing((f"{name} ({size:,})" for name, size in sizes.items()), 20)
        found.append(Finding("studies", studies, reading.reasons["study"], "--study"))
    if data.covariates is not None:
        gaps = np.count_nonzero(np.isnan(data.covariates.X), axis=0)
        kinds = ["text" if name in reading.text_covariates else "numbers" for name in reading.covariates]
        described = zip(reading.covariates, kinds, gaps, strict=True)
        names = listing(
            (f"{name} ({kind}{f', {count:,} gaps' if count else ''})" for name, kind, count in described), 20
        )
        found.append(Finding("covariates", names, flag="--adjust"))
    if reading.weight:
        worth = data.labelled().target.worth
        found.append(
            Finding("weights", f"{reading.weight}, which make the samples worth {worth:,.0f}", flag="--weight")
        )
    return found


def _flag_for(aside: Aside) -> str:
    flags = {"ignored": "--ignore", "group": "--group-by", "time": "--time"}
    flags |= {"covariate": "--adjust", "weight": "--weight", "study": "--study", "exposure": "--exposure"}
    return flags.get(aside.role, "" if aside.is_row else "--use")


def as_plain(reading: Reading, data: Dataset) -> dict[str, Any]:
    return {
        "format": reading.format,
        "sheet": reading.sheet or None,
        "orientation": "features in rows" if reading.features_in_rows else "samples in rows",
        "samples": len(data),
        "features": reading.n_features,
        "text_features": sorted(data.levels),
        "id": reading.id or None,
        "target": reading.target or None,
        "outcome": data.target.kind if len(data.target.known) else None,
        "time": reading.time,
        "classes": reading.classes,
        "label_sets": reading.label_sets,
        "class_sizes": data.target.sizes(),
        "set_aside": [
            aside.model_dump(exclude={"is_row"}) | {"flag": _flag_for(aside)}
            for aside in reading.set_aside[:_MOST_LISTED]
        ],
        "annotations": _annotation_titles(data),
        "kind": reading.kind,
        "divided_by_totals": reading.normalize,
        "rank": reading.rank,
        "group_by": reading.group_by,
        "groups": _group_count(data),
        "order_by": reading.order_by,
        "study": reading.study,
        "studies": _study_sizes(data),
        "dropped_features": reading.n_dropped,
        "covariates": reading.covariates,
        "weight": reading.weight,
        "reasons": {
            topic: {"reason": reason, "flag": _FLAGS[topic]} for topic, reason in sorted(reading.reasons.items())
        },
    }


def findings(reading: Reading, data: Dataset) -> list[Finding]:
    def about(topic: Topic, value: str, title: str = "") -> Finding:
        return Finding(title or topic, value, reading.reasons.get(topic, ""), _FLAGS[topic])

    sheet = f", sheet '{reading.sheet}'" if reading.sheet else ""
    text = f", of which text: {listing(data.levels)}" if data.levels else ""
    has_target = not np.isnan(data.y).all()
    found = [
        Finding(
            "format", reading.format + sheet + ", decimal comma" * reading.decimal_comma, flag="--sheet" * bool(sheet)
        ),
        about("orientation", "features in rows" if reading.features_in_rows else "samples in rows"),
        Finding("samples", f"{len(data):,}"),
        about("id", reading.id or listing(data.samples[:3]) + ", …", "sample ids"),
        Finding("features", f"{reading.n_features:,}{text}", flag="--ignore, --use"),
        about("target", (reading.target or "unnamed") if has_target else "none"),
    ]
    if reading.time:
        found.append(about("time", reading.time))
    if has_target:
        found.append(Finding("classes", data.target.in_words(), _sides(reading), _FLAGS["classes"]))
    found += [Finding("set aside", names, aside.reason, _flag_for(aside)) for names, aside in _by_reason(reading, 20)]
    if titles := _annotation_titles(data):
        found.append(Finding("annotations", listing(titles, 20)))
    if reading.omics:
        found += [about("kind", _kind(reading)), about("rank", reading.rank or "none")]
    return [
        *found,
        *_facts(reading, data),
        about("group_by", _groups(data), "groups"),
        about("order_by", reading.order_by or "none", "time order"),
    ]


def _sides(reading: Reading) -> str:
    if not reading.label_sets:
        return "the second is the positive one" * (len(reading.classes or ()) == 2)
    names = reading.classes or ("censored", "event")
    return "; ".join(f"{name}: {listing(labels)}" for name, labels in zip(names, reading.label_sets, strict=True))


def findings_text(found: list[Finding], omics: bool) -> str:
    lines = [
        f"Read as {'a signature table' if omics else 'a table for select, partition or resc'}; --task changes that."
    ]
    for topic, value, reason, flag in found:
        why = f" ({reason})" if reason else ""
        lines.append(f"{topic:<12} {value}{why}{f'  [{flag}]' if flag else ''}")
    return printable("\n".join(lines)) + "\n"


def _group_count(data: Dataset) -> int | None:
    return None if data.design.groups is None else len(np.unique(data.design.groups))


def _groups(data: Dataset) -> str:
    count = _group_count(data)
    return "none" if count is None else f"{count:,}"


def _kind(reading: Reading) -> str:
    if reading.normalize:
        return f"{reading.kind}, divided by each sample's total"
    return f"relative, as {reading.units}".replace("_", " ") if reading.kind == "relative" else reading.kind


def _by_reason(reading: Reading, most: int) -> list[tuple[str, Aside]]:
    alike = defaultdict(list)
    for aside in reading.set_aside:
        alike[aside.reason].append(aside)
    return [(listing((aside.name or "(unnamed)" for aside in group), most), group[0]) for group in alike.values()]


def opening_lines(reading: Reading, data: Dataset, source: str) -> list[str]:
    orientation = "features in rows" if reading.features_in_rows else "samples in rows"
    id_note = f", ids in '{reading.id}'" if reading.id else ""
    lines = [f"{source}: {len(data):,} samples and {reading.n_features:,} features ({orientation}{id_note})."]
    target = f"Target: '{reading.target}'." if reading.target else "Target: the label file's only column."
    lines.append(f"{target} {data.target.introduction()}".strip())
    if reading.label_sets and reading.label_sets != [["0"], ["1"]]:
        lines.append(f"Labels ({_sides(reading)}).")
    if reading.omics:
        rank = f" Rank: {reading.rank}." if reading.rank else ""
        lines.append(f"Values: {_kind(reading)} ({reading.reasons['kind']}; --kind changes that).{rank}")
    if data.levels:
        lines.append(f"Text columns, taken as categories: {listing(data.levels)}.")
    if reading.affixes:
        lines.append(f"Read as numbers without their unit: {listing(reading.affixes)}.")
    for names, aside in _by_reason(reading, 6):
        if aside.role in ("group", "time", "covariate", "weight", "study", "exposure"):
            continue
        undo = "; --use makes it a feature" if _flag_for(aside) == "--use" else ""
        undo = "; --adjust makes it a covariate" if aside.reason == HOLDS_TEXT else undo
        lines.append(f"Set aside: {names} ({aside.reason}{undo}).")
    lines += [f"{found.topic.capitalize()}: {found.value}." for found in _facts(reading, data)]
    if data.design.groups is not None:
        lines.append(
            f"Rows stay together in {_groups(data)} groups ({reading.reasons['group_by']}); --group-by none turns that off."
        )
    if reading.order_by:
        lines.append(
            f"Time order: '{reading.order_by}' ({reading.reasons['order_by']}). Every split trains on the past and "
            "tests on what follows; --order-by none turns that off."
        )
    return lines
