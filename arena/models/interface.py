"""What Prizefight needs of a provider's wire format, and the ways in which a call ends badly."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from arena.errors import InfrastructureError
from arena.transcript import Event, Output, Prompt, Reply, Usage

Json = dict[str, Any]


class ApiFormat(Protocol):
    """One API. What reads JSON raises one of MALFORMED if it has the wrong shape."""

    path: str  # after the provider's base URL
    cap_field: str  # where a request gives the most tokens that its reply may have
    open_fields: frozenset[str]  # what a command-line agent may set

    def request(self, transcript: Sequence[Event], tools: bool) -> Json:
        """The shell loop's next request. Earlier replies go back as they came."""

    def request_events(self, request: Json) -> Iterator[Prompt | Output]:
        """What a request says to the model, leaving out the model's own turns."""

    def is_output(self, event: Json) -> bool:
        """Whether a stream's event shows the model at work."""

    def assemble(self, events: Sequence[Json]) -> Json:
        """The body that a whole stream stands for."""

    def reply(self, body: Json) -> Reply: ...

    def usage(self, body: Json) -> Usage | None:
        """What a body reports, or one event of a stream."""


MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


class Unavailable(InfrastructureError):
    """The call failed in a way that may pass."""

    paid = False  # whether it was charged for

    def __init__(self, message: str, retry_after: float | None = None, rate_limited: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.rate_limited = retry_after, rate_limited


class Rejected(InfrastructureError):
    """The provider will not take this request, however often it is sent."""

    def __init__(self, message: str, body: str) -> None:
        super().__init__(message)
        self.body = body


class ContextFull(Rejected):
    """The transcript no longer fits the model. That ends the attempt, and its work so far counts."""


class TimeUp(Exception):
    """The model was still writing when the attempt's time ran out."""
