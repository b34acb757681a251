"""A guest shell that also runs one long job, and a loopback server whose requests the host answers.

The requests travel over the guest's own pipe, so the sandbox needs no network for them.
"""

import os
import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from arena.guest import supervisor
from arena.guest.channel import Message
from arena.guest.program import reply
from arena.guest.shell import Excerpt, ShellGuest, shell_exit_code
from arena.guest.watchdog import Limit

MAX_REQUEST_BYTES = 32 * 2**20
MAX_WAITING = 32


class RequestHandler(BaseHTTPRequestHandler):
    """Keeps its connection open until the host has answered."""

    server: "RelayServer"
    timeout = 60

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        if not size.isdecimal():
            self.send_error(411)
        elif int(size) > MAX_REQUEST_BYTES or len(self.server.waiting) >= MAX_WAITING:
            self.send_error(413 if int(size) > MAX_REQUEST_BYTES else 429)
        else:
            self.body, self.arrived = self.rfile.read(int(size)), time.monotonic()
            self.response, self.answered = b"", threading.Event()
            self.server.waiting.append(self)
            os.eventfd_write(self.server.arrivals, 1)
            self.answered.wait()
            self.wfile.write(self.response)

    def do_GET(self) -> None:
        self.send_error(404)

    do_HEAD = do_GET

    def disconnected(self) -> bool:
        with suppress(OSError):
            readable = select.select([self.connection], [], [], 0)[0]
            return bool(readable) and not self.connection.recv(1, socket.MSG_PEEK)
        return True

    def log_message(self, *_: Any) -> None:
        pass


class RelayServer(ThreadingHTTPServer):
    request_queue_size = MAX_WAITING

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.waiting, self.arrivals = deque[RequestHandler](), os.eventfd(0)
        threading.Thread(target=self.serve_forever, args=(3600,), daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A client that went away is not an error in the guest."""


class RelayGuest(ShellGuest):
    def __init__(self, memory_bytes: int) -> None:
        super().__init__(memory_bytes)
        self.server = RelayServer()
        self.job, self.output, self.over_memory = 0, Excerpt(0), False

    def port(self, _: bytes) -> Message:
        return reply(self.server.server_port)

    def launch(self, _: bytes, command: str, max_bytes: int) -> Message:
        self.output, self.over_memory = Excerpt(max_bytes), False
        self.job = self.spawn(command, b"", self.output)
        return reply()

    def next_event(self, _: bytes, seconds: float) -> Message:
        """Reports the job's exit, or else the oldest request, or else nothing once the time is up."""
        deadline = time.monotonic() + seconds
        while not self.over_memory:
            if (code := supervisor.reap().get(self.job)) is not None:
                return reply({"exit_code": shell_exit_code(code)})
            if self.server.waiting:
                request = self.server.waiting[0]
                fields = {"path": request.path, "headers": {k.lower(): v for k, v in request.headers.items()}}
                return reply({"request": {**fields, "abandoned": request.disconnected()}}, request.body)
            if time.monotonic() >= deadline:
                return reply({})
            if self.server.arrivals in self.pipes.wait(self.server.arrivals):
                os.eventfd_read(self.server.arrivals)
            self.check_memory()
        return reply({"exit_code": None})

    def answer(self, body: bytes, status: int, content_type: str) -> Message:
        request = self.server.waiting.popleft()
        head = f"HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
        request.response = f"{head}Connection: close\r\n\r\n".encode() + body
        heard = not request.disconnected()
        request.answered.set()
        return reply({"heard": heard, "seconds": time.monotonic() - request.arrived})

    def finish(self, _: bytes) -> Message:
        supervisor.kill_all()
        self.pipes.wait(seconds=0)
        while self.server.waiting:
            self.server.waiting.popleft().answered.set()
        return reply(None, bytes(self.output))

    def check_memory(self) -> Limit | None:
        limit = super().check_memory()
        self.over_memory |= limit is not None
        return limit


def main(memory_bytes: int) -> None:
    RelayGuest(memory_bytes).serve()
