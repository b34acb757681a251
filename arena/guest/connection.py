"""The starting side's end of a guest program. Agents use it too, to spar inside their sandbox."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from tempfile import TemporaryFile

from arena.guest.channel import Channel, Closed

MAX_SILENCE_SECONDS = 120  # seconds that a healthy guest may stay silent on an overloaded machine


class GuestLost(Exception):
    """The guest program ended or stopped answering."""


class GuestConnection:
    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], files: Sequence[int] = ()
    ) -> None:
        self._errors = TemporaryFile()  # noqa: SIM115 - closed with the link
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            pass_fds=files,
            start_new_session=True,  # no terminal to type into, and no Ctrl-C from it
        )
        assert self._process.stdin and self._process.stdout
        self._channel = Channel(self._process.stdout.fileno(), self._process.stdin.fileno())
        self._exchange(None, MAX_SILENCE_SECONDS)

    def ask(self, tag: bytes, body: bytes = b"", seconds: float = 0) -> tuple[bytes, bytes]:
        """Sends a request that may take so many seconds, and returns the answer."""
        return self._exchange((tag, body), seconds + MAX_SILENCE_SECONDS)

    def _exchange(self, request: tuple[bytes, bytes] | None, seconds: float) -> tuple[bytes, bytes]:
        try:
            if request:
                self._channel.send(*request)
            if answer := self._channel.receive(seconds):
                return answer
        except Closed:
            pass
        self._errors.seek(0)
        stderr_tail = self._stderr_tail(self._errors.read(10_000).decode(errors="replace"))
        self.close()
        raise GuestLost(stderr_tail or "it stopped answering")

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
