"""The searches. Each module has `search(scorer, settings, context) -> Found`, where the settings are its section."""

from typing import NamedTuple

from gaforge.targets import OutcomeKind


class Search(NamedTuple):
    module: str
    serves: tuple[OutcomeKind, ...] = ("binary", "continuous")


SEARCHES = {
    "stable": Search("stable.search", ("binary", "multiclass", "continuous", "survival")),
    "ga": Search("ga.search"),
    "beam": Search("beam"),
    "sa": Search("local.sa"),
    "ils": Search("local.ils"),
    "aco": Search("local.aco"),
    "lasso": Search("lasso"),
    "mcmc": Search("mcmc.search"),
}
