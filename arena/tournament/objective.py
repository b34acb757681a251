"""What codebases compete on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, Protocol

from arena.assignment import Script
from arena.errors import UserError, suggest
from arena.files import Tree
from arena.sandbox.interface import Sandbox, Spec

ENTRY_POINTS = "prizefight.objectives"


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


@dataclass(frozen=True)
class Frame:
    """A cell is `.`, `*` for food, or a seat's letter from `a`, in upper case where it last moved."""

    rows: list[str]
    caption: str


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
    def workshop(self) -> Spec:
        """The sandbox in which entrants edit."""

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        """What each baseline does in a round."""

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        """Why a codebase can't compete, if it can't."""

    def play(self, sandbox: Sandbox, codebases: Sequence[Tree], seeds: Sequence[int]) -> list[list[Game]]:
        """For each seed, the same opening once from each seating."""

    def replay(self, record: Any) -> list[Frame]: ...


def find_objective(name: str) -> Objective:
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        raise UserError(f"There is no objective {name!r}. {suggest(name, installed.names)}")
    objective: Objective = installed[name].load()
    return objective
