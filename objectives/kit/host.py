"""The guest program that hosts one bot. It forks a process for each game, and keeps the clock outside it."""

import os
import signal
from contextlib import suppress
from math import inf
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import ERROR, METHOD, OK, Channel, Message, frame
from arena.guest.children import ChildStopped, ForkedChild, describe_exit
from arena.guest.program import Guest
from arena.guest.trees import Index
from arena.guest.watchdog import Limit, Watchdog
from objectives.kit import player
from objectives.kit.faults import FATAL, IDLE_FACTOR, LOAD_SECONDS

MAX_REPLY_BYTES = 2**16


class BotProcess(ForkedChild):
    stop_reason: str | None = None  # once this is set, the bot takes no further part in the game

    def call(self, request: bytes, seconds: float, grace: float = 0) -> Message:
        """A reply that is late by less than `grace` fails, but the bot stays in the game."""
        watchdog, self._stated_limit = self.watchdog, seconds
        watchdog.cpu_limit, watchdog.idle_limit, watchdog.idle = seconds + grace, seconds * IDLE_FACTOR, 0.0
        try:
            if self.stop_reason is None:
                tag, body = self.ask(request)
                if tag == FATAL:
                    raise ChildStopped(body.decode(errors="replace"))
                used = self.cpu_used()
                if used > watchdog.cpu_limit:
                    raise ChildStopped(self.describe("cpu"))
                watchdog.charged += used
                if used > seconds:
                    return ERROR, self.describe("cpu").encode()
                return OK if tag == OK else ERROR, body
        except ChildStopped as reason:
            self._stop(str(reason))
        return FATAL, str(self.stop_reason).encode()

    def check_between_moves(self) -> None:
        self._stated_limit, self.watchdog.idle_limit = self.watchdog.cpu_limit, inf
        try:
            self.check()
        except ChildStopped as reason:
            self._stop(f"{reason}, between moves")

    def check(self) -> None:
        super().check()
        if (code := supervisor.reap().get(self.pid)) is not None:
            raise ChildStopped(describe_exit(code))

    def describe(self, limit: Limit | None) -> str:
        if limit:
            return self.watchdog.describe(limit, self._stated_limit)
        code = supervisor.kill_all().get(self.pid, 0)
        return "sent something that is not a reply" if code == -signal.SIGKILL else describe_exit(code)

    def _stop(self, reason: str) -> None:
        self.stop_reason = reason
        supervisor.kill_all()


class BotGuest(Guest):
    def __init__(self, memory_bytes: int) -> None:
        super().__init__(memory_bytes)
        self.bot: BotProcess | None = None
        self.all_cores = os.sched_getaffinity(0)

    def receive(self) -> Message | None:
        while self.bot and self.bot.stop_reason is None:
            if message := self.host.receive(supervisor.TICK):
                return message
            self.bot.check_between_moves()
        return self.host.receive()

    def handle(self, tag: bytes, body: bytes) -> Message:
        """A move is not sent as a method call, because parsing its JSON here would be too slow."""
        if tag == METHOD or not self.bot:
            return super().handle(tag, body)
        seconds, grace, request = body.split(b" ", 2)
        return self.bot.call(frame(tag, request), float(seconds), float(grace))

    def load(self, payload: bytes, index: Index, core: int | None = None) -> Message:
        if core is not None:  # a game then stays on one core, because waking another is expensive
            with suppress(OSError):  # a container may have other cores
                os.sched_setaffinity(0, {core})
        return super().load(payload, index)

    def begin(self, _: bytes, output: str, **entry: Any) -> Message:
        def run(channel: Channel) -> None:
            supervisor.libc.prctl(supervisor.PR_SET_DUMPABLE, 1, 0, 0, 0)
            os.sched_setaffinity(0, self.all_cores)  # on a single core, a rival could take half of its time
            player.play(channel, **entry)

        self.bot = BotProcess(run, Watchdog(self.memory_bytes), MAX_REPLY_BYTES, output)
        return self.bot.call(b"", LOAD_SECONDS)

    def reset(self, _: bytes) -> Message:
        if self.bot:
            self.bot.close()
        self.bot = None
        return super().reset(_)


def main(memory_bytes: int) -> None:
    supervisor.prepare_to_fork()
    BotGuest(memory_bytes).serve()
