"""Renders the texts that entrants read. They are Jinja files beside the code that uses them."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)


@cache
def _load(path: Path) -> Template:
    return JINJA.from_string(path.read_text("utf-8"))


def render(path: Path, **values: object) -> str:
    return _load(path).render(values)
