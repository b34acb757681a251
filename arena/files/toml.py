"""Reads a user's TOML file into a typed value. An error says where the mistake is and how to fix it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from arena.errors import BadKey, UserError, describe_character, file_errors, suggest

MAX_BYTES = 2**20
Location = Sequence[str | int]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with file_errors(path), path.open(encoding="utf-8-sig") as file:
            too_large = path.stat().st_size > max_bytes
            text = "" if too_large else file.read(max_bytes + 1)
            if too_large or len(text) > max_bytes:  # a pipe has no size until it is read
                raise UserError(f"{path}: the file is larger than the limit of {max_bytes / 2**20:g} MiB.")
            return text
    except UnicodeDecodeError:
        raise UserError(f"{path}: the file is not UTF-8. Save it with that encoding.") from None


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "TomlFile":
        return cls(path, read_text(path, MAX_BYTES))

    def parse(self, model: type[S]) -> S:
        try:
            return model.model_validate(tomllib.loads(self.text))
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{self.path}: not valid TOML: {error}. {self._hint(error)}") from None
        except ValidationError as error:
            # A misspelt key also makes the right key go missing, so the misspelt one is reported first.
            first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
            raise self.error(first["loc"], _explain(first, model)) from None

    def error(self, location: Location, message: str) -> UserError:
        """Makes an error that gives the line of a key, such as ("entrants", 1, "name")."""
        lines = dict(self._keys())
        around = (tuple(location[:end]) for end in range(len(location), 0, -1))
        line = next((f":{lines[key]}" for key in around if key in lines), "")
        key = ".".join(part for part in location if isinstance(part, str))
        return UserError(f"{self.path}{line}: {key}{': ' if key else ''}{message}")

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Adds the line of this key to any error that the block raises about its value."""
        try:
            yield
        except UserError as error:
            key = [error.key] if isinstance(error, BadKey) else []
            raise self.error((*location, *key), str(error)) from None

    def _hint(self, error: tomllib.TOMLDecodeError) -> str:
        """Suggests a fix for a syntax error. It does not quote the line, which may hold an API key."""
        if place := re.search(r"at line (\d+), column (\d+)", str(error)):
            line = self.text.split("\n")[int(place[1]) - 1]
            character = line[int(place[2]) - 1 :][:1]
            if re.match(r"[^=]+=\s*([$€£]\s?\d|\d+[, ]\d|[\d.]+\s?[$€£])", line):
                return "Write a plain number, such as 1250.50."
            if "\\" in line:
                return "Write / in a path, or put the text in single quotes."
            if not character.isascii() and not character.isalpha():
                return f"There is {describe_character(character)} there. Type a plain quote or space."
        return 'Lines look like: name = "text"'

    def _keys(self) -> Iterator[tuple[tuple[str | int, ...], int]]:
        """Yields each table and key with its line number, because tomllib keeps no positions."""
        table: tuple[str | int, ...] = ()
        counts: dict[str, int] = {}
        for number, line in enumerate(self.text.split("\n"), start=1):
            if header := re.match(r"\s*(\[\[?)\s*([\w.-]+)\s*\]", line):
                name, *rest = header[2].split(".")
                if header[1] == "[[":
                    counts[name] = counts.get(name, -1) + 1
                table = (name, *([counts[name]] if name in counts else []), *rest)
                yield table, number
            elif key := re.match(r"\s*([\w.-]+)\s*=", line):
                yield (*table, *key[1].split(".")), number


def _explain(detail: ErrorDetails, model: type[Settings]) -> str:
    match detail["type"]:
        case "extra_forbidden":
            key = str(detail["loc"][-1])
            if len(detail["loc"]) > 1 and key in model.model_fields:
                return "this key belongs at the top of the file, above the first [section]."
            for part in detail["loc"][:-1]:
                if isinstance(part, str):
                    model = _settings_in(model.model_fields[part].annotation)[0]
            return f"unknown key. {suggest(key, model.model_fields)}"
        case "missing":
            return "this key is missing. Add it."
        case "value_error":
            return str(detail["ctx"]["error"])
        case "int_type" | "float_type" if isinstance(detail["input"], str):
            return f"should be a valid number, plain and with no quotes, not {detail['input']!r:.60}."
        case "too_short":
            return "this list is empty. Fill it or remove its section."
        case "model_type" | "list_type" if isinstance(detail["input"], dict | list):
            return "wrong brackets: a list of tables is written [[name]], and a single table [name]."
    return f"{detail['msg'].replace('Input should', 'should')}, not {detail['input']!r:.60}."


def _settings_in(annotation: Any) -> list[type[Settings]]:
    if inner := get_args(annotation):
        return [found for each in inner for found in _settings_in(each)]
    return [annotation] if isinstance(annotation, type) and issubclass(annotation, Settings) else []
