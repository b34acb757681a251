"""An objective is what codebases compete on. This module defines its protocol, and finds one by name."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Protocol, runtime_checkable

from arena.agents.assignment import Script
from arena.errors import UserError, suggest
from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox, Spec
from arena.stats.scale import Scale

ENTRY_POINTS = "prizefight.objectives"
KINDS = "prizefight.objective_kinds"  # each builds an objective from the REST of `KIND:REST`
MAX_PLAYERS = 8


@dataclass(frozen=True)
class Game:
    """Records one game. Sides are numbered in the order of the codebases, whichever seats they took."""

    seats: list[int]  # the side in each seat
    winner: int | None
    moves: int
    ending: str  # how it ended, in a few words
    faults: list[str | None]  # each side's last failed reply
    forfeits: list[bool]  # whether that fault cost it the game
    record: Any  # JSON, enough for `Objective.replay`
    points: list[float] | None = None  # each side's score from −1 to 1, if a result is more than who won
    close: list[list[int]] = field(default_factory=list)  # pairs whose order timing noise could swap

    def is_close(self, side: int, rival: int) -> bool:
        return [side, rival] in self.close or [rival, side] in self.close

    def margin(self, side: int, rival: int) -> float:
        """Returns how far `side` finished ahead of `rival`, from −1 to 1."""
        if self.points is None:
            return (self.winner == side) - (self.winner == rival)
        return (self.points[side] - self.points[rival]) / 2

    def score(self, side: int) -> float | None:
        """Returns a side's score in a game of a `Scored` objective, or None if its answer failed."""
        return self.record["scores"][self.seats.index(side)] if side in self.seats else None

    def record_for(self, side: int) -> Any:
        """Returns the record as a side may see it: without "private", and with only its own view."""
        if not isinstance(self.record, dict):
            return self.record
        shown = {key: value for key, value in self.record.items() if key not in ("private", "views")}
        if "views" in self.record:
            shown["view"] = self.record["views"][self.seats.index(side)]
        return shown


@dataclass(frozen=True)
class Frame:
    """Holds one picture of a replay. Its rows are lines of text, or the rows of a grid.

    In a grid, a cell is `.`, `*` for food, `#` for rock, or a seat's letter from `a`. The letter is in upper
    case where that seat last moved.
    """

    rows: list[str]
    caption: str
    grid: bool = True


class Objective(Protocol):
    """An objective must be picklable, because it is sent to worker processes."""

    @property
    def name(self) -> str: ...

    @property
    def id(self) -> str:
        """The id changes whenever results would no longer be comparable."""

    @property
    def brief(self) -> str:
        """The brief tells the entrant the goal and the rules."""

    @property
    def starter(self) -> Tree: ...

    @property
    def edit_spec(self) -> Spec:
        """Describes the sandbox in which entrants edit their code."""

    @property
    def extras(self) -> Mapping[str, Tree]:
        """Returns the other files that entrants get in that sandbox, by folder."""

    @property
    def secrets(self) -> Sequence[Path]:
        """Lists the host folders that no sandbox may show."""

    @property
    def players(self) -> range:
        """Says how many codebases can meet in a game."""

    def seatings(self, players: int) -> int:
        """Says how many games are played with each seed."""

    def max_games(self, wanted: int) -> int:
        """Says how many of the `wanted` games a round should play. Slow games may set a limit."""

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        """Returns the script that each baseline runs in this round."""

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        """Says why a codebase can't compete, or returns None if it can."""

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        """Plays each seed's opening once from each seating, and returns the games grouped by seed."""

    def replay(self, record: Any) -> list[Frame]: ...


@runtime_checkable
class Scored(Protocol):
    """In such an objective, a game is one case, and its record has each seat's score under "scores"."""

    @property
    def scale(self) -> Scale: ...

    @property
    def reference(self) -> Tree | None:
        """This codebase is 1 on the scale, as the starter is 0."""


@runtime_checkable
class HasBots(Protocol):
    """Such an objective comes with opponents, and can install what other people's bots need."""

    @property
    def ladder(self) -> Mapping[str, Tree]:
        """Returns the opponents by name, the weakest first."""

    def with_packages(self, sandbox: Sandbox, codebase: Tree) -> Tree:
        """Adds the packages that a codebase lists. This uses the network, so no entrant gets it."""


def find_objective(name: str, base: Path = Path()) -> Objective:
    """Finds an objective by its installed name, by `KIND:REST`, or by a folder's path from `base`."""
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
    lowest, highest = objective.players[0], objective.players[-1]
    return str(highest) if lowest == highest else f"{lowest} to {highest}"


def outcome(side: int, game: Game) -> str:
    """Returns "win", "loss" or "draw". As in a match, only sides that share first place have drawn."""
    if game.winner is not None:
        return "win" if game.winner == side else "loss"
    return "loss" if any(game.margin(side, rival) < 0 for rival in game.seats) else "draw"


def seat_letter(side: int, game: Game) -> str:
    return ascii_lowercase[game.seats.index(side)]


def stored_frames(record: Any) -> list[Frame]:
    """Replays a record that holds its own frames: the captions and texts in "private", then "frames"."""
    pages = *record.get("private", ()), *record["frames"]
    return [Frame(text.splitlines(), caption, grid=False) for caption, text in pages]
