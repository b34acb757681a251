"""A shell that runs one long job, and answers the HTTP requests that the job makes to a port inside it."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.sandbox.shell import MAX_OUTPUT, Shell


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]  # the names are in lower case
    abandoned: bool  # its sender has already disconnected
    body: bytes


@dataclass(frozen=True)
class Exit:
    code: int | None  # None if it was killed for using too much memory


@dataclass(frozen=True)
class Delivery:
    heard: bool  # whether the sender was still listening
    seconds: float  # since the request arrived


class RelayShell(Shell):
    program = "arena.guest.relay"

    def address(self) -> str:
        """Returns the URL to which the job can send requests."""
        return f"http://127.0.0.1:{self._call('port')[0]}"

    def launch(self, command: str) -> None:
        self._call("launch", command=command, max_bytes=MAX_OUTPUT)

    def next_event(self, seconds: float) -> Request | Exit | None:
        """Waits for a request or for the job's exit. The same request is returned until it is answered."""
        fields, body = self._call("next_event", seconds=seconds)
        if "request" in fields:
            return Request(**fields["request"], body=body)
        return Exit(fields["exit_code"]) if fields else None

    def answer(self, status: int, content_type: str, body: bytes) -> Delivery:
        return Delivery(**self._call("answer", body, status=status, content_type=content_type)[0])

    def finish(self) -> str:
        """Ends every process, and returns what the job printed."""
        return self._call("finish")[1].decode(errors="replace")
