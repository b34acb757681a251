"""The guest shell, with one long job and a loopback server whose requests the host answers.

The requests travel over the guest's own pipe, so the sandbox needs no way out for them.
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
from arena.guest.shell import Excerpt, Response, Shell, serve

MAX_REQUEST_BYTES = 32 * 2**20
MAX_WAITING = 32


class Request(BaseHTTPRequestHandler):
    """Keeps its connection open until the host has answered."""

    server: "Server"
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
            os.eventfd_write(self.server.bell, 1)
            self.answered.wait()
            self.wfile.write(self.response)

    def do_GET(self) -> None:
        self.send_error(404)

    do_HEAD = do_GET

    def hung_up(self) -> bool:
        with suppress(OSError):
            return bool(select.select([self.connection], [], [], 0)[0]) and not self.connection.recv(
                1, socket.MSG_PEEK
            )
        return True

    def log_message(self, *_: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = MAX_WAITING

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        self.waiting, self.bell = deque[Request](), os.eventfd(0)
        threading.Thread(target=self.serve_forever, args=(3600,), daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """A client that went away is no fault of the guest's."""


class Relay(Shell):
    def __init__(self, memory_bytes: int) -> None:
        super().__init__(memory_bytes)
        self.server = Server()
        self.job, self.job_pipe, self.output, self.over_memory = 0, -1, Excerpt(0), False

    def port(self, _: bytes) -> Response:
        return {"port": self.server.server_port}, b""

    def launch(self, _: bytes, command: str, max_bytes: int) -> Response:
        self.job, self.job_pipe = self._spawn(command, b"")
        self.output, self.over_memory = Excerpt(max_bytes), False
        return {}, b""

    def news(self, _: bytes, seconds: float) -> Response:
        """The job's end, or else the oldest request, or else nothing after so many seconds."""
        deadline = time.monotonic() + seconds
        while not self.over_memory and (code := supervisor.reap().get(self.job)) is None:
            if self.server.waiting:
                request = self.server.waiting[0]
                fields = {"path": request.path, "headers": {k.lower(): v for k, v in request.headers.items()}}
                return {"request": {**fields, "abandoned": request.hung_up()}}, request.body
            if time.monotonic() >= deadline:
                return {}, b""
            if self.wait([self.server.bell], {}).count(self.server.bell):
                os.eventfd_read(self.server.bell)
            self.broken_cap()
        return {
            "exit_code": None if self.over_memory or code is None else code if code >= 0 else 128 - code
        }, b""

    def answer(self, body: bytes, status: int, content_type: str) -> Response:
        request = self.server.waiting.popleft()
        head = f"HTTP/1.1 {status} \r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
        request.response = f"{head}Connection: close\r\n\r\n".encode() + body
        heard = not request.hung_up()
        request.answered.set()
        return {"heard": heard, "seconds": time.monotonic() - request.arrived}, b""

    def finish(self, _: bytes) -> Response:
        supervisor.kill_all()
        self.wait([], {}, seconds=0)
        while self.server.waiting:
            self.server.waiting.popleft().answered.set()
        self.job_pipe = -1
        return {}, bytes(self.output)

    def wait(self, files: list[int], keep: dict[int, Excerpt], seconds: float = supervisor.TICK) -> list[int]:
        return super().wait(files, {self.job_pipe: self.output, **keep}, seconds)

    def broken_cap(self) -> str | None:
        cap = super().broken_cap()
        self.over_memory |= cap is not None
        return cap


def main(memory_bytes: int, processes: int) -> None:
    supervisor.apply_limits(memory_bytes, processes)
    relay = Relay(memory_bytes)
    serve(
        relay,
        {b"o": relay.port, b"l": relay.launch, b"n": relay.news, b"a": relay.answer, b"f": relay.finish},
    )
