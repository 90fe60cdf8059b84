"""The base of everything that model.json holds."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


def expect(condition: object, what: str) -> None:
    """For validators: kernels trust these shapes, so a damaged file must stop here."""
    if not condition:
        raise ValueError(what)
