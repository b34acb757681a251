"""A judge.py in its sandbox, as the host sees it."""

from dataclasses import dataclass
from typing import Any

from arena.errors import InfrastructureError, UserError
from arena.guest.channel import OK, decode, method_call
from arena.guest.connection import GuestLost
from arena.guest.trees import pack
from arena.sandbox.interface import Sandbox, Spec, share_code
from objectives.folder.contents import Contents

GUEST = "objectives.kit.judge"
CALL_SECONDS = 600


@dataclass
class JudgeRaised(Exception):
    """A function in judge.py raised an exception."""

    summary: str  # entrants see only this, because the exception's message may quote the answer
    traceback: str
    rejection: bool  # judges reject an answer with this kind of exception
    bug: bool  # no answer can be blamed for this kind of exception


class JudgeLost(InfrastructureError):
    """The judge's process has died or hung."""


class JudgeLostTwice(JudgeLost):
    """The judge was lost twice on the same answer. A new judge is ready for the next answer."""


class JudgeSandbox:
    def __init__(self, sandbox: Sandbox, contents: Contents) -> None:
        self.path, self._sandbox, self._contents = contents.folder / "judge.py", sandbox, contents
        self._start()

    def _start(self) -> None:
        memory_mb = max(self._contents.settings.memory_mb, Spec.memory_mb)
        self._connection = self._sandbox.start(GUEST, Spec(memory_mb, shared=share_code("objectives/kit")))
        index, payload = pack(self._contents.private)
        try:
            self._ask("load", payload, index=index)
        except JudgeRaised as raised:
            self.close()
            raise UserError(f"{self.path} did not load:\n{raised.traceback}") from None

    def case(self, seed: int) -> bytes:
        try:
            self._seed, self._case = seed, self._ask("case", seed=seed)[1]
        except JudgeRaised as raised:
            raise UserError(f"{self.path}: case({seed}) failed:\n{raised.traceback}") from None
        return self._case

    def score(self, output: bytes, cpu_seconds: float) -> float | None:
        """Scores an answer to the last case, or returns None if the score is not a finite number."""
        for _ in range(2):  # one lost sandbox may not be the answer's fault
            try:
                score: float | None = self._ask("score", output, cpu_seconds=cpu_seconds)[0]
                return score
            except JudgeRaised as raised:
                if raised.bug:
                    raise UserError(f"{self.path}: score has a bug:\n{raised.traceback}") from None
                raise
            except JudgeLost:
                self._start()
                if self._case != self.case(self._seed):
                    raise
        raise JudgeLostTwice(f"{self.path} crashed or hung, so the round was not scored.")

    def _ask(self, method: str, payload: bytes = b"", **fields: object) -> tuple[Any, bytes]:
        try:
            tag, body = self._connection.ask(*method_call(method, payload, **fields), CALL_SECONDS)
        except GuestLost:
            raise JudgeLost(f"{self.path} crashed or hung, so the round was not scored.") from None
        if tag != OK:
            raise JudgeRaised(**decode(body)[0])
        return decode(body)

    def close(self) -> None:
        self._connection.close()
