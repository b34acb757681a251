"""A stored game, as entrants and people are told of it."""

from string import ascii_lowercase
from typing import Any

from arena.tournament.objective import Frame, Game


def outcome(side: int, game: Game) -> str:
    """A win, a loss or a draw. As for a match, only those that share first place have drawn."""
    if game.winner is not None:
        return "win" if game.winner == side else "loss"
    return "loss" if any(game.margin(side, rival) < 0 for rival in game.seats) else "draw"


def seat_letter(side: int, game: Game) -> str:
    return ascii_lowercase[game.seats.index(side)]


def stored_frames(record: Any) -> list[Frame]:
    """Of a record that needs no objective: captions and texts under "frames", after any under "private"."""
    pages = *record.get("private", ()), *record["frames"]
    return [Frame(text.splitlines(), caption, grid=False) for caption, text in pages]
