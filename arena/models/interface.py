"""What the agent loop needs of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from arena.errors import InfrastructureError
from arena.transcript import Event, Reply


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int


class ContextFull(Exception):
    """The transcript no longer fits the model. That ends the attempt, and its work so far counts."""


class Unavailable(InfrastructureError):
    """The call failed in a way that may pass."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Model(Protocol):
    def reply(self, transcript: Sequence[Event]) -> tuple[Reply, Usage | None]:
        """One call, with no retry."""
