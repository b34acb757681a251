"""Messages over a pair of pipes: a tag of one byte, a length, and that many bytes."""

import json
import os
import select
import struct
from typing import Any

HEADER = struct.Struct("<cI")


class Closed(Exception):
    """The other end has gone, or sent something that is not a message."""


class Channel:
    def __init__(self, source: int, sink: int, max_bytes: int = 2**32) -> None:
        self.source, self.sink, self.max_bytes = source, sink, max_bytes
        self._buffer = bytearray()
        self._poll = select.poll() if hasattr(select, "poll") else None  # some Pythons for macOS lack it
        if self._poll:
            self._poll.register(source, select.POLLIN)

    def send(self, tag: bytes, body: bytes = b"") -> None:
        message = HEADER.pack(tag, len(body)) + body
        try:
            sent = os.write(self.sink, message)
            while sent < len(message):
                sent += os.write(self.sink, memoryview(message)[sent:])
        except (BrokenPipeError, BlockingIOError):
            raise Closed from None

    def receive(self, seconds: float | None = None) -> tuple[bytes, bytes] | None:
        """The next message, or None if the other end falls silent for that long first."""
        message = self._take() if self._buffer else None
        while message is None and (seconds is None or self._ready(seconds)):
            message = self._read()
        return message

    def glance(self, seconds: float) -> tuple[bytes, bytes] | None:
        """Like `receive`, but it waits only once, so a trickle of bytes can't hold it."""
        return self._read() if self._ready(seconds) else self._take()

    def _ready(self, seconds: float) -> bool:
        if self._poll:
            return bool(self._poll.poll(seconds * 1000))
        return bool(select.select([self.source], [], [], seconds)[0])

    def _read(self) -> tuple[bytes, bytes] | None:
        if not (chunk := os.read(self.source, 65536)):
            raise Closed
        if not self._buffer and len(chunk) >= HEADER.size:  # nearly always, it is exactly one message
            tag, size = HEADER.unpack_from(chunk)
            if size == len(chunk) - HEADER.size <= self.max_bytes:
                return tag, chunk[HEADER.size :]
        self._buffer += chunk
        return self._take()

    def _take(self) -> tuple[bytes, bytes] | None:
        if len(self._buffer) < HEADER.size:
            return None
        tag, size = HEADER.unpack_from(self._buffer)
        if size > self.max_bytes:
            raise Closed
        if len(self._buffer) < (end := HEADER.size + size):
            return None
        body = bytes(self._buffer[HEADER.size : end])
        del self._buffer[:end]
        return tag, body


def encode(fields: Any, payload: bytes = b"") -> bytes:
    """A message body: one line of JSON, then raw bytes."""
    return json.dumps(fields).encode() + b"\n" + payload


def decode(body: bytes) -> tuple[Any, bytes]:
    line, _, payload = body.partition(b"\n")
    return json.loads(line), payload
