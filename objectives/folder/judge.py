"""A judge.py in its sandbox, as the host sees it."""

from typing import Any

from arena.errors import InfrastructureError, UserError
from arena.guest.channel import decode, encode
from arena.guest.connection import GuestLost
from arena.guest.trees import pack
from arena.sandbox.interface import Sandbox, Spec, share_code
from objectives.folder.contents import Contents
from objectives.kit import judge as guest

CALL_SECONDS = 600


class Raised(Exception):
    """A function of the judge's raised. Only the summary is for entrants: a message may quote the answer."""

    def __init__(self, summary: str, traceback: str, rejection: bool, bug: bool) -> None:
        self.summary, self.traceback = summary, traceback
        self.rejection = rejection  # whether it is of a kind with which judges turn an answer down
        self.bug = bug  # whether it is of a kind that no answer is to blame for


class Down(InfrastructureError):
    """The judge's process has died or hung."""


class Fatal(Down):
    """Twice on one answer. A new judge stands ready for the next."""


class JudgeSandbox:
    def __init__(self, sandbox: Sandbox, contents: Contents) -> None:
        self.path, self._sandbox, self._contents = contents.folder / "judge.py", sandbox, contents
        self._start()

    def _start(self) -> None:
        memory_mb = max(self._contents.settings.memory_mb, Spec.memory_mb)
        self._link = self._sandbox.start(guest.__name__, Spec(memory_mb, shared=share_code("objectives/kit")))
        try:
            self._ask(b"p", *pack(self._contents.private))
        except Raised as raised:
            self.close()
            raise UserError(f"{self.path} did not load:\n{raised.traceback}") from None

    def case(self, seed: int) -> bytes:
        try:
            self._seed, self._case = seed, self._ask(b"c", seed)[1]
        except Raised as raised:
            raise UserError(f"{self.path}: case({seed}) failed:\n{raised.traceback}") from None
        return self._case

    def score(self, output: bytes, cpu_seconds: float) -> float | None:
        """Of an answer to the last case; None if that is not a finite number. Raises Raised, or Fatal."""
        for _ in range(2):  # one lost sandbox need not be the answer's doing
            try:
                score: float | None = self._ask(b"s", cpu_seconds, output)[0]
                return score
            except Raised as raised:
                if raised.bug:
                    raise UserError(f"{self.path}: score has a bug:\n{raised.traceback}") from None
                raise
            except Down:
                self._start()
                if self._case != self.case(self._seed):
                    raise
        raise Fatal(f"{self.path} crashed or hung, so the round was not scored.")

    def _ask(self, tag: bytes, argument: object, payload: bytes = b"") -> tuple[Any, bytes]:
        try:
            tag, body = self._link.ask(tag, encode(argument, payload), CALL_SECONDS)
        except GuestLost:
            raise Down(f"{self.path} crashed or hung, so the round was not scored.") from None
        if tag != b"+":
            raise Raised(**decode(body)[0])
        return decode(body)

    def close(self) -> None:
        self._link.close()
