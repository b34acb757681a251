"""Small pieces of wording that messages share."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize


def suggest(given: str, known: Iterable[str]) -> str:
    """The cure for a name that is not known."""
    names = sorted(known)
    if alike := [
        name for name in names if name != given and normalize("NFC", name) == normalize("NFC", given)
    ]:
        return f"Its accents are encoded otherwise than in {alike[0]!r}. Copy that spelling."
    if close := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."


def describe_character(character: str) -> str:
    """For one that can't be told by eye from the one that was meant."""
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def some(names: Iterable[str], most: int = 3) -> str:
    names = [name[:200] for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"
