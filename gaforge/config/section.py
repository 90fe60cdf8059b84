"""What all sections of a parameter file share: forgiving spellings and field types."""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

SYNONYMS = {
    "binary": "bin",
    "ternary": "ter",
    "prevalence": "prev",
    "z": "zscore",
    "standardized": "zscore",
    "blaise": "wald_continuity",
    "combinatorial": "LimitedExhaustive",
    "incremental": "ParallelForward",
    "g_means": "g_mean",
    "warning": "warn",
}


def folded(word: str) -> str:
    """Spellings that differ in case, hyphens or underscores mean the same."""
    return word.strip().casefold().replace("-", "").replace("_", "")


def choices_of(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in choices_of(part))


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def as_list(value: Any) -> list[Any]:
    items = _split_commas(value)
    return list(items) if isinstance(items, list | tuple) else [items]


CommaList = BeforeValidator(_split_commas)
Names = Annotated[list[str], CommaList]
Percent = Annotated[float, Field(ge=0, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Alpha = Annotated[float, Field(gt=0, lt=1)]
Weight = Annotated[float, Field(ge=0, le=1e12)]
Positive = Annotated[float, Field(gt=0, le=1e12)]
Count = Annotated[int, Field(ge=0, le=10**9)]
PositiveCount = Annotated[int, Field(ge=1, le=10**9)]
Folds = Annotated[int, Field(ge=2, le=10_000)]
IntervalMethod = Literal["wald", "wald_continuity", "wilson", "agresti_coull", "clopper_pearson"]


def key(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def signature_key(default: Any, description: str, **limits: Any) -> Any:
    """A key of a common section that the other tasks do not read."""
    return key(default, f"Signature: {description}", json_schema_extra={"task": "signature"}, **limits)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, populate_by_name=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _respell_choices(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        spellings = {folded(choice): choice for choice in choices_of(annotation)}
        if not spellings:
            return value
        spellings |= {folded(word): choice for word, choice in SYNONYMS.items() if choice in spellings.values()}

        def respell(word: Any) -> Any:
            return spellings.get(folded(word), word) if isinstance(word, str) else word

        if get_origin(annotation) is list and isinstance(words := _split_commas(value), list | tuple):
            return list(dict.fromkeys(respell(str(word)) for word in words))
        return respell(value)


class Settings(Section):
    """Of one search, which gets them in place of the whole configuration."""

    model_config = ConfigDict(frozen=True)
