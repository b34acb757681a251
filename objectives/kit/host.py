"""The guest program that keeps one bot: a fresh process for each game, and a clock that it can't touch."""

import os
import time
from contextlib import suppress
from itertools import pairwise
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import Channel, Closed, decode
from arena.guest.tamper_check import WRITABLE, FileState
from arena.guest.trees import unpack, write_tree
from objectives.kit import player
from objectives.kit.player import DEAD, FAILED, LOAD_SECONDS, VALUE

MAX_REPLY = 2**16
IDLE_FACTOR = 2  # a bot may sleep or block for this many times its CPU limit

Message = tuple[bytes, bytes]


class BotStopped(Exception):
    """The bot has been stopped, and takes no further part in this game."""


class BotProcess:
    """A bot's processes during one game."""

    def __init__(self, memory_bytes: int, cores: set[int], entry: dict[str, Any], output: str) -> None:
        self.memory_bytes, self.allowance = memory_bytes, float(LOAD_SECONDS)
        self.death: str | None = None
        self.charged = self.earlier = supervisor.total_cpu([])
        requests, replies = os.pipe(), os.pipe()
        if (pid := os.fork()) == 0:
            try:
                _leave_host(keep=(requests[0], replies[1]), output=output)
                os.sched_setaffinity(0, cores)  # on a single one, a rival could take half of it
                player.play(Channel(requests[0], replies[1]), **entry)
            except SystemExit as error:
                os._exit(error.code if isinstance(error.code, int) else 0)
            finally:
                os._exit(1)
        os.close(requests[0])
        os.close(replies[1])
        os.set_blocking(requests[1], False)
        self.pid, self.channel = pid, Channel(replies[0], requests[1], MAX_REPLY)
        self.loadavg, self.alone = os.open("/proc/loadavg", os.O_RDONLY), b" %d\n" % pid

    def ask(self, request: bytes | None, seconds: float, grace: float = 0) -> Message:
        """The bot's reply. One that comes within `grace` of its limit fails, but the bot lives on."""
        try:
            if self.death is None:
                self.allowance = seconds + grace
                answer = self._wait(request, seconds)
                if (used := self._uncharged()) > self.allowance:
                    raise self._out_of_time(seconds)
                self.charged += used
                return answer if used <= seconds else (FAILED, str(self._out_of_time(seconds)).encode())
        except BotStopped as out:
            self.kill(str(out))
        return DEAD, str(self.death).encode()

    def _wait(self, request: bytes | None, seconds: float) -> Message:
        # Idleness is counted in looks that find nothing runnable, so a busy machine is not held against it.
        idle, next_look = 0.0, time.monotonic() + supervisor.TICK
        try:
            if request:
                self.channel.send(b"?", request)
            while (answer := self.channel.glance(supervisor.TICK)) is None:
                if time.monotonic() >= next_look:
                    next_look = time.monotonic() + supervisor.TICK
                    idle += 0 if supervisor.any_working(self.inspect(seconds)) else supervisor.TICK
                if idle > seconds * IDLE_FACTOR:
                    raise BotStopped(f"timed out: it slept or blocked for over {seconds * IDLE_FACTOR:g} s")
        except Closed:
            code = supervisor.kill_all().get(self.pid, 0)
            raise BotStopped(_exited(code) if code != -9 else "sent something that is not a reply") from None
        if answer[0] == DEAD:
            raise BotStopped(answer[1].decode(errors="replace"))
        return VALUE if answer[0] == VALUE else FAILED, answer[1]

    def inspect(self, seconds: float) -> list[supervisor.Process]:
        processes = supervisor.descendants()
        if supervisor.total_cpu(processes) - self.charged > self.allowance:
            raise self._out_of_time(seconds)
        if supervisor.over_memory(processes, self.memory_bytes):
            raise BotStopped(f"used more than {self.memory_bytes // 2**20} MiB of memory")
        if (code := supervisor.reap().get(self.pid)) is not None:
            raise BotStopped(_exited(code))
        return processes

    def _uncharged(self) -> float:
        """CPU time since the last reply. The newest pid says cheaply whether the bot is still alone."""
        if os.pread(self.loadavg, 128, 0).endswith(self.alone) and (own := supervisor.own_cpu(self.pid)):
            return self.earlier + own - self.charged
        return supervisor.total_cpu(supervisor.descendants()) - self.charged

    @staticmethod
    def _out_of_time(seconds: float) -> BotStopped:
        return BotStopped(f"timed out: it used over {seconds:g} s of CPU")

    def kill(self, reason: str) -> None:
        self.death = self.death or reason
        supervisor.kill_all()

    def close(self) -> None:
        self.kill("the game is over")
        for file in (self.channel.source, self.channel.sink, self.loadavg):
            os.close(file)


def _exited(code: int) -> str:
    return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"


def _leave_host(keep: tuple[int, int], output: str) -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), 1)
    os.dup2(1, 2)
    for below, above in pairwise((2, *sorted(keep), 32)):
        os.closerange(below + 1, above)
    supervisor.libc.prctl(supervisor.PR_SET_DUMPABLE, 1, 0, 0, 0)


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    referee, life, file_state, cores = Channel(0, 1), None, None, os.sched_getaffinity(0)
    supervisor.prepare_to_fork()
    referee.send(VALUE)
    while True:
        watching = life is not None and life.death is None
        if (message := referee.receive(supervisor.TICK if watching else None)) is None:
            assert life
            try:
                life.inspect(life.allowance)
            except BotStopped as out:
                life.kill(f"{out}, between moves")
            continue
        match message:
            case b"c", body if life:
                seconds, grace, request = body.split(b" ", 2)
                referee.send(*life.ask(request, float(seconds), float(grace)))
            case b"k", core:
                with suppress(OSError):  # a container may have other cores
                    os.sched_setaffinity(0, {int(core)})
                referee.send(VALUE)
            case b"p", body:
                write_tree(WRITABLE[0], unpack(*decode(body)))
                file_state = FileState()
                referee.send(VALUE)
            case b"b", body:
                life = BotProcess(memory_bytes, cores, **decode(body)[0])
                referee.send(*life.ask(None, LOAD_SECONDS))
            case b"e", _:
                if life:
                    life.close()
                life = None
                referee.send(VALUE if file_state is None or file_state.unchanged() else FAILED)
