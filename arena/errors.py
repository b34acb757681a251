"""The faults that are not the entrant's. An entrant's own faults are results, never exceptions."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize


class UserError(Exception):
    """Bad input. The message names the place and the cure."""


class BadKey(UserError):
    """A wrong setting, found by code that does not know which file it came from."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class InfrastructureError(Exception):
    """A fault of a provider or a machine. The work it hit stays unfinished and is never scored."""


class SandboxError(InfrastructureError):
    """A sandbox did not start, or was lost. Another may do better."""


class DatabaseLost(InfrastructureError):
    """A transaction was cut off, and may or may not be stored. Another may do better."""


class Paused(InfrastructureError):
    """The whole run has to stop, and can go on when it is run again."""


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
