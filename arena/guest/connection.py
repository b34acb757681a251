"""The host's connection to a guest program. Agents use it too, when they spar inside their sandbox."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any

from arena.guest.channel import Channel, Closed, Message, decode, method_call

MAX_SILENCE_SECONDS = 120  # a healthy guest may stay silent for this long on an overloaded machine


class GuestLost(Exception):
    """The guest program ended or stopped answering."""


class GuestConnection:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], files: Sequence[int] = ()
    ) -> None:
        self._errors = TemporaryFile()  # noqa: SIM115 - `close` closes it
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            pass_fds=files,
            start_new_session=True,  # so that it can't type into the terminal, and gets no Ctrl-C from it
        )
        assert self._process.stdin and self._process.stdout
        self._channel = Channel(self._process.stdout.fileno(), self._process.stdin.fileno())
        self._exchange(None, MAX_SILENCE_SECONDS)

    def ask(self, tag: bytes, body: bytes = b"", timeout: float = 0) -> Message:
        """Sends a request that may take `timeout` seconds, and returns the answer."""
        return self._exchange((tag, body), timeout + MAX_SILENCE_SECONDS)

    def call(
        self, method: str, payload: bytes = b"", timeout: float = 0, **fields: object
    ) -> tuple[Any, bytes]:
        """Calls a method of the guest, and returns the value and the bytes of its reply."""
        return decode(self.ask(*method_call(method, payload, **fields), timeout)[1])

    def send(self, tag: bytes, body: bytes = b"") -> None:
        """Sends a message that has no answer."""
        try:
            self._channel.send(tag, body)
        except Closed:
            raise self._lost() from None

    def poll(self) -> Message | None:
        """Returns the next message, if it has come."""
        try:
            return self._channel.receive(0)
        except Closed:
            raise self._lost() from None

    def fileno(self) -> int:
        return self._channel.source

    def reset(self) -> bool:
        """Ends the guest's processes. If that fails or any file has changed, it closes and returns False."""
        with suppress(GuestLost):
            if not self._errors.closed and self.call("reset")[0]:
                return True
        self.close()
        return False

    def _exchange(self, request: Message | None, seconds: float) -> Message:
        try:
            if request:
                self._channel.send(*request)
            if answer := self._channel.receive(seconds):
                return answer
        except Closed:
            pass
        raise self._lost()

    def _lost(self) -> GuestLost:
        self._errors.seek(0)
        stderr_tail = self._stderr_tail(self._errors.read(10_000).decode(errors="replace"))
        self.close()
        return GuestLost(stderr_tail or "it stopped answering")

    def _stderr_tail(self, errors: str) -> str:
        return errors.strip().rpartition("\n")[2]

    def close(self) -> None:
        """Returns when the guest and everything that it started have ended."""
        if self._errors.closed:
            return
        self._errors.close()
        try:
            self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
