"""Defines the settings in [[judges]], [review] and rubric.toml."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from arena.entrant import VARIANT_KEYS, Entrant
from arena.files.toml import Settings, TomlFile
from arena.ids import check_name
from payouts.judging.families import check_family
from payouts.judging.outcomes import JUDGE
from payouts.source.text import squeezed

DEFAULT_RUBRIC = Path(__file__).parent / "prompts" / "rubric.toml"
NOT_FOR_JUDGES = {"baseline", "agent", "command", "mounts", "env", "tools", "formerly", *VARIANT_KEYS}

Family = Annotated[str, AfterValidator(check_family)]


class Judge(Entrant):
    """A judge's model is called, priced and identified in the same way as an entrant's."""

    model: str
    family: Family | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if extra := self.model_fields_set & NOT_FOR_JUDGES:
            raise ValueError(f"{self.name!r} is a judge, so remove `{min(extra)}`.")
        return self

    @property
    def definition(self) -> dict[str, Any]:
        return {key: value for key, value in super().definition.items() if key != "family"} | {"role": JUDGE}

    @property
    def label(self) -> str:
        """Returns the name to show wherever entrants' names are shown too."""
        return f"{JUDGE}: {self.name}"


class ReviewSettings(Settings):
    patches: Literal["all", "paid", "none"] = "all"
    rubric: str | None = None  # a file, for the tasks that have none of their own
    families: dict[str, Family] = Field({})  # by entrant's name


def check_criteria(criteria: dict[str, str]) -> dict[str, str]:
    if not 1 <= len(criteria) <= 20:
        raise ValueError('give 1 to 20, each as: name = "What it asks."')
    if len({criterion_key(check_name(name)) for name in criteria}) < len(criteria):
        raise ValueError("two names differ only in case or spacing. Rename one.")
    if bad := [name for name, text in criteria.items() if not 0 < len(text.strip()) <= 2000]:
        raise ValueError(f"say in 1 to 2,000 characters what {bad[0]!r} asks.")
    return {name: text.strip() for name, text in criteria.items()}


class Rubric(Settings):
    criteria: Annotated[dict[str, str], AfterValidator(check_criteria)]  # what each one asks, by its name


def criterion_key(name: str) -> str:
    """Normalises a criterion's name, because models write `Test quality` for `test_quality`."""
    return squeezed(re.sub("[_-]", " ", name.casefold()))


def read_rubric(path: Path) -> dict[str, str]:
    return TomlFile.read(path).parse(Rubric).criteria
