"""The games of OpenSpiel, which is an optional extra."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec

from arena.agents.assignment import Script
from arena.errors import UserError, suggest
from arena.files.tree import Tree
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import Shell
from arena.templates import render
from arena.tournament.objective import MAX_PLAYERS
from objectives.bot_game import BotGame

INSTALL = "OpenSpiel is not installed. Install Prizefight from its clone with the extra, as '.[openspiel]'."


@dataclass(frozen=True)
class SpielGame(BotGame):
    @property
    def rules(self) -> str:
        from objectives.openspiel.referee import MAX_MOVES, referee_of

        referee = referee_of(self.name.partition(":")[2])
        template = self.folder / "brief.md"
        return render(template, referee=referee, release=version("open-spiel"), most=MAX_MOVES)

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        return {name: script for name, script in super().scripts(round_number).items() if name != "tuner"}

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        if sandbox.installation.image:
            _require_in_image(sandbox)
        return super().check(sandbox, codebase)


@cache
def _require_in_image(sandbox: Sandbox) -> None:
    """Bots are promised the same release as the referee has. They must not lose because it is missing."""
    release = version("open-spiel")
    command = "python -c 'import pyspiel, importlib.metadata as m; print(m.version(\"open-spiel\"))'"
    with Shell(sandbox) as shell:
        if shell.run(command, seconds=120).output.split()[-1:] != [release]:
            raise UserError(
                f"The sandbox's image lacks open-spiel=={release}. Name one that has it in PRIZEFIGHT_IMAGE."
            )


def installed() -> bool:
    return find_spec("pyspiel") is not None


def catalogue() -> list[SpielGame]:
    """Returns every game that can rank bots with its default parameters."""
    if not installed():
        raise UserError(INSTALL)
    import pyspiel

    games = []
    for name in sorted(kind.short_name for kind in pyspiel.registered_games() if kind.default_loadable):
        with suppress(UserError):
            games.append(load(name))
    return games


def load(name: str) -> SpielGame:
    """Takes a game's name, with any parameters, such as kuhn_poker(players=3)."""
    if not installed():
        raise UserError(f"openspiel:{name}: {INSTALL}")
    import pyspiel

    from objectives.openspiel.referee import referee_of

    if not (parts := re.fullmatch(r"(\w+)(\([\w ,.=()+-]*\))?", name)):
        raise UserError(f"openspiel:{name}: write a game as NAME or NAME(key=value,key=value).")
    known = pyspiel.registered_names()
    if parts[1] not in known:
        raise UserError(f"OpenSpiel has no game {parts[1]!r}. {suggest(parts[1], known)}")
    try:
        referee = referee_of(name)
    except (pyspiel.SpielError, IndexError, ValueError) as error:
        raise UserError(f"openspiel:{name} does not load: {str(error).strip():.300}") from None
    players = referee.game.num_players()
    reason = referee.why_unsuitable() if 2 <= players <= MAX_PLAYERS else f"it is a game for {players}"
    if reason:
        raise UserError(f"openspiel:{name} can't rank bots, because {reason}. Choose another game.")
    return SpielGame(f"openspiel:{name}", version=1, players=range(players, players + 1))
