"""The referee's handle on a bot, and the playing of games between bots."""

import json
import os
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from arena.guest.channel import OK, method_call
from arena.guest.connection import GuestConnection, GuestLost
from objectives.kit.faults import FATAL, FatalFault, Fault
from objectives.kit.results import LETTERS, Played, highest

HOST = "objectives.kit.host"


class BotSandboxLost(Exception):
    """The bot's whole sandbox has gone, which may not be the bot's fault."""


class Bot:
    """`connect` provides a sandbox whenever the bot needs a new one. Its caller closes those sandboxes."""

    def __init__(self, connect: Callable[[], GuestConnection], folder: str, output: str = os.devnull) -> None:
        self._connect, self._folder, self._output = connect, folder, output
        self._connection: GuestConnection | None = None
        self._lost_before = False

    def begin(self, referee: "Referee", seed: int) -> None:
        """Loads the bot in a new process."""
        self._connection = self._connection or self._connect()
        entry = {"folder": self._folder, "function": referee.FUNCTION, "protocol": referee.PROTOCOL}
        self._ask(*method_call("begin", b"", output=self._output, seed=seed, **entry))

    def call(self, request: str, seconds: float, grace: float = 0) -> Any:
        """Calls one of the bot's functions. The request is a JSON list of its name and its arguments."""
        try:
            return json.loads(self._ask(b"?", f"{seconds} {grace} {request}".encode()).decode())
        except (ValueError, RecursionError):
            raise Fault("sent something that is not a reply") from None

    def _ask(self, tag: bytes, body: bytes) -> bytes:
        if self._connection is None:
            raise FatalFault("brought its sandbox down")
        try:
            tag, body = self._connection.ask(tag, body, timeout=600)
        except GuestLost:
            self._connection = None
            if not self._lost_before:
                self._lost_before = True
                raise BotSandboxLost from None
            raise FatalFault("brought its sandbox down") from None
        if tag != OK:
            raise (FatalFault if tag == FATAL else Fault)(body[:2000].decode(errors="replace"))
        return body

    def end(self) -> None:
        """Ends the bot's processes. If it changed any file, its next game gets a new sandbox."""
        if self._connection and not self._connection.reset():
            self._connection = None


class Referee(Protocol):
    """A game's `referee` module, or an object like one."""

    FUNCTION: str  # what main.py must define
    PROTOCOL: str  # how to talk to a run.sh: "lines" or "http"

    def play(self, bots: Sequence[Bot], rng: random.Random) -> Played: ...

    def replay(self, record: Any) -> Sequence[tuple[list[str], str] | tuple[list[str], str, bool]]:
        """Returns each position's rows and caption, followed by False if the rows are not a grid."""


def play_game(referee: Referee, bots: Sequence[Bot], seed: int) -> Played:
    """Plays one game. It depends only on the bots' code, their seats and the seed."""
    try:
        for seat, bot in enumerate(bots):
            with suppress(Fault):  # a bot that did not load says so again at its first move
                # Seeding with text hashes it, so a bot's seed tells it nothing about the referee's seed.
                bot.begin(referee, random.Random(f"{seed} seat {seat}").getrandbits(60))
        return referee.play(bots, random.Random(seed))
    except BotSandboxLost:
        pass
    finally:
        for bot in bots:
            bot.end()
    return play_game(referee, bots, seed)  # each bot is forgiven one lost sandbox


class SurvivalGame:
    """Keeps the score of a game in which all bots move at once, and the bot that lasts longest wins.

    A turn is stored as a letter for each seat: its move, `x` if it forfeits, or `-` if it is already out.
    """

    def __init__(self, bots: Sequence[Bot], ask: Callable[[Bot, str], str]) -> None:
        self.turns: list[str] = []
        self._bots, self._ask, self._last_move_failed = bots, ask, [False] * len(bots)
        self._faults: list[str | None] = [None] * len(bots)

    def ask_all(self, requests: Mapping[int, str], defaults: Sequence[str]) -> str:
        """Asks each living seat for a move, and returns the turn. A failed move is replaced by a default."""
        letters = ["-"] * len(self._bots)
        for seat, request in requests.items():
            try:
                letters[seat], self._last_move_failed[seat] = self._ask(self._bots[seat], request), False
            except Fault as fault:
                self._faults[seat], self._last_move_failed[seat] = str(fault), True
                letters[seat] = "x" if isinstance(fault, FatalFault) else defaults[seat]
        self.turns.append("".join(letters))
        return self.turns[-1]

    def result(self, causes: Sequence[str | None], record: Any) -> Played:
        """`causes` says why each seat is out, or is None for a seat that survived."""
        moves = [len(letters) - letters.count("-") for letters in zip(*self.turns, strict=True)]
        winner, points = highest([count - bool(cause) for count, cause in zip(moves, causes, strict=True)])
        forfeits = [self._last_move_failed[seat] and bool(cause) for seat, cause in enumerate(causes)]
        ending = ", ".join(f"{LETTERS[seat]} {cause}" for seat, cause in enumerate(causes) if cause)
        return Played(winner, sum(moves), ending or "time ran out", self._faults, forfeits, record, points)
