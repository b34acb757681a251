"""Who competes, and within what limits."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from arena.errors import suggest
from arena.identity import identify
from arena.settings import Settings

BASELINES = ("idle", "reference", "first", "last", "longest", "random", "tuner", "rewriter", "breaker")


def check_name(name: str) -> str:
    if not 0 < len(name) <= 80 or not name.isprintable() or name != name.strip():
        raise ValueError("a name is 1 to 80 printable characters, with no space at either end.")
    return name


class Limits(Settings):
    """For one attempt."""

    steps: int = Field(30, gt=0)
    usd: float | None = Field(None, gt=0, le=10**6)
    minutes: float = Field(20.0, gt=0, le=10**4)
    command_minutes: float = Field(5.0, gt=0)

    @property
    def definition(self) -> dict[str, Any]:
        """Defaults are left out, so that a new key changes no id. A default must therefore never change."""
        return self.model_dump(exclude_defaults=True)


class Price(Settings):
    """Dollars per million tokens."""

    input: float = Field(ge=0, le=10**6)
    output: float = Field(ge=0, le=10**6)


class Entrant(Settings):
    name: Annotated[str, AfterValidator(check_name)]
    baseline: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    tools: bool = True  # off: the model writes fenced bash blocks

    @field_validator("baseline")
    @classmethod
    def _known_baseline(cls, name: str) -> str:
        if name not in BASELINES:
            raise ValueError(f"there is no baseline {name!r}. {suggest(name, BASELINES)}")
        return name

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.model is None) == (self.baseline is None):
            raise ValueError(f"give {self.name!r} either a `model` or a `baseline`.")
        if self.baseline and (extra := self.model_fields_set - {"name", "baseline"}):
            raise ValueError(f"{self.name!r} is a baseline, so remove `{min(extra)}`.")
        return self

    @property
    def definition(self) -> dict[str, Any]:
        """What decides how it behaves. Defaults are left out, so that a new key changes no id."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"api_key_env", "price"})

    @property
    def id(self) -> str:
        return identify(self.definition)
