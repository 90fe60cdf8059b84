"""Commented parameter files, generated from the fields."""

import textwrap
from typing import Any

import yaml

from gaforge.config.load import make_config
from gaforge.config.schema import fields_of
from gaforge.config.section import choices_of

_EXAMPLE_FILES = {"signature": {"data.X": "X.tsv", "data.y": "y.tsv", "general.algo": "stable"}}
_MAIN_KEYS = {
    "signature": (
        *("general.algo", "general.language", "general.data_type"),
        *("data.y", "data.positive_class", "stable.k_max"),
    ),
    "resc": (
        "data.target",
        "data.ignore",
        "resc.variants",
        "resc.classifier",
        "resc.false_negative_cost",
        "resc.export",
    ),
    "partition": (
        "data.target",
        "data.ignore",
        "partition.max_centroids",
        "partition.distance",
        "partition.class_weight",
    ),
    "select": (
        "data.target",
        "data.ignore",
        "select.model",
        "select.fitness_function",
        "select.max_features",
        "select.keep",
    ),
}
_ALWAYS = ("general.task", "general.seed", "general.cv", "data.X", "data.Xtest", "data.holdout_ratio")


def describe(section: str, name: str) -> str:
    field = fields_of(section)[name]
    choices = choices_of(field.annotation)
    return field.description + (f" Choices: {', '.join(choices)}." if choices else "")


def as_labels(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=1000).strip()[1:-1]


def template(task: str, every_key: bool = False) -> str:
    files = _EXAMPLE_FILES.get(task, {"data.X": "data.csv"})
    config = make_config({"general.task": task, "general.seed": 42, "general.cv": True} | files)
    lines = [f"# Run with: gaforge run FILE. `gaforge init {task} --all` lists every key."]
    for section, values in config.plain().items():
        names = [name for name in values if every_key or f"{section}.{name}" in (*_ALWAYS, *_MAIN_KEYS[task])]
        lines += ["", f"{section}:"] if names else []
        for name in names:
            lines += textwrap.wrap(describe(section, name), 110, initial_indent="  # ", subsequent_indent="  # ")
            follows_the_table = f"{section}.{name}" == "general.data_type"
            lines.append(f"  {name}: {as_labels(None if follows_the_table else values[name])}")
    return "\n".join(lines) + "\n"
