"""The base class of guest programs. A guest answers the host's requests, one at a time."""

from typing import Any

from arena.guest import supervisor
from arena.guest.channel import METHOD, OK, Channel, Message, decode, encode
from arena.guest.tamper_check import FileState
from arena.guest.trees import WORKSPACE, Index, unpack, write_tree


def reply(value: Any = None, payload: bytes = b"") -> Message:
    return OK, encode(value, payload)


class Guest:
    """A request names a method. The method gets the request's bytes, and its fields as keywords."""

    def __init__(self, memory_bytes: int) -> None:
        self.memory_bytes, self.host = memory_bytes, Channel(0, 1)
        self._loaded_state: FileState | None = None

    def serve(self) -> None:
        self.host.send(OK)
        while True:
            if message := self.receive():
                self.host.send(*self.handle(*message))

    def receive(self) -> Message | None:
        """A guest that watches processes between requests does it here, and may return None."""
        return self.host.receive()

    def handle(self, tag: bytes, body: bytes) -> Message:
        assert tag == METHOD
        (method, fields), payload = decode(body)
        answer: Message = getattr(self, method)(payload, **fields)
        return answer

    def ping(self, _: bytes) -> Message:
        return reply()

    def load(self, payload: bytes, index: Index) -> Message:
        write_tree(WORKSPACE, unpack(index, payload))
        self._loaded_state = FileState()
        return reply()

    def reset(self, _: bytes) -> Message:
        """Ends every process, and says whether the sandbox is still as `load` left it."""
        supervisor.kill_all()
        return reply(self._loaded_state is None or self._loaded_state.unchanged())
