"""The texts that entrants read, kept as Jinja files beside the code that uses them."""

from functools import cache
from pathlib import Path

from jinja2 import StrictUndefined, Template


@cache
def _load(path: Path) -> Template:
    template: Template = Template(
        path.read_text("utf-8"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return template


def render(path: Path, **values: object) -> str:
    return _load(path).render(values)
