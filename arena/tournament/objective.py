"""What codebases compete on."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Protocol

from arena.agents.assignment import Script
from arena.errors import UserError
from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox, Spec
from arena.words import suggest

ENTRY_POINTS = "prizefight.objectives"
KINDS = "prizefight.objective_kinds"  # each makes an objective of what follows its name in `KIND:REST`
MAX_PLAYERS = 8


@dataclass(frozen=True)
class Game:
    """One game. Sides are numbered as the codebases were given, whatever seats they took."""

    seats: list[int]  # the side in each seat
    winner: int | None
    moves: int
    ending: str  # how it ended, in a few words
    faults: list[str | None]  # each side's last failed reply
    forfeits: list[bool]  # whether that fault cost it the game
    record: Any  # JSON, enough for `Objective.replay`
    points: list[float] | None = None  # by side, from −1 to 1, where there is more to a result than who won
    close: list[list[int]] = field(default_factory=list)  # every two whose order a timing's noise could turn

    def is_close(self, side: int, rival: int) -> bool:
        return [side, rival] in self.close or [rival, side] in self.close

    def margin(self, side: int, rival: int) -> float:
        """From −1 to 1."""
        if self.points is None:
            return (self.winner == side) - (self.winner == rival)
        return (self.points[side] - self.points[rival]) / 2

    def record_for(self, side: int) -> Any:
        """What an entrant is shown: nothing under the key "private", and of "views" only its own seat's."""
        if not isinstance(self.record, dict):
            return self.record
        shown = {key: value for key, value in self.record.items() if key not in ("private", "views")}
        return shown | (
            {"view": self.record["views"][self.seats.index(side)]} if "views" in self.record else {}
        )


@dataclass(frozen=True)
class Frame:
    """In a grid, a cell is `.`, `*` for food, `#` for rock, or a seat's letter from `a`, in upper case where
    it last moved. Otherwise the rows are lines of text."""

    rows: list[str]
    caption: str
    grid: bool = True


class Objective(Protocol):
    """It is pickled to reach worker processes."""

    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str:
        """Changes whenever results would no longer be comparable."""

    @property
    def brief(self) -> str:
        """The goal and the rules, for the entrant."""

    @property
    def starter(self) -> Tree: ...

    @property
    def edit_spec(self) -> Spec:
        """The sandbox in which entrants edit."""

    @property
    def extras(self) -> Mapping[str, Tree]:
        """What entrants get there beside their codebase, by folder."""

    @property
    def secrets(self) -> Sequence[Path]:
        """Host folders that no sandbox may show."""

    @property
    def players(self) -> range:
        """How many codebases can meet in a game."""

    def seatings(self, players: int) -> int:
        """How many games one seed gives."""

    def most_games(self, wanted: int) -> int:
        """How many of so many games a round should play. Slow games may set a limit."""

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        """What each baseline does in a round."""

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        """Why a codebase can't compete, if it can't."""

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        """For each seed, the same opening once from each seating."""

    def replay(self, record: Any) -> list[Frame]: ...


def find_objective(name: str, base: Path = Path()) -> Objective:
    """An installed name, `KIND:REST`, or a folder's path from `base`."""
    installed, kinds = entry_points(group=ENTRY_POINTS), entry_points(group=KINDS)
    if name in installed.names:
        objective: Objective = installed[name].load()
        return objective
    kind, _, rest = name.partition(":")
    if kind not in kinds.names or not rest:
        if "/" not in name and not (name and os.path.isdir(base / name)):
            hint = suggest(name, installed.names)
            raise UserError(f"There is no objective {name!r}. {hint} A folder or openspiel:NAME will do too.")
        kind, rest = "folder", str(base / os.path.expanduser(name))
    load: Callable[[str], Objective] = kinds[kind].load()
    return load(rest)


def describe_players(objective: Objective) -> str:
    fewest, most = objective.players[0], objective.players[-1]
    return str(most) if fewest == most else f"{fewest} to {most}"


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
