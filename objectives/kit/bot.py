"""A bot as its referee sees it, and the playing of games between bots."""

import json
import os
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

from arena.guest.channel import encode
from arena.guest.connection import GuestConnection, GuestLost
from objectives.kit.player import DEAD, VALUE
from objectives.kit.results import Played

HOST = "objectives.kit.host"


class Fault(Exception):
    """A reply failed."""


class Dead(Fault):
    """The bot's process has ended."""


class Lost(Exception):
    """The bot's whole sandbox has gone, which need not be the bot's doing."""


class Bot:
    def __init__(self, connect: Callable[[], GuestConnection], folder: str, output: str = os.devnull) -> None:
        self._connect, self._folder, self._output = connect, folder, output
        self._link: GuestConnection | None = None
        self._lost_before = False

    def begin(self, referee: "Referee", seed: int) -> None:
        """Loads the bot afresh."""
        self._link = self._link or self._connect()
        entry = {"folder": self._folder, "function": referee.FUNCTION, "speaks": referee.SPEAKS, "seed": seed}
        self._ask(b"b", encode({"output": self._output, "entry": entry}))

    def call(self, request: str, seconds: float, grace: float = 0) -> Any:
        """Calls a function of the bot's. The request is a JSON list of its name and its arguments."""
        try:
            return json.loads(self._ask(b"c", f"{seconds} {grace} {request}".encode()).decode())
        except (ValueError, RecursionError):
            raise Fault("sent something that is not a reply") from None

    def _ask(self, tag: bytes, body: bytes) -> bytes:
        if self._link is None:
            raise Dead("brought its sandbox down")
        try:
            tag, body = self._link.ask(tag, body, seconds=600)
        except GuestLost:
            self._link = None
            if not self._lost_before:
                self._lost_before = True
                raise Lost from None
            raise Dead("brought its sandbox down") from None
        if tag != VALUE:
            raise (Dead if tag == DEAD else Fault)(body[:2000].decode(errors="replace"))
        return body

    def end(self) -> None:
        """Ends its processes. If it changed any file, its next game gets a new sandbox."""
        with suppress(GuestLost):
            if self._link and self._link.ask(b"e")[0] == VALUE:
                return
        self.close()

    def leave(self) -> GuestConnection | None:
        """Gives up its sandbox, if that is as it was at the start."""
        self.end()
        link, self._link = self._link, None
        return link

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None


class Referee(Protocol):
    """A game's `referee` module, or an object like one."""

    FUNCTION: str  # what main.py must define
    SPEAKS: str  # how run.sh is talked to: "lines" or "http"

    def play(self, bots: Sequence[Bot], rng: random.Random) -> Played: ...

    def replay(self, record: Any) -> Sequence[tuple[list[str], str] | tuple[list[str], str, bool]]:
        """Each position's rows and caption, and False if the rows are text and no grid."""


def play_game(referee: Referee, bots: Sequence[Bot], seed: int) -> Played:
    """One game, which depends only on the bots' code, their seats and the seed."""
    try:
        for seat, bot in enumerate(bots):
            with suppress(Fault):  # a bot that did not load says so again at its first move
                # Seeding with text hashes it, so a bot's seed tells it nothing of the referee's dice.
                bot.begin(referee, random.Random(f"{seed} seat {seat}").getrandbits(60))
        return referee.play(bots, random.Random(seed))
    except Lost:
        pass
    finally:
        for bot in bots:
            bot.end()
    return play_game(referee, bots, seed)  # each bot is forgiven one lost sandbox
