"""These functions write the phrases that many messages share."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import partial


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
