"""Joins an outside engine to players in other sandboxes. The host passes the messages between their guests.

A message's tag is the digit of a seat, and its body is the next part of that seat's stream. An empty body
ends the stream.
"""

import os
import shlex
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from math import inf

from arena.guest import supervisor
from arena.guest.channel import Message
from arena.guest.children import memory_file
from arena.guest.program import Guest
from objectives.kit import connect
from objectives.kit.command import Command
from objectives.kit.faults import STOP, WORKING


class Sink:
    """Writes a stream to a pipe, and never waits for the reader."""

    def __init__(self) -> None:
        self.files: list[int] = []  # the pipe, and any other file that closes with it
        self.pending, self.has_ended = bytearray(), False

    def flush(self) -> None:
        if not self.files:
            return
        os.set_blocking(self.files[0], False)
        try:
            with suppress(BlockingIOError):
                del self.pending[: os.write(self.files[0], self.pending)]
        except OSError:  # nobody reads it any more
            self.pending.clear()
        if self.has_ended and not self.pending:
            self.close()

    def close(self) -> None:
        while self.files:
            os.close(self.files.pop())


class StreamingCommand(Command):
    def __init__(self, guest: Guest, seconds: float) -> None:
        super().__init__(guest.memory_bytes, seconds)
        # Messages are sent from a thread, so that this guest keeps reading while the host is writing.
        self.host, self._sender, self.sinks = guest.host, ThreadPoolExecutor(1), dict[bytes, Sink]()

    def send(self, tag: bytes, body: bytes = b"") -> None:
        self.printed_bytes += len(body)
        self._sender.submit(self.host.send, tag, body)

    def deliver(self) -> bool:
        """Passes on what the host has sent. Returns False if the game is over."""
        while message := self.host.receive(0):
            (tag, body), self.watchdog.idle = message, 0
            if tag == STOP:
                return False
            if sink := self.sinks.get(tag):
                sink.pending += body
                sink.has_ended = not body
        for sink in self.sinks.values():
            sink.flush()
        return True

    def run(self, command: str, stdin: int) -> Message:
        with self._sender:
            answer = super().run(command, stdin)
        for sink in self.sinks.values():
            sink.close()
        return answer


class Player(StreamingCommand):
    def play(self, command: str, seat: int) -> Message:
        self._tag, self.watchdog.idle_limit = b"%d" % seat, inf  # it has to wait for its rivals
        self.sinks[self._tag], (stdin, pipe) = Sink(), os.pipe()
        self.sinks[self._tag].files = [pipe]
        return self.run(command, stdin)

    def keep(self, chunk: bytes) -> None:
        self.send(self._tag, chunk)

    def wait(self, ended: int) -> bool:
        if not self.deliver():
            return False
        if not self.pipes.wait(0, ended) and supervisor.any_working(self.watchdog.processes):
            self.send(WORKING)  # so the engine does not count as idle while a player thinks
        return True


class Engine(StreamingCommand):
    def play(self, command: str, players: int, seed: int) -> Message:
        self.sinks = {b"%d" % seat: Sink() for seat in range(players)}
        self._unused, self._sources = {*self.sinks}, dict[int, bytes]()
        starts = (shlex.join([sys.executable, "-IS", connect.__file__, str(seat)]) for seat in range(players))
        with socket.socket(socket.AF_UNIX) as self._listener:
            self._listener.bind(connect.ADDRESS)
            self._listener.listen()
            return self.run(f"{command} {shlex.join(starts)} {seed}", memory_file(b""))

    def wait(self, ended: int) -> bool:
        self.deliver()
        ready = self.pipes.wait(0, ended, self._listener.fileno())
        for source in self._sources.keys() - self.pipes.consumers.keys():
            self.send(self._sources.pop(source))
        if self._listener.fileno() in ready:
            self._accept()
        return True

    def _accept(self) -> None:
        with self._listener.accept()[0] as connection:
            tag, files, *_ = socket.recv_fds(connection, 1, 2)
            for file in files:
                os.set_inheritable(file, False)
            if tag in self._unused:
                self._unused.remove(tag)
                self._sources[files[0]], self.pipes.consumers[files[0]] = tag, partial(self.send, tag)
                self.sinks[tag].files = [files[1], connection.detach()]
            else:  # a player is started only once in a game
                for file in files:
                    os.close(file)
