"""Sorting names as people do."""

import re


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10, and a before B."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(80), name.casefold()), name
