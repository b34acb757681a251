"""A shell that runs one long job, and answers the HTTP requests that the job makes to a port inside it."""

from collections.abc import Mapping
from dataclasses import dataclass

from arena.sandbox.shell import MAX_OUTPUT, Shell


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]  # names in lower case
    abandoned: bool  # its sender has hung up already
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
        """Where the job can send requests."""
        return f"http://127.0.0.1:{self._ask(b'o', {})[0]['port']}"

    def launch(self, command: str) -> None:
        self._ask(b"l", {"command": command, "max_bytes": MAX_OUTPUT})

    def news(self, seconds: float) -> Request | Exit | None:
        """Waits at most so long. A request is given again until it is answered."""
        fields, body = self._ask(b"n", {"seconds": seconds}, seconds=seconds)
        if "request" in fields:
            return Request(**fields["request"], body=body)
        return Exit(fields["exit_code"]) if fields else None

    def answer(self, status: int, content_type: str, body: bytes) -> Delivery:
        return Delivery(**self._ask(b"a", {"status": status, "content_type": content_type}, body)[0])

    def finish(self) -> str:
        """Ends every process, and gives what the job printed."""
        return self._ask(b"f", {})[1].decode(errors="replace")
