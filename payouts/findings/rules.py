"""A task's `scope` and `lint`."""

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

from arena.templates import render

RULES = Path(__file__).parents[1] / "prompts" / "rules.md"
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


def with_rules(brief: str, scope: list[str], lint: list[str]) -> str:
    """An entrant is held only to what it is told."""
    return render(RULES, brief=brief, scope=scope, lint=lint).strip() if scope or lint else brief
