"""What an earlier release stored -> today's format."""

from typing import Any, Literal

from gaforge.config import Config
from gaforge.config.common import Kind, Rank
from gaforge.data.encoding import Encoder
from gaforge.io.reading import Reading
from gaforge.runs.display import class_names, shown
from gaforge.stored import Stored
from gaforge.targets.rules import Line, Logistic, Rule, Softmax, Threshold


class _TableOfFormat1(Stored):
    omics: bool
    target: str
    classes: list[str] | None
    id: str
    features_in_rows: bool
    decimal_comma: bool
    missing: Literal["refuse", "zero", "median"]
    n_features: int
    scale: Literal["fractions", "percentages", "counts", "other"]
    normalize: bool
    taxonomic_rank: Rank | None
    features: list[str] = []
    text_features: list[str] = []
    typical: list[float] = []


class _ModelOfFormat1(Stored):
    format_version: int
    gaforge_version: str
    task: str
    table: _TableOfFormat1
    models: dict[str, dict[str, Any]]


def migrated_model(plain: dict[str, Any]) -> dict[str, Any]:
    if plain["format_version"] == 1:
        plain = _with_reading(plain)
    for version, migrate in ((3, _with_rule), (4, _with_members)):
        if plain["format_version"] < version:
            plain = plain | {"models": {name: migrate(model) for name, model in plain["models"].items()}}
    return plain


def _with_members(model: dict[str, Any]) -> dict[str, Any]:
    """In format 4 a network is one kind of member of a Re-SC model."""
    if model["kind"] != "networks":
        return model
    members = [network | {"kind": "network"} for network in model["networks"]]
    return {name: part for name, part in model.items() if name != "networks"} | {"kind": "members", "members": members}


def _with_rule(model: dict[str, Any]) -> dict[str, Any]:
    """Format 3 has a rule in each model that can serve several kinds of outcome."""
    model = dict(model)
    rule: Rule
    if model["kind"] == "signature":
        model.pop("judged_by", None)
        formula = model["panel"]["formulas"][0]
        if line := model.pop("line", None):
            rule = Line(slope=line[0], intercept=line[1])
        else:
            rule = Threshold(threshold=formula["threshold"], rejects=formula.get("rejects"))
    elif model["kind"] == "committee":
        threshold = model.pop("threshold")
        rule = Line() if threshold is None else Logistic(threshold=threshold)
    elif model["kind"] == "linear":
        count = model.pop("classes")
        rule = Softmax(slopes=[1.0] * count, intercepts=[0.0] * count) if count else Line()
    else:
        return model
    return model | {"rule": rule.model_dump()}


def migrated_summary(plain: dict[str, Any], config: Config) -> dict[str, Any]:
    """Before format 3 the outcome went by the number of classes, and the first metric listed was the leading one."""
    if plain["format_version"] >= 3:
        return plain
    classes = plain["classes"]
    best = plain["best"]
    measured = [metrics for metrics in (plain["cv"], best["test"], best["train"]) if metrics]
    chance = {"auc": 0.5, "balanced_accuracy": 0.5, "r2": 0.0, "pearson": 0.0, "spearman": 0.0}
    if classes:
        chance["accuracy"] = plain["commonest_class_share"]
    if plain["task"] == "signature":
        rejects = None if best.get("reject_from") is None else (best["reject_from"], best["reject_to"])
        rule = (
            Threshold(threshold=best["threshold"], rejects=rejects)
            if classes
            else Line(slope=best["slope"], intercept=best["intercept"])
        )
        best = best | {"rule": rule.in_words(class_names(classes, config), shown(plain["target"]))}
    return plain | {
        "outcome": "continuous" if not classes else "binary" if len(classes) == 2 else "multiclass",
        "leading_metrics": [next(iter(metrics)) for metrics in measured],
        "chance": chance,
        "best": best,
    }


def _with_reading(plain: dict[str, Any]) -> dict[str, Any]:
    """Format 2 has a Reading in place of format 1's description of the table."""
    old = _ModelOfFormat1.model_validate(plain)
    encoders = [Encoder.model_validate(model["encoder"]) for model in old.models.values() if "encoder" in model]
    return old.model_dump(exclude={"table"}) | {"format_version": 2, "reading": _reading(old.table, encoders)}


def _reading(table: _TableOfFormat1, encoders: list[Encoder]) -> Reading:
    columns = {column.name: column for encoder in encoders for column in encoder.columns}
    medians = [abs(columns[name].fill) if name in columns else 0.0 for name in table.features]
    kind: Kind = "counts" if table.normalize or table.scale == "counts" else "relative"
    return Reading(
        **table.model_dump(exclude={"missing", "scale", "taxonomic_rank", "text_features", "typical"}),
        levels={
            name: sorted({*column.levels, *column.others} - {""})
            for name, column in columns.items()
            if column.levels is not None
        },
        kind="values" if table.scale == "other" else kind,
        units=None if table.scale == "other" else table.scale,
        missing=table.missing if table.omics else "median",
        rank=table.taxonomic_rank,
        typical=table.typical if table.omics else medians,
    )
