"""Templates: values and includes, nothing more."""

import re
from collections.abc import Mapping
from html import escape
from pathlib import Path

from sitegen import SiteError

INCLUDE = re.compile(r'\{%\s*include\s+"([^"]+)"\s*%\}')
VALUE = re.compile(r"\{\{\s*([\w.]+)\s*(\|\s*raw\s*)?\}\}")


class Templates:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def source(self, name: str) -> str:
        path = self.folder / name
        if not path.is_file():
            raise SiteError(f"no such template: {name}")
        return path.read_text(encoding="utf-8")

    def render(self, name: str, values: Mapping[str, str]) -> str:
        def fill(match: re.Match[str]) -> str:
            key, raw = match.groups()
            if key not in values:
                raise SiteError(f"{name}: no value called {key}")
            return values[key] if raw else escape(values[key])

        return VALUE.sub(fill, self._expand(name, ()))

    def _expand(self, name: str, parents: tuple[str, ...]) -> str:
        if name in parents:
            raise SiteError(f"{name} includes itself")
        return INCLUDE.sub(lambda match: self._expand(match[1], (*parents, name)), self.source(name))
