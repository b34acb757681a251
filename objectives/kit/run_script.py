"""Runs a bot in any language from its run.sh, and offers the functions that a main.py would have."""

import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any

from arena.guest import supervisor
from objectives.kit.faults import LOAD_SECONDS, FatalFault, Fault

POLL_SECONDS = 0.01  # the time between checks of a program that is starting
MAX_BYTES = 2**15
ROUTES = {"info": "/", "start": "/start", "move": "/move", "end": "/end"}


class RunScript:
    def __init__(self, seed: int, stdout: int | None, **environment: str) -> None:
        with open("run.sh", "rb") as file:
            first_line = file.readline()
        if first_line.endswith(b"\r\n"):
            raise FatalFault("a shell can't run Windows line endings. Save it with LF")
        runs_itself = first_line.startswith(b"#!") and os.access("run.sh", os.X_OK)
        self.process = subprocess.Popen(
            ["./run.sh"] if runs_itself else ["bash", "run.sh"],
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env={**os.environ, "PRIZEFIGHT_SEED": str(seed % 2**31), **environment},
        )
        self._errors = b""
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._listener.start()

    def _keep_errors(self) -> None:
        assert self.process.stderr
        while chunk := os.read(self.process.stderr.fileno(), 65536):
            os.write(2, chunk)
            self._errors = (self._errors + chunk)[-1500:]

    def _stderr_tail(self) -> str:
        self._listener.join(POLL_SECONDS if self.process.poll() is None else 0.5)
        return self._errors.decode(errors="replace").strip()

    def wait_until(self, ready: Callable[[int], bool], must_keep_running: bool) -> None:
        """`ready` gets the number of checks in a row that have found the program idle."""
        idle = 0
        while not ready(idle):
            if (code := self.process.poll()) or (code == 0 and must_keep_running):
                raise self.exit_fault()
            if idle * POLL_SECONDS > LOAD_SECONDS:
                cause = f"run.sh did not listen on $PORT within {LOAD_SECONDS} s"
                raise FatalFault(f"{cause}\n{self._stderr_tail()}")
            time.sleep(POLL_SECONDS)
            idle = 0 if supervisor.any_working(supervisor.descendants()) else idle + 1

    def exit_fault(self) -> FatalFault:
        return FatalFault(f"run.sh exited with code {self.process.wait()}\n{self._stderr_tail()}".strip())


class LineScript(RunScript):
    """Sends a line of JSON, and reads a line of JSON back."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed, subprocess.PIPE)
        # Wait until it is idle, so that its start-up is not charged to its first move.
        self.wait_until(lambda idle: idle >= 3, must_keep_running=True)

    def call(self, name: str, arguments: list[Any]) -> Any:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            request = json.dumps(arguments if arguments[1:] else arguments[0])
            self.process.stdin.write(request.encode() + b"\n")
            self.process.stdin.flush()
            while line := self.process.stdout.readline(MAX_BYTES):
                try:
                    return json.loads(line)
                except ValueError:
                    os.write(1, line)  # a stray print
        raise self.exit_fault()


class HttpScript(RunScript):
    """Uses Battlesnake's HTTP API, on the loopback of the bot's own sandbox."""

    def __init__(self, function: str, seed: int) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:  # sparring bots share a network
            self._port = spare.getsockname()[1]
        super().__init__(seed, None, PORT=str(self._port))
        self._function = function
        self.wait_until(lambda _: self._listening(), must_keep_running=False)

    def _listening(self) -> bool:
        with suppress(OSError), socket.create_connection(("localhost", self._port)):
            return True
        return False

    def call(self, name: str, arguments: list[Any]) -> Any:
        body = json.dumps(arguments[0]).encode() if arguments else None
        method, route = "POST" if body else "GET", ROUTES[name]
        try:
            with closing(HTTPConnection("localhost", self._port)) as server:
                server.request(method, route, body, {"Content-Type": "application/json"})
                response = server.getresponse()
                if response.status != 200:
                    raise Fault(f"{route} answered HTTP {response.status}\n{self._stderr_tail()}".strip())
                reply = response.read(MAX_BYTES)
            return json.loads(reply) if name == self._function else None
        except (OSError, HTTPException, ValueError) as error:
            raise self.exit_fault() if self.process.poll() else Fault(f"{route} failed: {error}") from None
