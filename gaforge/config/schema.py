"""A whole parameter file."""

from typing import Any, get_origin

from pydantic import Field

from gaforge.config.common import Cv, Data, General
from gaforge.config.section import Section
from gaforge.config.signature import Aco, Beam, Ga, Ils, Importance, Lasso, Mcmc, Sa, Stable, Voting
from gaforge.config.tabular import Partition, Resc, Select


class Config(Section):
    general: General = Field(default_factory=General)
    data: Data = Field(default_factory=Data)
    cv: Cv = Field(default_factory=Cv)
    stable: Stable = Field(default_factory=Stable)
    ga: Ga = Field(default_factory=Ga)
    beam: Beam = Field(default_factory=Beam)
    sa: Sa = Field(default_factory=Sa)
    ils: Ils = Field(default_factory=Ils)
    aco: Aco = Field(default_factory=Aco)
    lasso: Lasso = Field(default_factory=Lasso)
    mcmc: Mcmc = Field(default_factory=Mcmc)
    voting: Voting = Field(default_factory=Voting)
    importance: Importance = Field(default_factory=Importance)
    select: Select = Field(default_factory=Select)
    partition: Partition = Field(default_factory=Partition)
    resc: Resc = Field(default_factory=Resc)

    @property
    def has_studies(self) -> bool:
        return bool(self.cv.study or self.data.more_tables)

    @property
    def has_time(self) -> bool:
        return self.data.time.casefold() not in ("", "none")

    def for_values(self, has_negatives: bool, missing: str) -> "Config":
        """With the defaults that depend on what a signature's table holds."""
        if self.general.task != "signature":
            return self
        general = self.general.model_copy()
        if has_negatives and "log" in general.data_type and "data_type" not in general.model_fields_set:
            general.data_type = ["raw", "zscore"]
        return self.model_copy(update={"general": general, "data": self.data.model_copy(update={"missing": missing})})

    def value(self, dotted: str) -> Any:
        section, name = dotted.split(".")
        return getattr(getattr(self, section), name)

    def plain(self) -> dict[str, dict[str, Any]]:
        """Every key that the task reads, with its value."""
        values = self.model_dump(by_alias=True)
        return {name: {key: values[name][key] for key in keys} for name, keys in keys_of(self.general.task).items()}


SECTIONS: dict[str, Any] = {name: field.annotation for name, field in Config.model_fields.items()}
_COMMON = ("general", "data", "cv")
_TABULAR = ("select", "partition", "resc")


def fields_of(section: str) -> dict[str, Any]:
    return {field.alias or name: field for name, field in SECTIONS[section].model_fields.items()}


def is_list_key(dotted: str) -> bool:
    section, _, name = dotted.partition(".")
    fields = fields_of(section) if section in SECTIONS else {}
    return name in fields and get_origin(fields[name].annotation) is list


def keys_of(task: str) -> dict[str, list[str]]:
    """The sections and keys that a task reads."""
    if task == "signature":
        return {name: list(fields_of(name)) for name in SECTIONS if name not in _TABULAR}
    return {
        name: [key for key, field in fields_of(name).items() if not field.json_schema_extra]
        for name in (*_COMMON, task)
    }
