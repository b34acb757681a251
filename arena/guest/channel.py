"""Sends messages over a pair of pipes. A message is a one-byte tag, a length, and that many bytes."""

import json
import os
import select
import struct
from typing import Any

HEADER = struct.Struct("<cI")
METHOD, OK, ERROR = b"m", b"+", b"!"

Message = tuple[bytes, bytes]  # a tag and a body


class Closed(Exception):
    """The other end has gone, or sent something that is not a message."""


class Channel:
    def __init__(self, source: int, sink: int, max_bytes: int = 2**32) -> None:
        self.source, self.sink, self.max_bytes = source, sink, max_bytes
        self._buffer = bytearray()
        self._poller = select.poll() if hasattr(select, "poll") else None  # some Pythons for macOS lack it
        if self._poller:
            self._poller.register(source, select.POLLIN)

    def send(self, tag: bytes, body: bytes = b"") -> None:
        message = frame(tag, body)
        try:
            sent = os.write(self.sink, message)
            while sent < len(message):
                sent += os.write(self.sink, memoryview(message)[sent:])
        except (BrokenPipeError, BlockingIOError):
            raise Closed from None

    def receive(self, seconds: float | None = None) -> Message | None:
        """Returns the next message, or None if the other end first stays silent for that long."""
        message = self._take() if self._buffer else None
        while message is None and (seconds is None or self._ready(seconds)):
            message = self._read()
        return message

    def poll(self, seconds: float) -> Message | None:
        """Works like `receive`, but waits only once, so a slow stream of bytes can't block the caller."""
        return self._read() if self._ready(seconds) else self._take()

    def _ready(self, seconds: float) -> bool:
        if self._poller:
            return bool(self._poller.poll(seconds * 1000))
        return bool(select.select([self.source], [], [], seconds)[0])

    def _read(self) -> Message | None:
        if not (chunk := os.read(self.source, 65536)):
            raise Closed
        if not self._buffer and len(chunk) >= HEADER.size:  # a chunk is nearly always exactly one message
            tag, size = HEADER.unpack_from(chunk)
            if size == len(chunk) - HEADER.size <= self.max_bytes:
                return tag, chunk[HEADER.size :]
        self._buffer += chunk
        return self._take()

    def _take(self) -> Message | None:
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


def frame(tag: bytes, body: bytes) -> bytes:
    return HEADER.pack(tag, len(body)) + body


def method_call(method: str, payload: bytes = b"", **fields: object) -> Message:
    return METHOD, encode([method, fields], payload)


def encode(fields: Any, payload: bytes = b"") -> bytes:
    """Makes the body of a message, which is one line of JSON followed by raw bytes."""
    return json.dumps(fields).encode() + b"\n" + payload


def decode(body: bytes) -> tuple[Any, bytes]:
    line, _, payload = body.partition(b"\n")
    return json.loads(line), payload
