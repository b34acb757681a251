"""Defines Prizefight's errors, and writes the phrases that their messages share.

An entrant's own faults are results, and never exceptions.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from pathlib import Path


class UserError(Exception):
    """The user's input is wrong. The message says where, and how to fix it."""


class BadKey(UserError):
    """A setting is wrong. The code that found this does not know which file the setting came from."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class InfrastructureError(Exception):
    """A provider or a machine failed. The affected work stays unfinished and is never scored."""


class SandboxError(InfrastructureError):
    """A sandbox did not start, or was lost. The work may succeed in a new one."""


class DatabaseLost(InfrastructureError):
    """A transaction was cut off, and may or may not be stored. Trying again may succeed."""


class Paused(InfrastructureError):
    """The whole run has to stop. Running it again resumes it."""


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Turns a ValueError into a UserError that starts with its place, such as an option or a file's line."""
    try:
        yield
    except ValueError as error:
        raise UserError(f"{place}: {error}") from None


@contextmanager
def file_errors(path: Path | None = None) -> Iterator[None]:
    """Turns an OSError into a UserError that names this path, or by default the file that failed."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path or error.filename}: {error.strerror}.") from None


def suggest(given: str, known: Iterable[str]) -> str:
    """Returns a hint for the user who gave an unknown name."""
    names, normalize = sorted(known), partial(unicodedata.normalize, "NFC")
    if alike := [name for name in names if name != given and normalize(name) == normalize(given)]:
        return f"Its accents are encoded differently from those in {alike[0]!r}. Copy that spelling."
    if close := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."


def describe_character(character: str) -> str:
    """Gives a character's code point and name, because it may look just like another character."""
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def list_some(names: Iterable[str], most: int = 3) -> str:
    names = [name[:200] for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"
