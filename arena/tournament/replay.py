"""Replaying a stored game."""

from typing import Any

from arena.tournament.objective import Frame


def stored_frames(record: Any) -> list[Frame]:
    """Of a record that needs no objective: captions and texts under "frames", after any under "private"."""
    pages = *record.get("private", ()), *record["frames"]
    return [Frame(text.splitlines(), caption, grid=False) for caption, text in pages]
