"""What a table means. It is settled once, on the training table, and holds for every later one."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from gaforge.config.common import Kind, Parents, Rank
from gaforge.data import units
from gaforge.data.dataset import Dataset
from gaforge.data.dates import DateOrder
from gaforge.data.names import positions
from gaforge.data.units import Units
from gaforge.stored import Stored, expect

Role = Literal[
    "id",
    "ignored",
    "annotation",
    "date",
    "group",
    "time",
    "covariate",
    "weight",
    "exposure",
    "study",
    "stand-in",
    "summary",
    "bookkeeping",
]
Missing = Literal["refuse", "zero", "median", "low"]
Topic = Literal["orientation", "id", "target", "time", "classes", "kind", "rank", "group_by", "order_by", "study"]


class Aside(Stored):
    """A column that is no feature, or a row that is no sample."""

    name: str
    role: Role
    reason: str
    is_row: bool = False


class Reading(Stored):
    omics: bool
    """Whether the table is a signature's: numbers of one kind."""
    format: str = ""
    sheet: str = ""
    decimal_comma: bool = False
    missing_marks: list[str] = []
    features_in_rows: bool = False
    id: str = ""
    target: str = ""
    classes: list[str] | None = None
    label_sets: list[list[str]] | None = None
    """The labels of each class, if not just its name; for survival, those of the censored and of the events."""
    time: str | None = None
    """The column of follow-up times."""
    counts: bool = False
    """Whether the target is for a Poisson model."""
    exposure: str | None = None
    set_aside: list[Aside] = []
    group_by: str | None = None
    group_columns: list[str] = []
    """All that gave groups; `group_by` is the first."""
    order_by: str | None = None
    study: str | None = None
    weight: str | None = None
    covariates: list[str] = []
    text_covariates: list[str] = []
    typical_covariates: dict[str, float] = {}
    """Of the others, as `typical`."""

    columns: list[str] = []
    """Those that are features, before any summing."""
    levels: dict[str, list[str]] = {}
    """Of each text column."""
    affixes: dict[str, str] = {}
    """Of each column whose numbers carry a unit, such as #kg."""
    dates: dict[str, DateOrder] = {}
    """The features that are dates, which count in days."""

    kind: Kind = "values"
    units: Units | None = None
    """Those that the models take. For other kinds than abundances, what the values would be if they were shares."""
    normalize: bool = False
    missing: Missing = "median"
    has_negatives: bool = False
    has_decimals: bool = True
    rank: Rank | None = None
    parents: Parents | None = None
    """None if no taxon stood beside its own parts."""
    needs_taxonomy: bool = False
    """Whether the columns that were summed to a rank are no lineages themselves, as ASVs are not."""
    origins: dict[str, str] = {}
    """A feature that is shown with its taxon -> its name in the table."""
    n_features: int = 0
    n_dropped: int = 0
    """The features that only some of several tables had."""
    shares: dict[str, float] = {}
    """For abundances: each feature's share of all that the table held."""
    reasons: dict[Topic, str] = {}

    features: list[str] = []
    """Those that the saved models need."""
    typical: list[float] = []
    """Each needed feature's median where it is above zero."""
    needs_totals: bool = True
    """False for a model that no factor on a whole sample changes."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        expect(len(self.typical) == len(self.features), "typical values do not match the features")
        expect(len(set(self.features)) == len(self.features), "a feature is named twice")
        expect(self.classes is None or len(self.classes) >= 2, "fewer than two classes")
        has_sets = self.label_sets is not None
        expect(len(self.label_sets or ()) == 2 if has_sets else not self.time, "the sets of labels are not two")
        expect(self.units or not self.is_abundance, "abundances without units")
        return self

    @property
    def is_format_1(self) -> bool:
        """Such a model did not record its table's columns."""
        return not self.columns

    @property
    def is_abundance(self) -> bool:
        return self.kind in ("counts", "relative")

    def needing(self, features: Sequence[str], train: Dataset) -> Self:
        typical = units.typical_values(train.X, positions(features, train.features)) if features else []
        return self._for(features, typical)

    def narrowed(self, features: Sequence[str]) -> Self:
        return self._for(features, [self.typical[place] for place in positions(features, self.features)])

    def _for(self, features: Sequence[str], typical: list[float]) -> Self:
        levels = {name: self.levels[name] for name in features if name in self.levels}
        origins = {name: self.origins[name] for name in features if name in self.origins}
        return self.model_copy(
            update={"features": list(features), "typical": typical, "levels": levels, "origins": origins}
        )

    def in_table_names(self) -> Self:
        return self.model_copy(update={"features": [self.origins.get(name, name) for name in self.features]})
